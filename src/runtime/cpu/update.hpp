#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/runtime/cpu/team.hpp"
#include "src/runtime/cpu/work_cut.hpp"
#include "src/runtime/update_rule.hpp"
#include "src/schedule/kernel_list.hpp"

namespace kinglet::detail {

// Of the parameters that are not frozen.
struct GradientSize {
  double squared_norm = 0;
  double penalty = 0;
};

// The parameters of one model, and the buffers whose sum is their gradient.
template <class T>
struct UpdatedModel {
  std::span<T* const> gradients;
  T* parameters;
  OptimizerState<T>* state;
};

// The passes over the parameters that end a step.
template <class T>
class CpuUpdate {
 public:
  explicit CpuUpdate(const CpuOptions& options)
      : team_(options.threads), cut_(options), set_(options.set) {}

  // Completes a step that has its loss, by `prepare` and then `apply`. Returns false, with nothing
  // updated, if the loss or the whole gradient's squared norm is not finite.
  bool finish(Step& step, std::span<const UpdatedModel<T>> models);
  bool finish(Step& step, const UpdatedModel<T>& model) {
    return finish(step, std::span(&model, 1));
  }

  // Adds the other buffers to the first, in order.
  void sum(std::span<T* const> gradients, std::size_t count);

  // The same, and adds the rule's penalties, but leaves frozen ranges alone.
  GradientSize prepare(const UpdateRule& rule, std::span<T* const> gradients, const T* parameters,
                       const OptimizerState<T>& state);

  // Makes one update and counts it in `state`.
  void apply(const UpdateRule& rule, GradientSize size, const T* gradient, T* parameters,
             OptimizerState<T>& state);

 private:
  template <class Function>
  void for_each_chunk(double work_per_value, const Function& function);

  Team team_;
  WorkCut cut_;
  InstructionSet set_;
  std::vector<ParameterChunk> chunks_;
  std::vector<T> sums_;                    // two for each chunk
  std::vector<UpdateFactors<T>> factors_;  // for each range
};

}  // namespace kinglet::detail
