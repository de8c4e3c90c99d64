// Dense and Conv, forward and input gradient: the four differ only in their tables.
//
//   output[group][row][position] = bias[group][row]
//       + sum over terms of weights[group][row][term] * source[group][origin(position) + term]
//
// Item: x is a block of rows, y a run of positions, z a group. An item may span several panels, so
// that a small layer sets its block up once.
struct Product {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  RowBlocks blocks;  // of one group
  int pitch;         // from one row of the output to the next
  int group_pitch;
  int positions;
  int positions_each;
  int panels_each;
  int source;
  int source_group_stride;
  WeightRows weights;
  int biases;  // or -1
  // For each position, its first run of terms: the origin, the first and the end of the terms, and
  // the next run or -1. Near an edge, the gradient's runs leave out taps that reach no output.
  int visits;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(Product self, Tile<typename L::Real> tile, Item item) {
    run_row_block<L, Epilogue, L::product_rows, short_product_rows>(self, tile, item, item.x);
  }

  template <class L, class Epilogue, int Rows>
  KINGLET_FUNCTION void block(Product self, Tile<typename L::Real> tile, Item item, int first,
                              int count) {
    using Real = typename L::Real;
    using Block = ProductBlock<L, Rows>;
    Block block;
    Block::aim(block, first_weight(self.weights, tile, item, first), self.weights.row_stride,
               count);
    const int channel = item.z * self.blocks.rows + first;
    Real biases[Rows];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      biases[row] =
          self.biases < 0 ? 0 : tile.parameters[self.biases + channel + smaller(row, count - 1)];
    }

    const int first_result = item.z * self.group_pitch + first * self.pitch;
    const int end = smaller((item.y + 1) * self.positions_each, self.positions);
    const int panels = smaller(self.panels_each, panels_in<L>(tile));
    for (int position = item.y * self.positions_each; position < end; ++position) {
      KINGLET_DEVICE const int* const visit = tile.tables + self.visits + 4 * position;
      KINGLET_DEVICE const int* const terms = tile.tables + visit[1];
      KINGLET_DEVICE const int* const terms_end = tile.tables + visit[2];
      const int next_run = visit[3];
      KINGLET_DEVICE const Real* source =
          feature_at<L>(tile, self.source + item.z * self.source_group_stride) + visit[0];
      Cursor<L> cursor = cursor_at<L>(tile, self.output, first_result + position);
      int left = panels;
      do {
        // Read afresh each time; kept in registers, they would push the sums out.
        KINGLET_THREAD const Real* bias = biases;
        KINGLET_SETTLE(bias);
        KINGLET_UNROLL
        for (int row = 0; row < Rows; ++row) Block::fill_row(block, row, L::splat(bias[row]));
        if (terms != terms_end) Block::add_terms(block, source, terms, terms_end);
        for (int run = next_run; run >= 0; run = tile.tables[run + 2]) {
          Block::add_terms(block, source, tile.tables + tile.tables[run],
                           tile.tables + tile.tables[run + 1]);
        }
        store<L, Epilogue, Rows>(block, cursor, self.pitch, count);
        source += tile.panel_values;
        cursor = in_next_panel<L>(cursor);
      } while (--left > 0);  // so a GPU's compiler sees that it makes one turn
    }
  }

  template <class L, class Epilogue, int Rows>
  KINGLET_FUNCTION void store(KINGLET_THREAD const ProductBlock<L, Rows>& block, Cursor<L> cursor,
                              int pitch, int count) {
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (is_spare_row<Rows>(row, count)) break;
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        store_result_at<L, Epilogue>(cursor, vector, block.sums[row][vector]);
      }
      cursor = moved_on<L>(cursor, pitch);
    }
  }
};
