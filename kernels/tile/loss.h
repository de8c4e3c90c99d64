// A loss first gives, for each sample, its terms and their derivatives. SumLoss and ScaleGradient
// then leave out the lanes past the end of the batch, whatever those hold. SquaredError does it
// all.

// logits[classes], label -> loss, whether the label was predicted, derivatives[classes].
// The loss is the sum of -log(probability) over the classes, each by its share: the constants from
// `shares` on hold, for each class, its share of every sample and its further share as the label.
// A negative label gives no loss and no derivatives.
// Item: x is a vector of the panel.
struct CrossEntropyTerms {
  enum { per_panel = 1, has_epilogue = 0 };

  int logits;
  int classes;
  int label;
  int loss;
  int correct;
  int derivatives;
  int shares;

  template <class L>
  KINGLET_FUNCTION typename L::Vector share_of(CrossEntropyTerms self, Tile<typename L::Real> tile,
                                               int index, typename L::Mask is_label) {
    return L::splat(tile.constants[self.shares + 2 * index]) +
           L::keep(is_label, L::splat(tile.constants[self.shares + 2 * index + 1]));
  }

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(CrossEntropyTerms self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const Vector one = L::splat(1);
    const Vector label = load_feature<L>(tile, self.label, item.x);
    Vector largest = load_feature<L>(tile, self.logits, item.x);
    Vector predicted = L::zero();
    Vector index = one;
    for (int i = 1; i < self.classes; ++i, index = index + one) {
      const Vector logit = load_feature<L>(tile, self.logits + i, item.x);
      predicted = L::select(logit > largest, index, predicted);
      largest = L::larger(largest, logit);
    }

    // The largest logit comes off first, so that nothing overflows and ln 3 survives beside 1e8.
    RunningSum<L> powers = empty_sum<L>();
    RunningSum<L> shares = empty_sum<L>();
    RunningSum<L> shared_logits = empty_sum<L>();
    index = L::zero();
    for (int i = 0; i < self.classes; ++i, index = index + one) {
      const Vector shifted = load_feature<L>(tile, self.logits + i, item.x) - largest;
      const Vector power = exp_of<L>(shifted);
      store_feature<L>(tile, self.derivatives + i, item.x, power);
      add_to_sum<L>(&powers, power);
      const Vector share = share_of<L>(self, tile, i, index == label);
      add_to_sum<L>(&shares, share);
      // A class may be ruled out with a logit of -infinity.
      add_to_sum<L>(&shared_logits, L::drop(share == L::zero(), share * shifted));
    }
    const Vector sum = total_of<L>(&powers);
    const Vector total_share = total_of<L>(&shares);
    const typename L::Mask ignored = L::zero() > label;
    store_feature<L>(tile, self.loss, item.x,
                     L::drop(ignored, total_share * log_of<L>(sum) - total_of<L>(&shared_logits)));
    store_feature<L>(tile, self.correct, item.x,
                     L::keep(L::but_not(predicted == label, L::is_nan(largest)), one));

    const Vector scale = total_share / sum;
    index = L::zero();
    for (int i = 0; i < self.classes; ++i, index = index + one) {
      const Vector power = load_feature<L>(tile, self.derivatives + i, item.x);
      store_feature<L>(
          tile, self.derivatives + i, item.x,
          L::drop(ignored, power * scale - share_of<L>(self, tile, i, index == label)));
    }
  }
};

template <class L>
KINGLET_FUNCTION typename L::Vector sample_weight(Tile<typename L::Real> tile, int weight,
                                                  int vector) {
  return tile.settings.weighted != 0 ? load_feature<L>(tile, weight, vector) : L::splat(1);
}

// Leaves the panel's summed loss and its count of correct terms in the first two values of the
// feature `totals`. There is one item.
struct SumLoss {
  enum { per_panel = 1, has_epilogue = 0 };

  int terms;
  int term_count;
  int correct;  // 1 or 0 for each term; or -1
  int weight;
  int totals;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SumLoss self, Tile<typename L::Real> tile, Item /*item*/) {
    typename L::Vector totals[4] = {L::zero(), L::zero(), L::zero(), L::zero()};
    for (int vector = 0; vector < L::vectors; ++vector) {
      const typename L::Mask real = real_lanes<L>(tile, vector);
      const typename L::Vector weight = sample_weight<L>(tile, self.weight, vector);
      for (int begin = 0; begin < self.term_count; begin += terms_per_run) {
        typename L::Vector sum = L::zero();
        for (int term = begin; term < smaller(begin + terms_per_run, self.term_count); ++term) {
          sum = sum + load_feature<L>(tile, self.terms + term, vector);
        }
        totals[0] = totals[0] + L::keep(real, sum * weight);
      }
      for (int term = 0; self.correct >= 0 && term < self.term_count; ++term) {
        totals[1] = totals[1] + L::keep(real, load_feature<L>(tile, self.correct + term, vector));
      }
    }
    L::store_sums(feature_at<L>(tile, self.totals), totals, smaller(4, panel_width<L>()), false);
  }
};

// Starts the backward pass. Item: x is a run of features_per_item features.
struct ScaleGradient {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int derivatives;
  int size;
  int weight;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ScaleGradient self, Tile<typename L::Real> tile, Item item) {
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    for (int vector = 0; vector < L::vectors; ++vector) {
      const typename L::Mask real = real_lanes<L>(tile, vector);
      const typename L::Vector scale =
          L::splat(tile.settings.loss_scale) * sample_weight<L>(tile, self.weight, vector);
      for (int feature = item.x * features_per_item; feature < end; ++feature) {
        const typename L::Vector derivative =
            load_feature<L>(tile, self.derivatives + feature, vector);
        store_result<L, Epilogue>(tile, self.output, feature, vector,
                                  L::keep(real, derivative * scale));
      }
    }
  }
};

// The whole of the squared error: its terms, SumLoss and ScaleGradient. In a small network, each
// pass of its own would cost as much as a layer does. There is one item.
struct SquaredError {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;  // of the gradient
  int predictions;
  int targets;
  int size;
  int weight;
  int totals;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SquaredError self, Tile<typename L::Real> tile, Item /*item*/) {
    using Vector = typename L::Vector;
    typename L::Mask real[L::vectors];
    Vector weights[L::vectors];
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      real[vector] = real_lanes<L>(tile, vector);
      weights[vector] = sample_weight<L>(tile, self.weight, vector);
    }
    const Vector scale = L::splat(2 * tile.settings.loss_scale);
    Vector totals[4] = {L::zero(), L::zero(), L::zero(), L::zero()};
    for (int begin = 0; begin < self.size; begin += terms_per_run) {
      Vector sum = L::zero();
      for (int term = begin; term < smaller(begin + terms_per_run, self.size); ++term) {
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) {
          const Vector error = load_feature<L>(tile, self.predictions + term, vector) -
                               load_feature<L>(tile, self.targets + term, vector);
          const Vector weighted = L::keep(real[vector], error * weights[vector]);
          sum = sum + L::keep(real[vector], weighted * error);
          store_result<L, Epilogue>(tile, self.output, term, vector, weighted * scale);
        }
      }
      totals[0] = totals[0] + sum;
    }
    L::store_sums(feature_at<L>(tile, self.totals), totals, smaller(4, panel_width<L>()), false);
  }
};
