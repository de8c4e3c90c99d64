#pragma once

#include <variant>

namespace kinglet {

/// As torch.optim.Adam, defaults included.
struct Adam {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;  ///< this much of each parameter is added to its gradient
};

namespace detail {

// The list of optimizers. src/training/settings.cpp checks each and makes its rule.
using OptimizerSettings = std::variant<Adam>;

template <class Type>
concept BuiltInOptimizer = requires(const Type& optimizer) { OptimizerSettings(optimizer); };

}  // namespace detail
}  // namespace kinglet
