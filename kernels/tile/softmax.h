// Softmax and LogSoftmax over the classes of [class][position].
// In each kernel, an item's x is a position and its y a vector of the panel.

struct SoftmaxShape {
  int classes;
  int positions;
  int probabilities;  // for the backward pass; without one, they may share the output's place
  int takes_log;
};

struct SoftmaxForward {
  enum { per_panel = 1, has_epilogue = 0 };

  int output;
  int source;
  SoftmaxShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SoftmaxForward self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const SoftmaxShape shape = self.shape;
    const int end = shape.classes * shape.positions;
    Vector largest = L::negate(L::infinity());
    for (int i = item.x; i < end; i += shape.positions) {
      largest = L::larger(largest, load_feature<L>(tile, self.source + i, item.y));
    }
    // The largest logit comes off first, so that nothing overflows.
    RunningSum<L> sum = empty_sum<L>();
    for (int i = item.x; i < end; i += shape.positions) {
      const Vector power = exp_of<L>(load_feature<L>(tile, self.source + i, item.y) - largest);
      store_feature<L>(tile, shape.probabilities + i, item.y, power);
      add_to_sum<L>(&sum, power);
    }
    const Vector inverse = L::splat(1) / total_of<L>(&sum);
    const Vector log_sum = shape.takes_log != 0 ? log_of<L>(total_of<L>(&sum)) : L::zero();
    for (int i = item.x; i < end; i += shape.positions) {
      Vector result = load_feature<L>(tile, shape.probabilities + i, item.y) * inverse;
      store_feature<L>(tile, shape.probabilities + i, item.y, result);
      if (shape.takes_log != 0) {
        result = load_feature<L>(tile, self.source + i, item.y) - largest - log_sum;
      }
      store_feature<L>(tile, self.output + i, item.y, result);
    }
  }
};

// With g the gradient of the output: p (g - sum(g p)), or for the logarithm g - p sum(g).
struct SoftmaxBackward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int gradient;
  SoftmaxShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SoftmaxBackward self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const SoftmaxShape shape = self.shape;
    const int end = shape.classes * shape.positions;
    RunningSum<L> sum = empty_sum<L>();
    for (int i = item.x; i < end; i += shape.positions) {
      const Vector gradient = load_feature<L>(tile, self.gradient + i, item.y);
      const Vector probability = load_feature<L>(tile, shape.probabilities + i, item.y);
      add_to_sum<L>(&sum, shape.takes_log != 0 ? gradient : gradient * probability);
    }
    const Vector total = total_of<L>(&sum);
    for (int i = item.x; i < end; i += shape.positions) {
      const Vector gradient = load_feature<L>(tile, self.gradient + i, item.y);
      const Vector probability = load_feature<L>(tile, shape.probabilities + i, item.y);
      store_result<L, Epilogue>(
          tile, self.output, i, item.y,
          shape.takes_log != 0 ? gradient - probability * total : probability * (gradient - total));
    }
  }
};
