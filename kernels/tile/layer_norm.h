// LayerNorm: output = weight * z + bias, where z is the sample, standardised. Each pass is a kernel
// that sums over a sample and then an element-wise one.

struct LayerNormShape {
  int source;
  int size;
  int weights;  // in the parameters; the biases follow them
  int moments;  // two features: the mean, and one over the deviation
};

template <class L>
KINGLET_FUNCTION typename L::Vector standardized(LayerNormShape shape, Tile<typename L::Real> tile,
                                                 int feature, int vector) {
  return (load_feature<L>(tile, shape.source + feature, vector) -
          load_feature<L>(tile, shape.moments, vector)) *
         load_feature<L>(tile, shape.moments + 1, vector);
}

// Item: x is a vector of the panel.
struct LayerNormMoments {
  enum { per_panel = 1, has_epilogue = 0 };

  LayerNormShape shape;
  int epsilon;  // a constant

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LayerNormMoments self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const LayerNormShape shape = self.shape;
    const Vector count = L::splat(static_cast<typename L::Real>(shape.size));
    RunningSum<L> sum = empty_sum<L>();
    for (int i = 0; i < shape.size; ++i) {
      add_to_sum<L>(&sum, load_feature<L>(tile, shape.source + i, item.x));
    }
    // The second pass also finds what the first lost to rounding, so equal values have z = 0.
    const Vector rough_mean = total_of<L>(&sum) / count;
    RunningSum<L> offsets = empty_sum<L>();
    RunningSum<L> squares = empty_sum<L>();
    for (int i = 0; i < shape.size; ++i) {
      const Vector offset = load_feature<L>(tile, shape.source + i, item.x) - rough_mean;
      add_to_sum<L>(&offsets, offset);
      add_to_sum<L>(&squares, offset * offset);
    }
    const Vector lost = total_of<L>(&offsets) / count;
    const Vector variance = L::at_least(total_of<L>(&squares) / count - lost * lost, L::zero());
    store_feature<L>(tile, shape.moments, item.x, rough_mean + lost);
    store_feature<L>(tile, shape.moments + 1, item.x,
                     L::splat(1) / L::sqrt(variance + L::splat(tile.constants[self.epsilon])));
  }
};

// Item: x is a run of features_per_item features.
struct LayerNormForward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  LayerNormShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LayerNormForward self, Tile<typename L::Real> tile, Item item) {
    const LayerNormShape shape = self.shape;
    const int end = smaller((item.x + 1) * features_per_item, shape.size);
    for (int feature = item.x * features_per_item; feature < end; ++feature) {
      const typename L::Vector weight = L::splat(tile.parameters[shape.weights + feature]);
      const typename L::Vector bias =
          L::splat(tile.parameters[shape.weights + shape.size + feature]);
      for (int vector = 0; vector < L::vectors; ++vector) {
        store_result<L, Epilogue>(
            tile, self.output, feature, vector,
            L::mul_add(standardized<L>(shape, tile, feature, vector), weight, bias));
      }
    }
  }
};

// Item: x is a run of gradient_columns features.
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
    typename L::Vector of_weights[gradient_columns];
    typename L::Vector of_biases[gradient_columns];
    KINGLET_UNROLL
    for (int i = 0; i < gradient_columns; ++i) of_weights[i] = of_biases[i] = L::zero();
    for (int index = 0; index < panels_in<L>(tile); ++index) {
      const Tile<typename L::Real> panel = at_panel<L>(tile, index);
      for (int vector = 0; vector < L::vectors; ++vector) {
        KINGLET_UNROLL
        for (int i = 0; i < gradient_columns; ++i) {
          const int feature = first + smaller(i, count - 1);
          const typename L::Vector gradient =
              load_feature<L>(panel, self.gradient + feature, vector);
          of_weights[i] =
              L::mul_add(gradient, standardized<L>(shape, panel, feature, vector), of_weights[i]);
          of_biases[i] = of_biases[i] + gradient;
        }
      }
    }
    const bool accumulate = tile.settings.accumulate != 0;
    L::store_sums(tile.gradient + shape.weights + first, of_weights, count, accumulate);
    L::store_sums(tile.gradient + shape.weights + shape.size + first, of_biases, count, accumulate);
  }
};

// With g the gradient of z, fills two features with mean(g) and mean(g z).
// Item: x is a vector of the panel.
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
      const typename L::Vector gradient = load_feature<L>(tile, self.gradient + i, item.x) *
                                          L::splat(tile.parameters[shape.weights + i]);
      add_to_sum<L>(&plain, gradient);
      add_to_sum<L>(&along, gradient * standardized<L>(shape, tile, i, item.x));
    }
    const typename L::Vector count = L::splat(static_cast<typename L::Real>(shape.size));
    store_feature<L>(tile, self.means, item.x, total_of<L>(&plain) / count);
    store_feature<L>(tile, self.means + 1, item.x, total_of<L>(&along) / count);
  }
};

// (g - mean(g) - z mean(g z)) / deviation. Item: x is a run of features_per_item features.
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
      const Vector plain = load_feature<L>(tile, self.means, vector);
      const Vector along = load_feature<L>(tile, self.means + 1, vector);
      const Vector scale = load_feature<L>(tile, shape.moments + 1, vector);
      for (int feature = item.x * features_per_item; feature < end; ++feature) {
        const Vector gradient = load_feature<L>(tile, self.gradient + feature, vector) *
                                L::splat(tile.parameters[shape.weights + feature]);
        const Vector common =
            L::mul_add(standardized<L>(shape, tile, feature, vector), along, plain);
        store_result<L, Epilogue>(tile, self.output, feature, vector, (gradient - common) * scale);
      }
    }
  }
};
