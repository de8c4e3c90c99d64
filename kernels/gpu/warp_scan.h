// A Scan on a GPU, whose products run as a WarpProduct's do.

// The warps of a block take the blocks of rows in turn.
template <int Rows>
struct WarpFrameProducts {
  FrameLayout products[most_frame_products];

  template <class L>
  KINGLET_FUNCTION void run(WarpFrameProducts self, Tile<typename L::Real> tile, int source,
                            int target, KINGLET_THREAD Lookahead<L>& /*ahead*/) {
    int blocks_before = 0;
    KINGLET_UNROLL
    for (int index = 0; index < most_frame_products; ++index) {
      const FrameLayout product = self.products[index];
      const int blocks = product.factors[0].blocks;
      const int first = (KINGLET_SHARE + (KINGLET_SHARERS - 1) * blocks_before) % KINGLET_SHARERS;
      KINGLET_GPU_UNROLL(1)
      for (int block = first; block < blocks; block += KINGLET_SHARERS) {
        multiply<L>(product, tile, source, target + product.target + block * Rows, block);
      }
      blocks_before += blocks;
    }
  }

  template <class L>
  KINGLET_FUNCTION void multiply(FrameLayout product, Tile<typename L::Real> tile, int source,
                                 int target, int block) {
    using Real = typename L::Real;
    using Block = WarpProduct<Rows, 1>;
    const Product shape = product.factors[0].product;
    const int count =
        shape.blocks.rows % Rows == 0 ? Rows : smaller(Rows, shape.blocks.rows - block * Rows);
    Real sums[Rows];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      sums[row] = shape.biases >= 0 ? L::zero()
                                    : load_feature<L>(tile, target + smaller(row, count - 1), 0);
    }
    KINGLET_UNROLL
    for (int index = 0; index < most_frame_factors; ++index) {
      const ProductLayout factor = product.factors[index];
      if (factor.terms == 0) break;
      KINGLET_DEVICE const Real* const weights =
          tile.packed + factor.packed + block * packed_terms<L>(factor) * Block::height;
      if (shape.biases >= 0) {
        Real biases[Block::height];
        Block::template load_factors<L>(weights + factor.terms * Block::height, biases);
        KINGLET_UNROLL
        for (int row = 0; row < Rows; ++row) sums[row] = sums[row] + biases[row];
      }
      Block::template add_terms<L>(factor, tile, weights,
                                   feature_at<L>(tile, source + factor.product.source), 0,
                                   factor.terms, sums);
    }
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (row < count) store_feature<L>(tile, target + row, 0, sums[row]);
    }
  }
};

// `Scan` is ScanForward or ScanBackward.
template <class Scan, int Rows>
struct WarpScan {
  Scan scan;
  WarpFrameProducts<Rows> products;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(WarpScan self, Tile<typename L::Real> tile, Item item) {
    Scan::template take_steps<L>(self.scan, self.products, tile, item);
  }
};
