// The parameter gradient of Dense and Conv: sums over the samples and positions of a tile.

// What the kernels of the weight gradient share.
//
//   gradient[group][row][column] = sum over terms and lanes of
//       output_gradient[group][row][term] * source[group][column + term]
struct WeightSums {
  int output_gradient;
  int positions;
  int source;
  int source_group_stride;
  int weights;
  int fan_in;
  int columns;  // a table: for each of fan_in weights, its offset in the source
  int terms;    // a table: for each panel and position, an offset in each operand
};

// How a long sum is cut: for accuracy and cache on a CPU, to have work for many warps on a GPU.
struct Splits {
  int count;
  int terms_each;
  int stride;  // between the splits' own sums in `scratch`; 0 if they add to `gradient` in turn
};

template <class L>
KINGLET_FUNCTION KINGLET_DEVICE typename L::Real* sums_of_split(Tile<typename L::Real> tile,
                                                                Splits splits, int split,
                                                                int first_parameter) {
  return splits.stride == 0 ? tile.gradient + first_parameter
                            : tile.scratch + split * splits.stride;
}

template <class L>
KINGLET_FUNCTION bool split_accumulates(Tile<typename L::Real> tile, Splits splits, int split) {
  return splits.stride == 0 && (split > 0 || tile.settings.accumulate != 0);
}

// Keeps a vector for each weight, and sums its lanes once, after the loop.
// Item: x is a block of rows, y a block of columns, z a group and a split.
struct WeightGradient {
  enum { per_panel = 0, finishes = 0 };

  WeightSums sums;
  RowBlocks blocks;
  Splits splits;

  template <class L, class Finish>
  KINGLET_FUNCTION void run(WeightGradient self, Tile<typename L::Real> tile, Item item) {
    run_row_block<L, Finish, L::gradient_rows, short_gradient_rows>(self, tile, item, item.x);
  }

  template <class L, class Finish, int Rows>
  KINGLET_FUNCTION void block(WeightGradient self, Tile<typename L::Real> tile, Item item,
                              int first, int count) {
    using Real = typename L::Real;
    using Vector = typename L::Vector;
    const WeightSums shape = self.sums;
    const int group = item.z / self.splits.count;
    const int split = item.z % self.splits.count;
    const int channel = group * self.blocks.rows + first;
    const int first_column = item.y * gradient_columns;

    KINGLET_DEVICE const Real* columns[gradient_columns];
    KINGLET_UNROLL
    for (int column = 0; column < gradient_columns; ++column) {
      columns[column] =
          feature_at<L>(tile, shape.source + group * shape.source_group_stride) +
          tile.tables[shape.columns + smaller(first_column + column, shape.fan_in - 1)];
    }
    KINGLET_DEVICE const Real* rows[Rows];
    Vector sums[Rows][gradient_columns];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      rows[row] = feature_at<L>(
          tile, shape.output_gradient + (channel + smaller(row, count - 1)) * shape.positions);
      KINGLET_UNROLL
      for (int column = 0; column < gradient_columns; ++column) sums[row][column] = L::zero();
    }

    const int begin = split * self.splits.terms_each;
    const int end = smaller(begin + self.splits.terms_each, panels_in<L>(tile) * shape.positions);
    KINGLET_DEVICE const int* const terms = tile.tables + shape.terms;
    for (KINGLET_DEVICE const int* term = terms + 2 * begin; term < terms + 2 * end; term += 2) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        Vector factors[Rows];
        KINGLET_UNROLL
        for (int row = 0; row < Rows; ++row) {
          factors[row] = L::load(rows[row] + term[0] + vector * L::lanes);
        }
        KINGLET_UNROLL
        for (int column = 0; column < gradient_columns; ++column) {
          const Vector value = L::load(columns[column] + term[1] + vector * L::lanes);
          KINGLET_UNROLL
          for (int row = 0; row < Rows; ++row) {
            sums[row][column] = L::mul_add(factors[row], value, sums[row][column]);
          }
        }
      }
    }

    KINGLET_DEVICE Real* const weights = sums_of_split<L>(tile, self.splits, split, shape.weights);
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (row >= count) break;
      L::store_sums(weights + (channel + row) * shape.fan_in + first_column, sums[row],
                    smaller(gradient_columns, shape.fan_in - first_column),
                    split_accumulates<L>(tile, self.splits, split));
    }
  }
};

// Item: x is a block of four channels, z a split.
struct BiasGradient {
  enum { per_panel = 0, finishes = 0 };

  WeightSums sums;
  Splits splits;
  int channels;

  template <class L, class Finish>
  KINGLET_FUNCTION void run(BiasGradient self, Tile<typename L::Real> tile, Item item) {
    const WeightSums shape = self.sums;
    const int first = item.x * gradient_columns;
    const int count = smaller(gradient_columns, self.channels - first);
    KINGLET_DEVICE const typename L::Real* rows[gradient_columns];
    typename L::Vector sums[gradient_columns];
    KINGLET_UNROLL
    for (int row = 0; row < gradient_columns; ++row) {
      rows[row] = feature_at<L>(
          tile, shape.output_gradient + (first + smaller(row, count - 1)) * shape.positions);
      sums[row] = L::zero();
    }
    const int begin = item.z * self.splits.terms_each;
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
    L::store_sums(sums_of_split<L>(tile, self.splits, item.z, shape.weights) +
                      self.channels * shape.fan_in + first,
                  sums, count, split_accumulates<L>(tile, self.splits, item.z));
  }
};

// Adds the splits' own sums, in a fixed order. Item: x is a vector of parameters.
struct SumSplits {
  enum { per_panel = 0, finishes = 0 };

  Splits splits;
  int first_parameter;

  template <class L, class Finish>
  KINGLET_FUNCTION void run(SumSplits self, Tile<typename L::Real> tile, Item item) {
    const int first = item.x * L::lanes;
    const int count = self.splits.stride - first;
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
    store_first<L>(tile.gradient + self.first_parameter + first,
                   (sums[0] + sums[1]) + (sums[2] + sums[3]), count, tile.settings.accumulate != 0);
  }
};
