// BatchNorm: output = weight * z + bias, where z is standardised over a channel's positions in all
// samples. Sums go first over each sample's plane and then over the tile, which holds the whole
// batch. A statistic is a feature that is the same in every lane of every panel.

struct BatchNormShape {
  int source;
  int channels;
  int positions;
  int pitch;
  int weights;  // in the parameters; the biases follow them
  int running;  // there too: the means, then the variances
  int moments;  // two features for each channel: the mean, and one over the deviation
  // A constant. After it come the momentum, the positions of a lane, and how many of those the
  // variance counts: where lanes hold strips or copies, these are means.
  int epsilon;
  int covered;  // as for store_moments; after the counts come their ratios to their mean
};

template <class L>
struct Moments {
  typename L::Vector first;
  typename L::Vector second;
};

// The mean over the tile's samples of `feature` less `center`, and that of its square. Unless
// `weights` is -1, it has a constant for each lane.
template <class L>
KINGLET_FUNCTION Moments<L> means_over_samples(Tile<typename L::Real> tile, int feature,
                                               typename L::Vector center, int weights) {
  RunningSum<L> offsets = empty_sum<L>();
  RunningSum<L> squares = empty_sum<L>();
  for (int index = 0; index < panels_in<L>(tile); ++index) {
    const Tile<typename L::Real> panel = at_panel<L>(tile, index);
    for (int vector = 0; vector < L::vectors; ++vector) {
      const typename L::Vector offset =
          L::keep(real_lanes<L>(panel, vector), load_feature<L>(panel, feature, vector) - center);
      const typename L::Vector weighted =
          weights < 0 ? offset : offset * load_constants<L>(tile, weights, 0, vector);
      add_to_sum<L>(&offsets, weighted);
      add_to_sum<L>(&squares, weighted * offset);
    }
  }
  const typename L::Vector count = L::splat(static_cast<typename L::Real>(tile.settings.samples));
  return Moments<L>{L::sum_of_lanes(total_of<L>(&offsets)) / count,
                    L::sum_of_lanes(total_of<L>(&squares)) / count};
}

template <class L>
KINGLET_FUNCTION void fill_tile(Tile<typename L::Real> tile, int feature,
                                typename L::Vector value) {
  for (int panel = 0; panel < panels_in<L>(tile); ++panel) {
    fill_feature<L>(at_panel<L>(tile, panel), feature, value);
  }
}

// Leaves the running moments or, for BatchMoments, each sample's own mean and variance.
// Item: x is a channel.
struct ChannelMoments {
  enum { per_panel = 1, has_epilogue = 0 };

  BatchNormShape shape;
  int uses_batch;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ChannelMoments self, Tile<typename L::Real> tile, Item item) {
    const BatchNormShape shape = self.shape;
    const int mean = shape.moments + 2 * item.x;
    if (self.uses_batch == 0) {
      KINGLET_DEVICE const typename L::Real* const running =
          tile.parameters + shape.running + item.x;
      fill_feature<L>(tile, mean, L::splat(running[0]));
      fill_feature<L>(tile, mean + 1,
                      inverse_deviation<L>(tile, shape.epsilon, L::splat(running[shape.channels])));
      return;
    }
    store_moments<L>(tile, shape.source + item.x * shape.pitch, shape.positions, shape.covered,
                     mean);
  }
};

// Turns the samples' moments into the batch's. The new running ones go to their place in
// `gradient`, from where an update takes them. Item: x is a channel.
struct BatchMoments {
  enum { per_panel = 0, has_epilogue = 0 };

  BatchNormShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(BatchMoments self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const BatchNormShape shape = self.shape;
    const int feature = shape.moments + 2 * item.x;
    const int weights =
        shape.covered < 0 ? -1 : shape.covered + (shape.positions + 1) * panel_width<L>();
    const Vector rough_mean = means_over_samples<L>(tile, feature, L::zero(), weights).first;
    const Moments<L> between = means_over_samples<L>(tile, feature, rough_mean, weights);
    const Vector mean = rough_mean + between.first;
    const Vector variance = means_over_samples<L>(tile, feature + 1, L::zero(), weights).first +
                            L::at_least(between.second - between.first * between.first, L::zero());
    // A variance that overflows would leave the loss finite, and the channel dead for good.
    fill_tile<L>(tile, feature, L::select(L::is_finite(variance), mean, L::not_a_number()));
    fill_tile<L>(tile, feature + 1, inverse_deviation<L>(tile, shape.epsilon, variance));

    const Vector count = L::splat(static_cast<typename L::Real>(tile.settings.samples) *
                                  tile.constants[shape.epsilon + 3]);
    move_running<L>(shape, tile, item.x, mean);
    move_running<L>(shape, tile, shape.channels + item.x, variance * count / (count - L::splat(1)));
  }

  template <class L>
  KINGLET_FUNCTION void move_running(BatchNormShape shape, Tile<typename L::Real> tile, int index,
                                     typename L::Vector towards) {
    const typename L::Vector momentum = L::splat(tile.constants[shape.epsilon + 1]);
    const typename L::Vector old = L::splat(tile.parameters[shape.running + index]);
    store_first<L>(tile.gradient + shape.running + index,
                   L::flush(L::mul_add(momentum, towards, (L::splat(1) - momentum) * old)), 1,
                   false);
  }
};

// Item: x is a run of features_per_item positions, y a channel.
struct BatchNormForward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int pitch;
  BatchNormShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(BatchNormForward self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const BatchNormShape shape = self.shape;
    const Vector mean = load_feature<L>(tile, shape.moments + 2 * item.y, 0);
    const Vector scale = load_feature<L>(tile, shape.moments + 2 * item.y + 1, 0) *
                         L::splat(tile.parameters[shape.weights + item.y]);
    const Vector bias = L::splat(tile.parameters[shape.weights + shape.channels + item.y]);
    const int end = smaller((item.x + 1) * features_per_item, shape.positions);
    for (int position = item.x * features_per_item; position < end; ++position) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        const Vector x =
            load_feature<L>(tile, shape.source + item.y * shape.pitch + position, vector);
        store_result<L, Epilogue>(tile, self.output, item.y * self.pitch + position, vector,
                                  L::mul_add(x - mean, scale, bias));
      }
    }
  }
};
