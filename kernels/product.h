// Dense and Conv, forward and input gradient: the four differ only in their tables.
//
//   output[group][row][position] = bias[group][row]
//       + sum over terms of weights[group][row][term] * source[group][origin(position) + term]
//
// Item: x is a position, y a block of rows, z a group.
struct Product {
  enum { per_panel = 1, finishes = 1 };

  Output output;
  RowBlocks blocks;  // of one group
  int positions;
  int source;
  int source_group_stride;
  int weights;
  int weight_group_stride;
  int weight_row_stride;
  int biases;  // or -1
  // For each position: its origin, and the first and the end of its runs. A run is the first and
  // the end of some terms. Near an edge, the gradient's runs leave out taps that reach no output.
  int visits;

  template <class L, class Finish>
  KINGLET_FUNCTION void run(Product self, Tile<typename L::Real> tile, Item item) {
    run_row_block<L, Finish, L::product_rows, short_product_rows>(self, tile, item, item.y);
  }

  template <class L, class Finish, int Rows>
  KINGLET_FUNCTION void block(Product self, Tile<typename L::Real> tile, Item item, int first,
                              int count) {
    using Block = ProductBlock<L, Rows>;
    const int channel = item.z * self.blocks.rows + first;
    Block block;
    Block::aim(block,
               tile.parameters + self.weights + item.z * self.weight_group_stride +
                   first * self.weight_row_stride,
               self.weight_row_stride, count);
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const int bias = self.biases + channel + smaller(row, count - 1);
      const typename L::Vector start =
          self.biases < 0 ? L::zero() : L::splat(tile.parameters[bias]);
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) block.sums[row][vector] = start;
    }

    KINGLET_DEVICE const int* visit = tile.tables + self.visits + 3 * item.x;
    KINGLET_DEVICE const typename L::Real* source =
        feature_at<L>(tile, self.source + item.z * self.source_group_stride + visit[0]);
    for (int run = visit[1]; run < visit[2]; run += 2) {
      Block::add_terms(block, source, tile.tables + tile.tables[run],
                       tile.tables + tile.tables[run + 1]);
    }

    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (row >= count) break;
      const int feature = (channel + row) * self.positions + item.x;
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        finish<L, Finish>(tile, self.output, feature, vector, block.sums[row][vector]);
      }
    }
  }
};
