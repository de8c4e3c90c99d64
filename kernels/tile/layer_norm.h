// LayerNorm: output = weight * z + bias, where z is a row of the sample, standardised. Each pass is
// a kernel that sums over a row and then an element-wise one.

struct LayerNormShape {
  int source;
  int rows;
  int size;
  int weights;  // these two stand in the parameters, or are -1
  int biases;
  int moments;  // two features for each row: the mean, and one over the deviation
};

// Leaves the mean and the variance of consecutive features in the feature `to` and the next. If
// `covered` is not -1, some are spare and 0: from there on, the constants have for each feature 1
// in the lanes that count and 0 in the others, and then the lanes' counts.
template <class L>
KINGLET_FUNCTION void store_moments(Tile<typename L::Real> tile, int first, int size, int covered,
                                    int to) {
  using Vector = typename L::Vector;
  PanelSum<L> sum = empty_panel_sum<L>();
  KINGLET_GPU_UNROLL(16)
  for (int i = 0; i < size; ++i) {
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      sum.recent[vector] = sum.recent[vector] + load_feature<L>(tile, first + i, vector);
    }
    count_term<L>(&sum);
  }
  finish_run<L>(&sum);
  Vector counts[L::vectors];
  Vector rough_means[L::vectors];
  KINGLET_UNROLL
  for (int vector = 0; vector < L::vectors; ++vector) {
    counts[vector] = covered < 0 ? L::splat(static_cast<typename L::Real>(size))
                                 : load_constants<L>(tile, covered, size, vector);
    rough_means[vector] = sum.finished[vector] / counts[vector];
  }
  // The second pass also finds what the first lost to rounding, so equal values have z = 0.
  PanelSum<L> offsets = empty_panel_sum<L>();
  PanelSum<L> squares = empty_panel_sum<L>();
  KINGLET_GPU_UNROLL(16)
  for (int i = 0; i < size; ++i) {
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      Vector offset = load_feature<L>(tile, first + i, vector) - rough_means[vector];
      if (covered >= 0) offset = offset * load_constants<L>(tile, covered, i, vector);
      offsets.recent[vector] = offsets.recent[vector] + offset;
      squares.recent[vector] = squares.recent[vector] + offset * offset;
    }
    count_term<L>(&offsets);
    count_term<L>(&squares);
  }
  finish_run<L>(&offsets);
  finish_run<L>(&squares);
  KINGLET_UNROLL
  for (int vector = 0; vector < L::vectors; ++vector) {
    const Vector lost = offsets.finished[vector] / counts[vector];
    store_feature<L>(tile, to, vector, rough_means[vector] + lost);
    store_feature<L>(
        tile, to + 1, vector,
        L::at_least(squares.finished[vector] / counts[vector] - lost * lost, L::zero()));
  }
}

template <class L>
KINGLET_FUNCTION typename L::Vector inverse_deviation(Tile<typename L::Real> tile, int epsilon,
                                                      typename L::Vector variance) {
  return L::splat(1) / L::sqrt(variance + L::splat(tile.constants[epsilon]));
}

template <class L>
KINGLET_FUNCTION typename L::Vector standardized(LayerNormShape shape, Tile<typename L::Real> tile,
                                                 int row, int place, int vector) {
  return (load_feature<L>(tile, shape.source + row * shape.size + place, vector) -
          load_feature<L>(tile, shape.moments + 2 * row, vector)) *
         load_feature<L>(tile, shape.moments + 2 * row + 1, vector);
}

template <class L>
KINGLET_FUNCTION typename L::Vector weight_at(LayerNormShape shape, Tile<typename L::Real> tile,
                                              int place) {
  return shape.weights < 0 ? L::splat(1) : L::splat(tile.parameters[shape.weights + place]);
}

// Item: x is a row.
struct LayerNormMoments {
  enum { per_panel = 1, has_epilogue = 0 };

  LayerNormShape shape;
  int epsilon;  // a constant

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LayerNormMoments self, Tile<typename L::Real> tile, Item item) {
    const LayerNormShape shape = self.shape;
    const int moments = shape.moments + 2 * item.x;
    store_moments<L>(tile, shape.source + item.x * shape.size, shape.size, -1, moments);
    for (int vector = 0; vector < L::vectors; ++vector) {
      store_feature<L>(
          tile, moments + 1, vector,
          inverse_deviation<L>(tile, self.epsilon, load_feature<L>(tile, moments + 1, vector)));
    }
  }
};

// Item: x is a run of features_per_item places, y a row.
struct LayerNormForward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  LayerNormShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LayerNormForward self, Tile<typename L::Real> tile, Item item) {
    const LayerNormShape shape = self.shape;
    const int end = smaller((item.x + 1) * features_per_item, shape.size);
    for (int place = item.x * features_per_item; place < end; ++place) {
      const typename L::Vector weight = weight_at<L>(shape, tile, place);
      const typename L::Vector bias =
          shape.biases < 0 ? L::zero() : L::splat(tile.parameters[shape.biases + place]);
      for (int vector = 0; vector < L::vectors; ++vector) {
        store_result<L, Epilogue>(
            tile, self.output, item.y * shape.size + place, vector,
            L::mul_add(standardized<L>(shape, tile, item.y, place, vector), weight, bias));
      }
    }
  }
};

// Item: x is a run of gradient_columns places.
struct LayerNormParameterGradient {
  enum { per_panel = 0, has_epilogue = 0 };

  LayerNormShape shape;
  int gradient;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LayerNormParameterGradient self, Tile<typename L::Real> tile,
                            Item item) {
    const LayerNormShape shape = self.shape;
    const int first = item.x * gradient_columns;
    const int count = smaller(gradient_columns, shape.size - first);
    RunningSum<L> weight_rows[gradient_columns];
    RunningSum<L> bias_rows[gradient_columns];
    for (int i = 0; i < gradient_columns; ++i) weight_rows[i] = bias_rows[i] = empty_sum<L>();
    typename L::Vector of_weights[gradient_columns];
    typename L::Vector of_biases[gradient_columns];
    for (int row = 0; row < shape.rows; ++row) {
      KINGLET_UNROLL
      for (int i = 0; i < gradient_columns; ++i) of_weights[i] = of_biases[i] = L::zero();
      for (int index = 0; index < panels_in<L>(tile); ++index) {
        const Tile<typename L::Real> panel = at_panel<L>(tile, index);
        for (int vector = 0; vector < L::vectors; ++vector) {
          KINGLET_UNROLL
          for (int i = 0; i < gradient_columns; ++i) {
            const int place = first + smaller(i, count - 1);
            const typename L::Vector gradient =
                load_feature<L>(panel, self.gradient + row * shape.size + place, vector);
            of_weights[i] = L::mul_add(gradient, standardized<L>(shape, panel, row, place, vector),
                                       of_weights[i]);
            of_biases[i] = of_biases[i] + gradient;
          }
        }
      }
      KINGLET_UNROLL
      for (int i = 0; i < gradient_columns; ++i) {
        add_to_sum<L>(&weight_rows[i], of_weights[i]);
        add_to_sum<L>(&bias_rows[i], of_biases[i]);
      }
    }
    KINGLET_UNROLL
    for (int i = 0; i < gradient_columns; ++i) {
      of_weights[i] = total_of<L>(&weight_rows[i]);
      of_biases[i] = total_of<L>(&bias_rows[i]);
    }
    const bool accumulate = tile.settings.accumulate != 0;
    KINGLET_DEVICE typename L::Real* const sums = tile.gradient + first;
    if (shape.weights >= 0) L::store_sums(sums + shape.weights, of_weights, count, accumulate);
    if (shape.biases >= 0) L::store_sums(sums + shape.biases, of_biases, count, accumulate);
  }
};

// With g the gradient of z, fills two features for each row with mean(g) and mean(g z).
// Item: x is a vector of the panel, y a row.
struct LayerNormMeans {
  enum { per_panel = 1, has_epilogue = 0 };

  LayerNormShape shape;
  int gradient;
  int means;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LayerNormMeans self, Tile<typename L::Real> tile, Item item) {
    const LayerNormShape shape = self.shape;
    RunningSum<L> plain = empty_sum<L>();
    RunningSum<L> along = empty_sum<L>();
    for (int i = 0; i < shape.size; ++i) {
      const typename L::Vector gradient =
          load_feature<L>(tile, self.gradient + item.y * shape.size + i, item.x) *
          weight_at<L>(shape, tile, i);
      add_to_sum<L>(&plain, gradient);
      add_to_sum<L>(&along, gradient * standardized<L>(shape, tile, item.y, i, item.x));
    }
    const typename L::Vector count = L::splat(static_cast<typename L::Real>(shape.size));
    store_feature<L>(tile, self.means + 2 * item.y, item.x, total_of<L>(&plain) / count);
    store_feature<L>(tile, self.means + 2 * item.y + 1, item.x, total_of<L>(&along) / count);
  }
};

// (g - mean(g) - z mean(g z)) / deviation. Item: x is a run of features_per_item places, y a row.
struct LayerNormBackward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  LayerNormShape shape;
  int gradient;
  int means;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LayerNormBackward self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const LayerNormShape shape = self.shape;
    const int end = smaller((item.x + 1) * features_per_item, shape.size);
    for (int vector = 0; vector < L::vectors; ++vector) {
      const Vector plain = load_feature<L>(tile, self.means + 2 * item.y, vector);
      const Vector along = load_feature<L>(tile, self.means + 2 * item.y + 1, vector);
      const Vector scale = load_feature<L>(tile, shape.moments + 2 * item.y + 1, vector);
      for (int place = item.x * features_per_item; place < end; ++place) {
        const int feature = item.y * shape.size + place;
        const Vector gradient = load_feature<L>(tile, self.gradient + feature, vector) *
                                weight_at<L>(shape, tile, place);
        const Vector common =
            L::mul_add(standardized<L>(shape, tile, item.y, place, vector), along, plain);
        store_result<L, Epilogue>(tile, self.output, feature, vector, (gradient - common) * scale);
      }
    }
  }
};
