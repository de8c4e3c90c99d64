#include "src/training/settings.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <variant>

#include "src/cpu/flush_subnormals.hpp"
#include "src/fail.hpp"

namespace kinglet::detail {
namespace {

// Every comparison here is written so that NaN fails it.
template <class T>
class SettingChecker {
 public:
  SettingChecker(std::string_view call, std::string_view optimizer)
      : call_(call), optimizer_(optimizer) {}

  // The update may multiply the value by as much as 1 / headroom.
  void magnitude(std::string_view name, double value, double headroom = 1) const {
    if (!(value >= 0 && value <= std::numeric_limits<double>::max())) {
      refuse(name, value, "must be finite and not negative");
    }
    if (value > std::numeric_limits<T>::max() * headroom) unfit(name, value, "large");
  }

  // Zero would divide a parameter that has had no gradient by zero.
  void divisor(std::string_view name, double value) const {
    if (!(value > 0)) refuse(name, value, "must be greater than 0");
    magnitude(name, value);
    if (value < std::numeric_limits<T>::min()) unfit(name, value, "small");
  }

  void decay_rate(std::string_view name, double value) const {
    if (!(value >= 0 && value < 1)) refuse(name, value, "must be at least 0 and less than 1");
    if (static_cast<T>(value) == 1) unfit(name, value, "close to 1");
  }

 private:
  [[noreturn]] void refuse(std::string_view name, double value, std::string_view rule) const {
    fail("{}: {}'s {} is {}, but {}", call_, optimizer_, name, value, rule);
  }
  [[noreturn]] void unfit(std::string_view name, double value, std::string_view how) const {
    fail("{}: {}'s {} is {}, which is too {} for {}", call_, optimizer_, name, value, how,
         precision_name<T>);
  }

  std::string_view call_;
  std::string_view optimizer_;
};

template <class T>
UpdateRule rule_of(std::string_view call, const Adam& adam) {
  const SettingChecker<T> check(call, "Adam");
  check.decay_rate("beta1", adam.beta1);
  check.decay_rate("beta2", adam.beta2);
  check.magnitude("learning_rate", adam.learning_rate, 1 - adam.beta1);
  check.divisor("epsilon", adam.epsilon);
  check.magnitude("weight_decay", adam.weight_decay);
  return {.learning_rate = adam.learning_rate,
          .beta1 = adam.beta1,
          .beta2 = adam.beta2,
          .epsilon = adam.epsilon,
          .weight_decay = adam.weight_decay};
}

}  // namespace

void refuse_seed(std::int64_t negative) { fail("Seed: {} is negative", negative); }

std::size_t checked_count(std::string_view call, std::string_view name, Count count) {
  const std::int64_t value = count;
  if (value < 0) fail("{}: {} is {}, but must not be negative", call, name, value);
  return static_cast<std::size_t>(value);
}

ExecutorOptions checked_options(std::string_view call, ExecutionOptions options) {
  constexpr std::size_t most_threads = 1024;
  const std::size_t threads = checked_count(call, "threads", options.threads);
  return {.threads = static_cast<int>(std::min(threads, most_threads)), .device = options.device};
}

template <class T>
UpdateRule checked_rule(std::string_view call, const OptimizerSettings& optimizer) {
  const FlushSubnormals standard_mode;  // the caller may trap on comparisons with NaN
  return std::visit([&](const auto& settings) { return rule_of<T>(call, settings); }, optimizer);
}

template UpdateRule checked_rule<float>(std::string_view, const OptimizerSettings&);
template UpdateRule checked_rule<double>(std::string_view, const OptimizerSettings&);

}  // namespace kinglet::detail
