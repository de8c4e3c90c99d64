#pragma once

#include <cstdint>
#include <kinglet/detail/expression.hpp>
#include <optional>
#include <variant>
#include <vector>

namespace kinglet::detail {

// A function of (prediction, target), averaged over all elements.
struct ElementwiseLossPlan {
  Expression function;
  bool is_binary = false;  // predictions are logits and targets probabilities: there is an accuracy
};

// On logits and labels, averaged over samples by the weights of their classes.
struct CrossEntropyPlan {
  double label_smoothing = 0;
  std::vector<double> class_weights = {};  // none means all 1
  std::optional<std::int64_t> ignore_label = {};
};

// A function of one sample's outputs and then its targets, averaged over samples.
struct SampleLossPlan {
  Expression function;
  int target_size = 0;
};

using LossPlan = std::variant<ElementwiseLossPlan, CrossEntropyPlan, SampleLossPlan>;

}  // namespace kinglet::detail
