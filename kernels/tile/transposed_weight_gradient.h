// The weight gradient as an outer product, for CPUs. Summing lanes costs more than a short loop
// does, so this transposes a panel's width of columns into `scratch` and puts weights across the
// lanes. The output gradient then plays the weights' part in the ProductBlock.
// Item: x is a block of columns, y a run of blocks of rows, z a group.
struct TransposedWeightGradient {
  enum { per_panel = 0, has_epilogue = 0 };

  WeightSums sums;
  RowBlocks blocks;
  int row_block_count;
  int row_blocks_each;
  int sample_terms;  // a table: for each of sums.terms and each sample, a ProductBlock term

  // The spare lanes of the last term would add only zeros.
  template <class L>
  KINGLET_FUNCTION int depth(TransposedWeightGradient self, Tile<typename L::Real> tile) {
    return panels_in<L>(tile) * (self.sums.positions - 1) * panel_width<L>() +
           tile.settings.samples;
  }

  template <class L, class Epilogue>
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
        const int samples = smaller(width, (depth<L>(self, tile) - term * width + 3) / 4 * 4);
        transpose_in<L>(columns, offset, offset + samples,
                        tile.scratch + term * width * width + vector * L::lanes);
      }
    }
    const int end = smaller((item.y + 1) * self.row_blocks_each, self.row_block_count);
    for (int block = item.y * self.row_blocks_each; block < end; ++block) {
      run_row_block<L, Epilogue, L::product_rows, short_product_rows>(self, tile, item, block);
    }
  }

  template <class L, class Epilogue, int Rows>
  KINGLET_FUNCTION void block(TransposedWeightGradient self, Tile<typename L::Real> tile, Item item,
                              int first, int count) {
    using Block = ProductBlock<L, Rows>;
    const WeightSums shape = self.sums;
    const int width = panel_width<L>();
    const int channel = item.z * self.blocks.rows + first;
    Block block;
    Block::aim(block,
               feature_at<L>(
                   tile, shape.output_gradient + item.z * shape.group_pitch + first * shape.pitch),
               shape.pitch * width, count);
    Block::clear(block);
    KINGLET_DEVICE typename L::Real* const gradient =
        tile.gradient + shape.weights + channel * shape.fan_in + item.x * width;
    const int columns = smaller(width, shape.fan_in - item.x * width);
    // These rows are far apart, and a large layer's have left the cache.
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (is_spare_row<Rows>(row, count)) break;
      KINGLET_UNROLL
      for (int column = 0; column < width; column += 64 / int(sizeof(typename L::Real))) {
        L::prefetch(gradient + row * shape.fan_in + smaller(column, columns - 1));
      }
      L::prefetch(gradient + row * shape.fan_in + columns - 1);
    }
    KINGLET_DEVICE const int* const terms = tile.tables + self.sample_terms;
    Block::add_terms(block, tile.scratch, terms, terms + 2 * depth<L>(self, tile));

    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (is_spare_row<Rows>(row, count)) break;
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        const int column = vector * L::lanes;
        if (column >= columns) break;
        store_first<L>(gradient + row * shape.fan_in + column, block.sums[row][vector],
                       columns - column, tile.settings.accumulate != 0);
      }
    }
  }
};
