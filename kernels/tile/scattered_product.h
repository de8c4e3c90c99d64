// The input gradient of a Conv with too few input channels to fill a block, for CPUs. Its rows are
// a filter's weights instead, and each sum is added to the input that this weight saw.
//
//   target[group][column(row) + corner(position)] += sum over terms of
//       weights[group][term][row] * source[group][term][position]
//
// Item: x is a block of rows, y a position of the source, z a group. Items of one group overlap.
struct ScatteredProduct {
  enum { per_panel = 1, has_epilogue = 0 };

  RowBlocks blocks;
  int target;
  int target_group_stride;
  int source;
  int source_group_stride;
  WeightRows weights;
  int terms;  // a table, up to terms_end: one for each channel of the source
  int terms_end;
  int columns;  // a table: for each row, its offset in the target
  int corners;  // and for each position

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ScatteredProduct self, Tile<typename L::Real> tile, Item item) {
    run_row_block<L, Epilogue, L::product_rows, short_product_rows>(self, tile, item, item.x);
  }

  template <class L, class Epilogue, int Rows>
  KINGLET_FUNCTION void block(ScatteredProduct self, Tile<typename L::Real> tile, Item item,
                              int first, int count) {
    using Block = ProductBlock<L, Rows>;
    Block block;
    Block::aim(block, first_weight(self.weights, tile, item, first), 1, count);
    Block::clear(block);
    Block::add_terms(block,
                     feature_at<L>(tile, self.source + item.z * self.source_group_stride + item.y),
                     tile.tables + self.terms, tile.tables + self.terms_end);

    KINGLET_DEVICE typename L::Real* const window =
        feature_at<L>(tile, self.target + item.z * self.target_group_stride) +
        tile.tables[self.corners + item.y];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (is_spare_row<Rows>(row, count)) break;
      KINGLET_DEVICE typename L::Real* to = window + tile.tables[self.columns + first + row];
      KINGLET_SETTLE(to);
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        L::store(to + vector * L::lanes, L::load(to + vector * L::lanes) + block.sums[row][vector]);
      }
    }
  }
};
