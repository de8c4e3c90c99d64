#pragma once

#include <cmath>
#include <cstdint>

#include "src/schedule/kernel_list.hpp"
#include "src/update_rule.hpp"

namespace kinglet::detail {

// The kernel's factors for update `number`, counted from 1.
template <class T>
AdamStep<T> adam_step(const UpdateRule& rule, std::uint64_t number) {
  const auto correction = [&](double beta) {
    return 1 - std::pow(beta, static_cast<double>(number));
  };
  return {.step_size = static_cast<T>(rule.learning_rate / correction(rule.beta1)),
          .beta1_complement = static_cast<T>(1 - rule.beta1),
          .beta2 = static_cast<T>(rule.beta2),
          .beta2_complement = static_cast<T>(1 - rule.beta2),
          .root_correction = static_cast<T>(1 / std::sqrt(correction(rule.beta2))),
          .epsilon = static_cast<T>(rule.epsilon),
          .weight_decay = static_cast<T>(rule.weight_decay)};
}

}  // namespace kinglet::detail
