// The backward pass of BatchNorm, in which g is the gradient of its output.

// Each sample's sums over a plane: of g z for every channel, and then of g for every channel.
// Item: x is a channel.
struct BatchNormShares {
  enum { per_panel = 1, has_epilogue = 0 };

  BatchNormShape shape;
  int gradient;
  int gradient_pitch;
  int shares;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(BatchNormShares self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const BatchNormShape shape = self.shape;
    const Vector mean = load_feature<L>(tile, shape.moments + 2 * item.x, 0);
    const Vector scale = load_feature<L>(tile, shape.moments + 2 * item.x + 1, 0);
    PanelSum<L> along = empty_panel_sum<L>();
    PanelSum<L> plain = empty_panel_sum<L>();
    for (int i = 0; i < shape.positions; ++i) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        const Vector x = load_feature<L>(tile, shape.source + item.x * shape.pitch + i, vector);
        const Vector g =
            load_feature<L>(tile, self.gradient + item.x * self.gradient_pitch + i, vector);
        along.recent[vector] = along.recent[vector] + g * (x - mean);
        plain.recent[vector] = plain.recent[vector] + g;
      }
      count_term<L>(&along);
      count_term<L>(&plain);
    }
    finish_run<L>(&along);
    finish_run<L>(&plain);
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      store_feature<L>(tile, self.shares + item.x, vector, along.finished[vector] * scale);
      store_feature<L>(tile, self.shares + shape.channels + item.x, vector, plain.finished[vector]);
    }
  }
};

// Gives every lane a feature's mean over the tile's samples. Item: x is a feature.
struct BatchMean {
  enum { per_panel = 0, has_epilogue = 0 };

  int means;
  int source;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(BatchMean self, Tile<typename L::Real> tile, Item item) {
    fill_tile<L>(tile, self.means + item.x,
                 means_over_samples<L>(tile, self.source + item.x, L::zero(), -1).first);
  }
};

// (g - mean(g) - z mean(g z)) * weight / deviation, or with running moments g * weight / deviation.
// Item: x is a run of features_per_item positions, y a channel.
struct BatchNormBackward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  BatchNormShape shape;
  int gradient;
  int gradient_pitch;
  int mean_shares;  // -1 with running moments

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(BatchNormBackward self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const BatchNormShape shape = self.shape;
    const bool uses_batch = self.mean_shares >= 0;
    const Vector mean = load_feature<L>(tile, shape.moments + 2 * item.y, 0);
    const Vector inverse = load_feature<L>(tile, shape.moments + 2 * item.y + 1, 0);
    const Vector scale = inverse * L::splat(tile.parameters[shape.weights + item.y]);
    const Vector count = L::splat(tile.constants[shape.epsilon + 2]);
    const int shares = self.mean_shares + item.y;
    const Vector along =
        uses_batch ? load_feature<L>(tile, shares, 0) * inverse / count : L::zero();
    const Vector plain =
        uses_batch ? load_feature<L>(tile, shares + shape.channels, 0) / count : L::zero();
    const int end = smaller((item.x + 1) * features_per_item, shape.positions);
    typename L::Mask real[L::vectors];  // the others must stay at 0
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) real[vector] = real_lanes<L>(tile, vector);
    for (int position = item.x * features_per_item; position < end; ++position) {
      const int feature = item.y * shape.pitch + position;
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        Vector g =
            load_feature<L>(tile, self.gradient + item.y * self.gradient_pitch + position, vector);
        if (uses_batch) {
          const Vector x = load_feature<L>(tile, shape.source + feature, vector);
          g = L::keep(real[vector], g - L::mul_add(x - mean, along, plain));
        }
        store_result<L, Epilogue>(tile, self.output, feature, vector, g * scale);
      }
    }
  }
};
