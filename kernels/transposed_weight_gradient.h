// The weight gradient as an outer product, for CPUs. Summing lanes costs more than a short loop
// does, so this transposes a panel's width of columns into `scratch` and puts weights across the
// lanes. The output gradient then plays the weights' part in the ProductBlock.
// Item: x is a block of columns, z a group.
struct TransposedWeightGradient {
  enum { per_panel = 0, finishes = 0 };

  WeightSums sums;
  RowBlocks blocks;
  int row_block_count;
  int sample_terms;  // a table: for each of sums.terms and each sample, a ProductBlock term

  template <class L, class Finish>
  KINGLET_FUNCTION void run(TransposedWeightGradient self, Tile<typename L::Real> tile, Item item) {
    const WeightSums shape = self.sums;
    const int width = panel_width<L>();
    KINGLET_DEVICE const typename L::Real* const source =
        feature_at<L>(tile, shape.source + item.z * shape.source_group_stride);
    const int term_count = panels_in<L>(tile) * shape.positions;
    for (int vector = 0; vector < L::vectors; ++vector) {
      KINGLET_DEVICE const typename L::Real* columns[L::slots];
      KINGLET_UNROLL
      for (int slot = 0; slot < L::slots; ++slot) {
        const int column = item.x * width + vector * L::lanes + L::lane(slot);
        columns[slot] = source + tile.tables[shape.columns + smaller(column, shape.fan_in - 1)];
      }
      for (int term = 0; term < term_count; ++term) {
        const int offset = tile.tables[shape.terms + 2 * term + 1];
        transpose_in<L>(columns, offset, offset + width,
                        tile.scratch + term * width * width + vector * L::lanes);
      }
    }
    for (int block = 0; block < self.row_block_count; ++block) {
      run_row_block<L, Finish, L::product_rows, short_product_rows>(self, tile, item, block);
    }
  }

  template <class L, class Finish, int Rows>
  KINGLET_FUNCTION void block(TransposedWeightGradient self, Tile<typename L::Real> tile, Item item,
                              int first, int count) {
    using Block = ProductBlock<L, Rows>;
    const WeightSums shape = self.sums;
    const int width = panel_width<L>();
    const int channel = item.z * self.blocks.rows + first;
    Block block;
    Block::aim(block, feature_at<L>(tile, shape.output_gradient + channel * shape.positions),
               shape.positions * width, count);
    Block::clear(block);
    KINGLET_DEVICE const int* const terms = tile.tables + self.sample_terms;
    Block::add_terms(block, tile.scratch, terms,
                     terms + 2 * panels_in<L>(tile) * shape.positions * width);

    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (row >= count) break;
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        const int column = item.x * width + vector * L::lanes;
        store_first<L>(tile.gradient + shape.weights + (channel + row) * shape.fan_in + column,
                       block.sums[row][vector], shape.fan_in - column,
                       tile.settings.accumulate != 0);
      }
    }
  }
};
