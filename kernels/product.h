// Dense and Conv, forward and input gradient: the four differ only in their tables.
//
//   output[group][row][position] = bias[group][row]
//       + sum over terms of weights[group][row][term] * source[group][origin(position) + term]
//
// Item: x is a block of rows, y a run of positions, z a group. An item may span several panels, so
// that a small layer sets its block up once.
struct Product {
  enum { per_panel = 1, finishes = 1 };

  Output output;
  RowBlocks blocks;  // of one group
  int positions;
  int positions_each;
  int panels_each;
  int source;
  int source_group_stride;
  int weights;
  int weight_group_stride;
  int weight_row_stride;
  int biases;  // or -1
  // For each position, its first run of terms: the origin, the first and the end of the terms, and
  // the next run or -1. Near an edge, the gradient's runs leave out taps that reach no output.
  int visits;

  template <class L, class Finish>
  KINGLET_FUNCTION void run(Product self, Tile<typename L::Real> tile, Item item) {
    run_row_block<L, Finish, L::product_rows, short_product_rows>(self, tile, item, item.x);
  }

  template <class L, class Finish, int Rows>
  KINGLET_FUNCTION void block(Product self, Tile<typename L::Real> tile, Item item, int first,
                              int count) {
    using Block = ProductBlock<L, Rows>;
    Block block;
    Block::aim(block,
               tile.parameters + self.weights + item.z * self.weight_group_stride +
                   first * self.weight_row_stride,
               self.weight_row_stride, count);
    const int channel = item.z * self.blocks.rows + first;

    const int begin = item.y * self.positions_each;
    const int end = smaller(begin + self.positions_each, self.positions);
    const int panels = smaller(self.panels_each, panels_in<L>(tile));
    for (int panel = 0; panel < panels; ++panel, tile = at_panel<L>(tile, 1)) {
      KINGLET_DEVICE const typename L::Real* const source =
          feature_at<L>(tile, self.source + item.z * self.source_group_stride);
      Tile<typename L::Real> target = from_feature<L>(tile, channel * self.positions + begin);
      KINGLET_DEVICE const int* visit = tile.tables + self.visits + 4 * begin;
      for (int position = begin; position < end; ++position, visit += 4) {
        start<L, Rows>(self, tile, block, channel, count);
        for (KINGLET_DEVICE const int* run = visit; run[1] != run[2]; run = tile.tables + run[3]) {
          Block::add_terms(block, source + run[0], tile.tables + run[1], tile.tables + run[2]);
          if (run[3] < 0) break;
        }
        store<L, Finish, Rows>(self, target, block, count);
        target = from_feature<L>(target, 1);
      }
    }
  }

  // Biases are read afresh each time; kept in registers, they would push the sums out.
  template <class L, int Rows>
  KINGLET_FUNCTION void start(Product self, Tile<typename L::Real> tile,
                              KINGLET_THREAD ProductBlock<L, Rows>& block, int channel, int count) {
    if (self.biases < 0) {
      ProductBlock<L, Rows>::clear(block);
      return;
    }
    KINGLET_DEVICE const typename L::Real* const biases = tile.parameters + self.biases + channel;
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      ProductBlock<L, Rows>::fill_row(block, row, L::splat(biases[smaller(row, count - 1)]));
    }
  }

  template <class L, class Finish, int Rows>
  KINGLET_FUNCTION void store(Product self, Tile<typename L::Real> target,
                              KINGLET_THREAD const ProductBlock<L, Rows>& block, int count) {
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (row >= count) break;
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        finish<L, Finish>(target, self.output, 0, vector, block.sums[row][vector]);
      }
      target = from_feature<L>(target, self.positions);
    }
  }
};
