// The register block that does nearly all of Kinglet's arithmetic, and how rows are cut for it.

// sums[row][vector] += weights[row][term.first] * source[term.second + vector], over a list of
// terms, each a pair of offsets. The list is flat so that one loop serves every layer's shape.
template <class L, int Rows, int Vectors = L::vectors>
struct ProductBlock {
  typename L::Vector sums[Rows][Vectors];
  KINGLET_DEVICE const typename L::Real* weights[Rows];

  // Rows from `count` on repeat the last real one, and are never stored.
  KINGLET_FUNCTION void aim(KINGLET_THREAD ProductBlock& block,
                            KINGLET_DEVICE const typename L::Real* first_row, int row_stride,
                            int count) {
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      block.weights[row] = first_row + smaller(row, count - 1) * row_stride;
      KINGLET_SETTLE(block.weights[row]);
    }
  }

  KINGLET_FUNCTION void clear(KINGLET_THREAD ProductBlock& block) {
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) fill_row(block, row, L::zero());
  }

  KINGLET_FUNCTION void fill_row(KINGLET_THREAD ProductBlock& block, int row,
                                 typename L::Vector value) {
    KINGLET_UNROLL
    for (int vector = 0; vector < Vectors; ++vector) block.sums[row][vector] = value;
  }

  KINGLET_FUNCTION void add_terms(KINGLET_THREAD ProductBlock& block,
                                  KINGLET_DEVICE const typename L::Real* source,
                                  KINGLET_DEVICE const int* term, KINGLET_DEVICE const int* end) {
    KINGLET_SETTLE(source);
    do {
      add_term(block, source, term);
      term += 2;
    } while (term != end);
  }

  KINGLET_FUNCTION void add_term(KINGLET_THREAD ProductBlock& block,
                                 KINGLET_DEVICE const typename L::Real* source,
                                 KINGLET_DEVICE const int* term) {
    KINGLET_DEVICE const typename L::Real* feature = source + term[1];
    typename L::Vector values[Vectors];
    KINGLET_UNROLL
    for (int vector = 0; vector < Vectors; ++vector) {
      values[vector] = L::load(feature + vector * L::lanes);
    }
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const typename L::Vector weight = L::splat(block.weights[row][term[0]]);
      KINGLET_UNROLL
      for (int vector = 0; vector < Vectors; ++vector) {
        block.sums[row][vector] = L::mul_add(weight, values[vector], block.sums[row][vector]);
      }
    }
  }
};

template <class Real>  // NVRTC warns of a plain function that a network does not use
KINGLET_FUNCTION int packed_block(WeightRows weights, Item item) {
  return weights.first + item.z * weights.group_stride + item.x * weights.packed_block_stride;
}

// Of an item whose x is a block that starts at `row`, and whose z is a group.
template <class Real>
KINGLET_FUNCTION KINGLET_DEVICE const Real* first_weight(WeightRows weights, Tile<Real> tile,
                                                         Item item, int row) {
  if (weights.packed_block_stride != 0) return tile.packed + packed_block<Real>(weights, item);
  return tile.parameters + weights.first + item.z * weights.group_stride + row * weights.row_stride;
}

// At least half of a block's rows are real, or a shorter block would have done.
template <int Rows>
KINGLET_FUNCTION bool is_spare_row(int row, int count) {
  return 2 * row >= Rows && row >= count;
}

// Calls Kernel::block<L, Epilogue, Height>(self, tile, item, first_row, count) for one row block.
template <class L, class Epilogue, int Full, int Short, class Kernel>
KINGLET_FUNCTION void run_row_block(Kernel self, Tile<typename L::Real> tile, Item item,
                                    int block) {
  if (block < self.blocks.full_blocks) {
    Kernel::template block<L, Epilogue, Full>(self, tile, item, block * Full,
                                              smaller(Full, self.blocks.rows - block * Full));
    return;
  }
  const int first = block * Short + self.blocks.full_blocks * (Full - Short);
  const int count = smaller(Short, self.blocks.rows - first);
  if (count == 1) {
    Kernel::template block<L, Epilogue, 1>(self, tile, item, first, 1);
  } else {
    Kernel::template block<L, Epilogue, Short>(self, tile, item, first, count);
  }
}
