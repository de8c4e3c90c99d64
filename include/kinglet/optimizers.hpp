#pragma once

#include <kinglet/count.hpp>
#include <variant>

namespace kinglet {

/// What the learning rate is multiplied by, step by step. A part whose count is 0 is left out; the
/// other two start when the warm-up ends.
struct RateSchedule {
  Count warmup_steps = 0;     ///< rises linearly, and reaches 1 at the last of these steps
  Count cosine_steps = 0;     ///< falls along half a cosine over these steps...
  double cosine_floor = 0;    ///< ...to this, and stays there
  Count decay_steps = 0;      ///< each time that this many steps have been made...
  double decay_factor = 0.1;  ///< ...is multiplied by this
};

/// As torch.optim.Adam, defaults included.
struct Adam {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;  ///< this much of each parameter is added to its gradient
  double l1_penalty = 0;    ///< times the sum of the parameters' magnitudes, is added to the loss
  double l2_penalty = 0;    ///< times the sum of their squares, likewise
  double clip_norm = 0;     ///< a longer gradient is scaled to this length; 0 means no limit
  RateSchedule schedule = {};
};

/// As torch.optim.AdamW, defaults included. The last four fields are as in Adam.
struct AdamW {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 1e-2;  ///< each step shrinks the parameters by this times the learning rate
  double l1_penalty = 0;
  double l2_penalty = 0;
  double clip_norm = 0;
  RateSchedule schedule = {};
};

/// As torch.optim.SGD, defaults included. The last four fields are as in Adam.
struct Sgd {
  double learning_rate = 1e-3;
  double momentum = 0;
  double weight_decay = 0;  ///< this much of each parameter is added to its gradient
  bool nesterov = false;
  double l1_penalty = 0;
  double l2_penalty = 0;
  double clip_norm = 0;
  RateSchedule schedule = {};
};

/// Limited-memory BFGS, for a Minimizer. A step is one iteration, with a strong Wolfe line search.
struct Lbfgs {
  Count history = 50;  ///< how many of the last steps estimate the curvature
};

namespace detail {

// The list of optimizers; src/training/optimizer_settings.cpp checks each. These are pointers so
// that `fit` sees what its callback sets.
using OptimizerSettings = std::variant<const Adam*, const AdamW*, const Sgd*>;

template <class Type>
concept BuiltInOptimizer = requires(const Type* optimizer) { OptimizerSettings(optimizer); };

}  // namespace detail
}  // namespace kinglet
