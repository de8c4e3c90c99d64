// Copies weights into the order in which a Product reads them, for CPUs. An input gradient goes
// down the columns of its weights, and would otherwise take a cache line for each few values.
//
//   packed[group][block][term][row] = weights[group][first row of the block + row][term]
//
// Item: x is a block of rows, y a run of terms_each terms, z a group.
struct PackWeights {
  enum { per_panel = 0, has_epilogue = 0, terms_each = 256 };

  RowBlocks blocks;
  WeightRows from;
  WeightRows to;
  int term_count;
  int offsets;  // a table: for each term, its place in a row of `from`

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(PackWeights self, Tile<typename L::Real> tile, Item item) {
    run_row_block<L, Epilogue, L::product_rows, short_product_rows>(self, tile, item, item.x);
  }

  template <class L, class Epilogue, int Rows>
  KINGLET_FUNCTION void block(PackWeights self, Tile<typename L::Real> tile, Item item, int first,
                              int count) {
    using Real = typename L::Real;
    KINGLET_DEVICE const Real* const weights = first_weight(self.from, tile, item, first);
    KINGLET_DEVICE Real* const packed = tile.packed + packed_block<typename L::Real>(self.to, item);
    const int end = smaller((item.y + 1) * terms_each, self.term_count);
    for (int term = item.y * terms_each; term < end; ++term) {
      KINGLET_DEVICE const Real* const from = weights + tile.tables[self.offsets + term];
      if (self.from.row_stride == 1 && count == Rows) {  // with constants, a few wide moves
        copy_column<Rows>(from, 1, Rows, packed + term * L::product_rows);
      } else {
        copy_column<Rows>(from, self.from.row_stride, count, packed + term * L::product_rows);
      }
    }
  }

  template <int Rows, class Real>
  KINGLET_FUNCTION void copy_column(KINGLET_DEVICE const Real* from, int stride, int count,
                                    KINGLET_DEVICE Real* to) {
    Real values[Rows];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) values[row] = from[smaller(row, count - 1) * stride];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) to[row] = values[row];
  }
};
