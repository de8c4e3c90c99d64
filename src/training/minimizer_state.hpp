#pragma once

#include <kinglet/minimizer.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "src/training/lbfgs.hpp"
#include "src/training/optimizer_settings.hpp"
#include "src/training/sum_of_terms.hpp"

namespace kinglet::detail {

struct CheckedMinimizer {
  CheckedOptimizer optimizer = {};
  std::size_t history = 0;  // 0 unless it is Lbfgs
};

template <class T>
CheckedMinimizer checked_minimizer(std::string_view call, const MinimizerSettings& settings);

template <class T>
struct MinimizerState {
  std::vector<std::shared_ptr<ModelState<T>>> owned;
  std::vector<ModelState<T>*> trained;  // the same
  std::size_t parameter_count = 0;

  // With the trained values, the optimizer's settings and the noise, these steer all further steps.
  std::vector<OptimizerState<T>> optimizers;  // one for each that is trained
  LbfgsState<T> lbfgs;

  Ranks ranks;
  SumOfTerms<T> sum;
  std::vector<UpdatedModel<T>> updated;  // kept, so that a step does not allocate

  [[nodiscard]] std::uint64_t steps() const { return optimizers.front().steps; }
};

// Throws for a step whose loss or squared norm is not finite, and names the cause.
template <class T>
[[noreturn]] void refuse_step(std::string_view call, MinimizerState<T>& minimizer,
                              const Step& step);

}  // namespace kinglet::detail
