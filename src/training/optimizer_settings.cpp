#include "src/training/optimizer_settings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <variant>

#include "src/model/layer_parameters.hpp"
#include "src/training/setting_checker.hpp"

namespace kinglet::detail {
namespace {

// Adds the fields that every optimizer has to the rule of its own ones.
template <class T, class Optimizer>
CheckedOptimizer complete(const SettingChecker<T>& check, const Optimizer& settings,
                          UpdateRule rule) {
  check.magnitude("learning_rate", settings.learning_rate, 1 - rule.beta1);
  check.magnitude("weight_decay", settings.weight_decay);
  // Their product is a factor of the update, and finite inputs must give finite weights.
  check.magnitude("learning_rate times weight_decay",
                  settings.learning_rate * settings.weight_decay);
  check.magnitude("l1_penalty", settings.l1_penalty);
  check.magnitude("l2_penalty", settings.l2_penalty);
  rule.learning_rate = settings.learning_rate;
  rule.weight_decay = settings.weight_decay;
  rule.l1_penalty = settings.l1_penalty;
  rule.l2_penalty = settings.l2_penalty;
  if (settings.clip_norm != 0 && settings.clip_norm != rule.max_norm) {
    check.magnitude("clip_norm", settings.clip_norm);
    rule.max_norm = settings.clip_norm;
  }

  const RateSchedule& schedule = settings.schedule;
  check.count("warmup_steps", schedule.warmup_steps);
  check.count("cosine_steps", schedule.cosine_steps);
  check.share("cosine_floor", schedule.cosine_floor);
  check.count("decay_steps", schedule.decay_steps);
  check.share("decay_factor", schedule.decay_factor);
  return {rule, schedule};
}

template <class T, class AdamOrAdamW>
CheckedOptimizer check_settings(std::string_view call, const AdamOrAdamW& adam) {
  constexpr bool decouples_decay = std::is_same_v<AdamOrAdamW, AdamW>;
  const SettingChecker<T> check(call, decouples_decay ? "AdamW" : "Adam");
  check.decay_rate("beta1", adam.beta1);
  check.decay_rate("beta2", adam.beta2);
  check.positive("epsilon", adam.epsilon);  // or a parameter with no gradient yet would get 0 / 0
  return complete(check, adam,
                  {.beta1 = adam.beta1,
                   .beta2 = adam.beta2,
                   .epsilon = adam.epsilon,
                   .decouples_decay = decouples_decay});
}

template <class T>
CheckedOptimizer check_settings(std::string_view call, const Sgd& sgd) {
  const SettingChecker<T> check(call, "Sgd");
  check.decay_rate("momentum", sgd.momentum);
  // A gradient with a finite squared norm may be nearly the root of the largest number.
  check.magnitude("learning_rate", sgd.learning_rate,
                  (1 - sgd.momentum) / (4 * std::sqrt(double{std::numeric_limits<T>::max()})));
  if (sgd.nesterov && sgd.momentum == 0) check.refuse("momentum", 0, "nesterov needs some");
  return complete(check, sgd, {.is_sgd = true, .momentum = sgd.momentum, .nesterov = sgd.nesterov});
}

double rate_factor(const RateSchedule& schedule, std::int64_t steps) {
  const auto ratio = [](std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  if (steps < schedule.warmup_steps) return ratio(steps + 1, schedule.warmup_steps);
  steps -= schedule.warmup_steps;
  double factor = 1;
  if (schedule.cosine_steps > 0) {
    const double angle = std::numbers::pi * std::min(1.0, ratio(steps, schedule.cosine_steps));
    factor = std::lerp(schedule.cosine_floor, 1.0, (1 + std::cos(angle)) / 2);
  }
  if (schedule.decay_steps > 0) {
    const std::int64_t decays = steps / schedule.decay_steps;
    factor *= std::pow(schedule.decay_factor, static_cast<double>(decays));
  }
  return factor;
}

void cut_at(std::vector<ParameterRange>& ranges, std::size_t place) {
  const auto range = std::ranges::find_if(ranges, [&](const ParameterRange& candidate) {
    return candidate.begin < place && place < candidate.end;
  });
  if (range == ranges.end()) return;
  ParameterRange rest = *range;
  rest.begin = range->end = place;
  ranges.insert(range + 1, rest);
}

}  // namespace

UpdateRule CheckedOptimizer::rule_after(std::uint64_t steps) const {
  UpdateRule result = rule;
  result.learning_rate *= rate_factor(schedule, static_cast<std::int64_t>(steps));
  return result;
}

void CheckedOptimizer::add_to(Fingerprint& fingerprint) const {
  fingerprint.add(rule.learning_rate, rule.beta1, rule.beta2, rule.epsilon, rule.weight_decay)
      .add(rule.decouples_decay, rule.momentum, rule.nesterov)
      .add(rule.l1_penalty, rule.l2_penalty, rule.max_norm)
      .add(schedule.warmup_steps, schedule.cosine_steps, schedule.cosine_floor)
      .add(schedule.decay_steps, schedule.decay_factor);
}

template <class T>
CheckedOptimizer checked_optimizer(std::string_view call, OptimizerSettings optimizer) {
  return std::visit([&](const auto* settings) { return check_settings<T>(call, *settings); },
                    optimizer);
}

void freeze_layers(std::string_view call, const Plan& plan, Count first, Count last, bool frozen,
                   std::vector<ParameterRange>& ranges) {
  const std::int64_t from = first;
  const std::int64_t to = last;
  const auto [begin, end] = parameter_bounds(call, plan, from, to);
  if (begin == end) {
    if (from < to) fail("{}: layers {} to {} have no parameters", call, from, to);
    fail("{}: {} (layer {}) has no parameters", call, plan.layers[std::size_t(from - 1)].name,
         from);
  }
  ranges.reserve(ranges.size() + 2);
  cut_at(ranges, begin);
  cut_at(ranges, end);
  for (ParameterRange& range : ranges) {
    if (range.begin >= begin && range.end <= end) range.frozen = frozen;
  }
}

template CheckedOptimizer checked_optimizer<float>(std::string_view, OptimizerSettings);
template CheckedOptimizer checked_optimizer<double>(std::string_view, OptimizerSettings);

}  // namespace kinglet::detail
