// WeightGradient on a GPU. With a sample in each lane, a short sum would spend more on adding up
// its lanes than on its products. Here eight lanes span a panel, with four samples each, and the
// warp's four eights take two by two blocks of `Rows` by `Columns` weights, a multiple of eight.
// Item: x is a run of columns, y a run of rows, z a split and then a group.
template <int Rows, int Columns>
struct WarpWeightGradient {
  WeightSumLayout layout;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(WarpWeightGradient self, Tile<typename L::Real> tile, Item item) {
    using Real = typename L::Real;
    const WeightSums shape = self.layout.sums;
    const Splits splits = self.layout.splits;
    const int rows = self.layout.rows;
    const int group = item.z / splits.count;
    const int split = item.z % splits.count;
    const int place = L::lane(0) % 8;
    const int first_row = (2 * item.y + L::lane(0) / 8 % 2) * Rows;
    const int first_column = (2 * item.x + L::lane(0) / 16) * Columns;

    // Rows and columns past the last repeat it, and are never stored.
    int row_offsets[Rows];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const int real =
          rows % (2 * Rows) == 0 ? first_row + row : smaller(first_row + row, rows - 1);
      row_offsets[row] = real * shape.pitch * L::lanes;
    }
    int column_offsets[Columns];
    KINGLET_UNROLL
    for (int column = 0; column < Columns; ++column) {
      const int real = shape.fan_in % (2 * Columns) == 0
                           ? first_column + column
                           : smaller(first_column + column, shape.fan_in - 1);
      column_offsets[column] = self.layout.column_stride != 0 ? real * self.layout.column_stride
                                                              : tile.tables[shape.columns + real];
    }

    KINGLET_DEVICE const Real* const gradients =
        feature_at<L>(tile, shape.output_gradient + group * shape.group_pitch) + 4 * place;
    KINGLET_DEVICE const Real* const sources =
        feature_at<L>(tile, shape.source + group * shape.source_group_stride) + 4 * place;
    Real sums[Rows * Columns] = {};
    const int begin = split * splits.terms_each;
    const int end = smaller(begin + splits.terms_each, panels_in<L>(tile) * shape.positions);
    KINGLET_GPU_UNROLL(1)
    for (int term = begin; term < end; ++term) {
      const bool is_dense = shape.positions == 1;
      KINGLET_DEVICE const int* const offsets = tile.tables + shape.terms + 2 * term;
      add_term<L>(gradients + (is_dense ? term * tile.panel_values : offsets[0]), row_offsets,
                  sources + (is_dense ? term * tile.panel_values : offsets[1]), column_offsets,
                  sums);
    }

    KINGLET_DEVICE Real* const weights =
        sums_of_split<L>(tile, splits, split, shape.weights) + group * rows * shape.fan_in;
    const bool accumulate = split_accumulates<L>(tile, splits, split);
    KINGLET_UNROLL
    for (int first = 0; first < Rows * Columns; first += 8) {
      const Real sum = share_out_eight<L>(sums + first);
      const int row = first_row + (first + place) / Columns;
      const int column = first_column + (first + place) % Columns;
      if (row >= rows || column >= shape.fan_in) continue;
      KINGLET_DEVICE Real* const to = weights + row * shape.fan_in + column;
      *to = accumulate ? *to + sum : sum;
    }
  }

  template <class L>
  KINGLET_FUNCTION void add_term(KINGLET_DEVICE const typename L::Real* gradient,
                                 KINGLET_THREAD const int* row_offsets,
                                 KINGLET_DEVICE const typename L::Real* source,
                                 KINGLET_THREAD const int* column_offsets,
                                 KINGLET_THREAD typename L::Real* sums) {
    typename L::Real factors[Rows][4];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) L::load_four(gradient + row_offsets[row], factors[row]);
    KINGLET_UNROLL
    for (int column = 0; column < Columns; ++column) {
      typename L::Real values[4];
      L::load_four(source + column_offsets[column], values);
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        typename L::Real sum = sums[row * Columns + column];
        KINGLET_UNROLL
        for (int i = 0; i < 4; ++i) sum = L::mul_add(factors[row][i], values[i], sum);
        sums[row * Columns + column] = sum;
      }
    }
  }

  // Of eight neighbouring lanes, lane i gets their sum of eight[i].
  template <class L>
  KINGLET_FUNCTION typename L::Real share_out_eight(KINGLET_THREAD const typename L::Real* eight) {
    const typename L::Real low =
        L::share_out(L::share_out(eight[0], eight[1], 1), L::share_out(eight[2], eight[3], 1), 2);
    const typename L::Real high =
        L::share_out(L::share_out(eight[4], eight[5], 1), L::share_out(eight[6], eight[7], 1), 2);
    return L::share_out(low, high, 4);
  }
};
