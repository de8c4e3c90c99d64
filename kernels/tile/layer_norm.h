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

template <class L>
struct Moments {
  typename L::Vector first;
  typename L::Vector second;
};

// The mean and the variance of consecutive features.
template <class L>
KINGLET_FUNCTION Moments<L> moments_of(Tile<typename L::Real> tile, int first, int size,
                                       int vector) {
  using Vector = typename L::Vector;
  const Vector count = L::splat(static_cast<typename L::Real>(size));
  RunningSum<L> sum = empty_sum<L>();
  for (int i = 0; i < size; ++i) add_to_sum<L>(&sum, load_feature<L>(tile, first + i, vector));
  // The second pass also finds what the first lost to rounding, so equal values have z = 0.
  const Vector rough_mean = total_of<L>(&sum) / count;
  RunningSum<L> offsets = empty_sum<L>();
  RunningSum<L> squares = empty_sum<L>();
  for (int i = 0; i < size; ++i) {
    const Vector offset = load_feature<L>(tile, first + i, vector) - rough_mean;
    add_to_sum<L>(&offsets, offset);
    add_to_sum<L>(&squares, offset * offset);
  }
  const Vector lost = total_of<L>(&offsets) / count;
  return Moments<L>{rough_mean + lost,
                    L::at_least(total_of<L>(&squares) / count - lost * lost, L::zero())};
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

// Item: x is a vector of the panel, y a row.
struct LayerNormMoments {
  enum { per_panel = 1, has_epilogue = 0 };

  LayerNormShape shape;
  int epsilon;  // a constant

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LayerNormMoments self, Tile<typename L::Real> tile, Item item) {
    const LayerNormShape shape = self.shape;
    const Moments<L> row =
        moments_of<L>(tile, shape.source + item.y * shape.size, shape.size, item.x);
    store_feature<L>(tile, shape.moments + 2 * item.y, item.x, row.first);
    store_feature<L>(tile, shape.moments + 2 * item.y + 1, item.x,
                     inverse_deviation<L>(tile, self.epsilon, row.second));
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
