#pragma once

#include <optional>
#include <span>
#include <string>

#include "src/training/trainer_state.hpp"

// The slow path after a refused update. Each answer ends the sentence "step 7 was not made,
// because".
namespace kinglet::detail {

struct Cause {
  std::string text;
  bool is_a_sample = false;
};

// `batch` is this rank's share of the step's samples.
template <class T>
Cause diagnose_step(TrainerState<T>& trainer, Batch<T> batch, const Step& step);

// Names the first value of `batch` that is not finite and makes its sample's loss so.
template <class T>
std::optional<std::string> find_bad_value(TrainerState<T>& trainer, const Batch<T>& batch);

// For a gradient whose squared norm, with the rule's penalties, is not finite.
template <class T>
std::string diagnose_gradient(ModelState<T>& model, std::span<const ParameterRange> ranges,
                              const UpdateRule& rule, std::span<const T> gradient);

}  // namespace kinglet::detail
