// The parameter gradient of Dense and Conv: sums over the samples and positions of a tile.

// What the kernels of the weight gradient share.
//
//   gradient[group][row][column] = sum over terms and lanes of
//       output_gradient[group][row][term] * source[group][column + term]
struct WeightSums {
  int output_gradient;
  int positions;
  int pitch;  // from one row of the output gradient to the next
  int group_pitch;
  int source;
  int source_group_stride;
  int weights;
  int channels;
  int fan_in;
  int columns;  // a table: for each weight, its offset in the source; padded to whole blocks
  int terms;    // a table: for each panel and position, an offset in each operand
};

// How a long sum is cut: for accuracy and cache on a CPU, to have work for many warps on a GPU.
struct Splits {
  int count;
  int terms_each;
  int stride;      // between the splits' own sums; 0 if they add to the same ones in turn
  int in_scratch;  // and not in `gradient`, as own sums always are
};

template <class L>
KINGLET_FUNCTION KINGLET_DEVICE typename L::Real* sums_of_split(Tile<typename L::Real> tile,
                                                                Splits splits, int split,
                                                                int first_parameter) {
  return splits.in_scratch == 0 ? tile.gradient + first_parameter
                                : tile.scratch + split * splits.stride;
}

template <class L>
KINGLET_FUNCTION bool split_accumulates(Tile<typename L::Real> tile, Splits splits, int split) {
  return splits.stride == 0 &&
         (split > 0 || (splits.in_scratch == 0 && tile.settings.accumulate != 0));
}

// Item: x is a block of four channels, z a split.
struct BiasGradient {
  enum { per_panel = 0, has_epilogue = 0 };

  WeightSums sums;
  Splits splits;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(BiasGradient self, Tile<typename L::Real> tile, Item item) {
    sum_channels<L>(self, tile, item.z, item.x * gradient_columns, self.sums.channels);
  }

  // Up to four, from `first` on.
  template <class L>
  KINGLET_FUNCTION void sum_channels(BiasGradient self, Tile<typename L::Real> tile, int split,
                                     int first, int end_channel) {
    const WeightSums shape = self.sums;
    const int count = smaller(gradient_columns, end_channel - first);
    KINGLET_DEVICE const typename L::Real* rows[gradient_columns];
    typename L::Vector sums[gradient_columns];
    KINGLET_UNROLL
    for (int row = 0; row < gradient_columns; ++row) {
      rows[row] = feature_at<L>(
          tile, shape.output_gradient + (first + smaller(row, count - 1)) * shape.pitch);
      KINGLET_SETTLE(rows[row]);
      sums[row] = L::zero();
    }
    const int begin = split * self.splits.terms_each;
    const int end = smaller(begin + self.splits.terms_each, panels_in<L>(tile) * shape.positions);
    for (int term = begin; term < end; ++term) {
      const int offset = tile.tables[shape.terms + 2 * term];
      KINGLET_UNROLL
      for (int row = 0; row < gradient_columns; ++row) {
        typename L::Vector sum = L::load(rows[row] + offset);
        KINGLET_UNROLL
        for (int vector = 1; vector < L::vectors; ++vector) {
          sum = sum + L::load(rows[row] + offset + vector * L::lanes);
        }
        sums[row] = sums[row] + sum;
      }
    }
    L::store_sums(sums_of_split<L>(tile, self.splits, split, shape.weights) +
                      shape.channels * shape.fan_in + first,
                  sums, count, split_accumulates<L>(tile, self.splits, split));
  }
};

// Keeps a vector for each weight, and sums its lanes once, after the loop.
// Item: x is a run of columns, y a block of rows, z a group and a split.
struct WeightGradient {
  enum { per_panel = 0, has_epilogue = 0 };

  WeightSums sums;
  RowBlocks blocks;
  Splits splits;
  int first_column;  // TransposedWeightGradient has those before it
  int columns_each;
  int takes_biases;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(WeightGradient self, Tile<typename L::Real> tile, Item item) {
    run_row_block<L, Epilogue, L::gradient_rows, short_gradient_rows>(self, tile, item, item.y);
  }

  template <class L, class Epilogue, int Rows>
  KINGLET_FUNCTION void block(WeightGradient self, Tile<typename L::Real> tile, Item item,
                              int first, int count) {
    using Real = typename L::Real;
    using Block = GradientBlock<L, Rows>;
    const WeightSums shape = self.sums;
    const int group = item.z / self.splits.count;
    const int split = item.z % self.splits.count;
    const int channel = group * self.blocks.rows + first;
    Block block;
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      block.rows[row] = feature_at<L>(tile, shape.output_gradient + group * shape.group_pitch +
                                                (first + smaller(row, count - 1)) * shape.pitch);
      KINGLET_SETTLE(block.rows[row]);
    }
    KINGLET_DEVICE const Real* const source =
        feature_at<L>(tile, shape.source + group * shape.source_group_stride);
    const int begin = split * self.splits.terms_each;
    const int end = smaller(begin + self.splits.terms_each, panels_in<L>(tile) * shape.positions);
    KINGLET_DEVICE const int* const terms = tile.tables + shape.terms;
    KINGLET_DEVICE Real* const weights =
        sums_of_split<L>(tile, self.splits, split, shape.weights) + channel * shape.fan_in;
    const bool accumulate = split_accumulates<L>(tile, self.splits, split);

    const int first_column = self.first_column + item.x * self.columns_each;
    const int end_column = smaller(first_column + self.columns_each, shape.fan_in);
    for (int column = first_column; column < end_column; column += gradient_columns) {
      Block::sum_terms(block, source, tile.tables + shape.columns + column, terms + 2 * begin,
                       terms + 2 * end);
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        if (is_spare_row<Rows>(row, count)) break;
        L::store_sums(weights + row * shape.fan_in + column, block.sums[row],
                      smaller(gradient_columns, end_column - column), accumulate);
      }
    }
    if (self.takes_biases == 0 || item.x != 0) return;
    const BiasGradient biases = {shape, self.splits};
    for (int row = channel; row < channel + count; row += gradient_columns) {
      BiasGradient::sum_channels<L>(biases, tile, split, row, channel + count);
    }
  }
};

// Adds the splits' sums in `scratch`, in a fixed order, to a matrix of parameters.
// Item: x is a vector of its columns, y a row.
struct SumSplits {
  enum { per_panel = 0, has_epilogue = 0 };

  Splits splits;
  int first_parameter;
  int columns;
  int first_sum;
  int pitch;  // from one row of the sums to the next

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SumSplits self, Tile<typename L::Real> tile, Item item) {
    const int column = item.x * L::lanes;
    const int first = self.first_sum + item.y * self.pitch + column;
    const int count = self.columns - column;
    typename L::Vector sums[4] = {L::zero(), L::zero(), L::zero(), L::zero()};
    for (int start = 0; start < self.splits.count; start += 4) {
      KINGLET_UNROLL
      for (int chain = 0; chain < 4; ++chain) {
        if (start + chain >= self.splits.count) break;
        sums[chain] =
            sums[chain] +
            load_first<L>(tile.scratch + (start + chain) * self.splits.stride + first, count);
      }
    }
    store_first<L>(tile.gradient + self.first_parameter + item.y * self.columns + column,
                   (sums[0] + sums[1]) + (sums[2] + sums[3]), count, tile.settings.accumulate != 0);
  }
};

// Starts the gradient of parameters that no launch writes, or several add to.
// Item: x is a vector of them.
struct ClearGradient {
  enum { per_panel = 0, has_epilogue = 0 };

  int first;
  int count;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ClearGradient self, Tile<typename L::Real> tile, Item item) {
    if (tile.settings.accumulate != 0) return;
    const int start = item.x * L::lanes;
    store_first<L>(tile.gradient + self.first + start, L::zero(), self.count - start, false);
  }
};
