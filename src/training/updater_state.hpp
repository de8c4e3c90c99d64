#pragma once

#include <memory>
#include <utility>

#include "src/model/model_state.hpp"
#include "src/runtime/cpu/parallel.hpp"
#include "src/runtime/cpu/update.hpp"

namespace kinglet::detail {

template <class T>
struct UpdaterState {
  explicit UpdaterState(std::shared_ptr<ModelState<T>> shared)
      : model(std::move(shared)),
        update({resolve_threads(0), chosen_instruction_set()}),
        optimizer(model->plan.parameter_count),
        gradient(model->plan.parameter_count) {}

  std::shared_ptr<ModelState<T>> model;
  CpuUpdate<T> update;
  OptimizerState<T> optimizer;
  AlignedBuffer<T> gradient;
};

}  // namespace kinglet::detail
