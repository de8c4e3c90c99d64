#pragma once

#include <cstddef>
#include <kinglet/trainer.hpp>
#include <memory>
#include <span>
#include <string_view>

#include "src/executor.hpp"
#include "src/training/model_state.hpp"
#include "src/update_rule.hpp"

namespace kinglet::detail {

template <class T>
struct TrainerState {
  std::shared_ptr<ModelState<T>> model;
  std::unique_ptr<Executor<T>> executor;
  OptimizerState<T> optimizer;
  std::size_t epochs = 0;  // finished so far

  // As Executor::train, but throws, in the name of `call`, at a step that is not finite.
  void train(std::string_view call, const Batch<T>& data, std::size_t batch_size,
             std::span<Step> steps);
};

// Runs the epochs of `fit` on data that is already checked.
template <class T>
History run_epochs(TrainerState<T>& trainer, const Batch<T>& data, const UpdateRule& rule,
                   const FitOptions& options);

}  // namespace kinglet::detail
