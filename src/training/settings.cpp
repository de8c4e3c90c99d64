#include "src/training/settings.hpp"

#include <algorithm>
#include <cstdint>
#include <kinglet/losses.hpp>
#include <variant>

#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/training/setting_checker.hpp"

namespace kinglet::detail {

void refuse_seed(std::int64_t negative) { fail("Seed: {} is negative", negative); }

void check_huber(double delta) {
  const FlushSubnormals standard_mode;  // the caller may trap on comparisons with NaN
  SettingChecker<double>("Trainer", "Huber").positive("delta", delta);
}

template <class T>
void check_loss(std::string_view call, const Plan& plan, const LossPlan& loss) {
  const auto* cross_entropy = std::get_if<CrossEntropyPlan>(&loss);
  if (cross_entropy == nullptr) return;
  const SettingChecker<T> check(call, "CrossEntropy");
  check.share("label_smoothing", cross_entropy->label_smoothing);
  const std::vector<double>& weights = cross_entropy->class_weights;
  if (weights.empty()) return;
  if (std::ssize(weights) != plan.output_size) {
    fail("{}: CrossEntropy has {} class_weights, but the network has {} outputs", call,
         weights.size(), plan.output_size);
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    check.magnitude(fmt::format("class_weights[{}]", i), weights[i]);
  }
  check.positive("largest class weight", std::ranges::max(weights));
}

template void check_loss<float>(std::string_view, const Plan&, const LossPlan&);
template void check_loss<double>(std::string_view, const Plan&, const LossPlan&);

}  // namespace kinglet::detail
