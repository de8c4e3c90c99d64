// Sums of two values, fixed scales for channels, and parameters as values.

// Item: x is a run of features_per_item features.
struct AddFeatures {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int left;
  int right;
  int size;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(AddFeatures self, Tile<typename L::Real> tile, Item item) {
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    for (int feature = item.x * features_per_item; feature < end; ++feature) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        store_result<L, Epilogue>(tile, self.output, feature, vector,
                                  load_feature<L>(tile, self.left + feature, vector) +
                                      load_feature<L>(tile, self.right + feature, vector));
      }
    }
  }
};

// output[channel][position] = (source - mean[channel]) * scale[channel] + shift[channel]. Taking
// the mean off first keeps the digits of data that lies far from 0.
// Item: x is a run of features_per_item positions, y a channel.
struct ScaleChannels {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int source;
  int positions;
  int means;  // these three stand in the parameters
  int scales;
  int shifts;
  int only_scales;  // as the backward pass does

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ScaleChannels self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const bool moves = self.only_scales == 0;
    const Vector mean = moves ? L::splat(tile.parameters[self.means + item.y]) : L::zero();
    const Vector scale = L::splat(tile.parameters[self.scales + item.y]);
    const Vector shift = moves ? L::splat(tile.parameters[self.shifts + item.y]) : L::zero();
    const int end = smaller((item.x + 1) * features_per_item, self.positions);
    for (int position = item.x * features_per_item; position < end; ++position) {
      const int feature = item.y * self.positions + position;
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        const Vector x = load_feature<L>(tile, self.source + feature, vector);
        store_result<L, Epilogue>(tile, self.output, feature, vector,
                                  L::mul_add(x - mean, scale, shift));
      }
    }
  }
};

// Gives every sample the same run of parameters. Item: x is a run of features_per_item features.
struct SpreadParameters {
  enum { per_panel = 1, has_epilogue = 0 };

  int values;
  int first;
  int size;
  int are_constants;  // of the schedule, and no parameters

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SpreadParameters self, Tile<typename L::Real> tile, Item item) {
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    KINGLET_DEVICE const typename L::Real* const numbers =
        self.are_constants != 0 ? tile.constants : tile.parameters;
    for (int feature = item.x * features_per_item; feature < end; ++feature) {
      fill_feature<L>(tile, self.values + feature, L::splat(numbers[self.first + feature]));
    }
  }
};
