#include "src/runtime/cpu/update.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "src/runtime/cpu/kernel_table.hpp"
#include "src/runtime/update_factors.hpp"

namespace kinglet::detail {
namespace {

// Chunks are fixed, so that the norm does not depend on the threads, and short enough for L1.
constexpr std::size_t chunk_size = 2048;
// For each parameter, counted as in Launch::work.
constexpr double work_per_buffer = 8;
constexpr double update_work = 36;

template <class T>
void add_others(const KernelTable<T>& kernels, std::span<T* const> gradients,
                const ParameterChunk& chunk) {
  for (const T* other : gradients.subspan(1)) {
    kernels.add(gradients.front() + chunk.first, other + chunk.first, chunk.count);
  }
}

}  // namespace

template <class T>
template <class Function>
void CpuUpdate<T>::for_each_chunk(double work_per_value, const Function& function) {
  const std::size_t count = chunks_.size();
  const std::size_t tasks =
      std::min(count, static_cast<std::size_t>(
                          cut_.tasks(work_per_value * static_cast<double>(count * chunk_size))));
  team_.share(static_cast<int>(tasks), [&](int number, int /*member*/) {
    const auto task = static_cast<std::size_t>(number);
    for (std::size_t index = count * task / tasks; index < count * (task + 1) / tasks; ++index) {
      function(chunks_[index], index);
    }
  });
}

template <class T>
bool CpuUpdate<T>::finish(Step& step, std::span<const UpdatedModel<T>> models) {
  step.squared_norm = 0;
  for (const auto& [gradients, parameters, state] : models) {
    const GradientSize size = prepare(step.rule, gradients, parameters, *state);
    step.loss += size.penalty;
    step.squared_norm += size.squared_norm;
  }
  if (!std::isfinite(step.loss) || !std::isfinite(step.squared_norm)) return false;
  for (const auto& [gradients, parameters, state] : models) {
    apply(step.rule, {step.squared_norm}, gradients.front(), parameters, *state);
  }
  return true;
}

template <class T>
void CpuUpdate<T>::sum(std::span<T* const> gradients, std::size_t count) {
  if (gradients.size() == 1) return;
  cut_chunks(std::array{ParameterRange{0, count}}, chunk_size, chunks_);
  for_each_chunk(work_per_buffer * static_cast<double>(gradients.size()),
                 [&](const ParameterChunk& chunk, std::size_t /*index*/) {
                   add_others(kernel_table<T>(set_), gradients, chunk);
                 });
}

template <class T>
GradientSize CpuUpdate<T>::prepare(const UpdateRule& rule, std::span<T* const> gradients,
                                   const T* parameters, const OptimizerState<T>& state) {
  const KernelTable<T>& kernels = kernel_table<T>(set_);
  UpdateFactors<T> penalties{};
  penalties.l1_penalty = static_cast<T>(rule.l1_penalty);
  penalties.l2_penalty = static_cast<T>(rule.l2_penalty);
  cut_chunks(state.ranges, chunk_size, chunks_);
  sums_.resize(2 * chunks_.size());
  for_each_chunk(work_per_buffer * static_cast<double>(gradients.size()),
                 [&](const ParameterChunk& chunk, std::size_t index) {
                   add_others(kernels, gradients, chunk);
                   kernels.penalize(penalties, gradients.front() + chunk.first,
                                    parameters + chunk.first, chunk.count, &sums_[2 * index]);
                 });
  GradientSize size;
  for (std::size_t index = 0; index < sums_.size(); index += 2) {
    size.squared_norm += static_cast<double>(sums_[index]);
    size.penalty += static_cast<double>(sums_[index + 1]);
  }
  return size;
}

template <class T>
void CpuUpdate<T>::apply(const UpdateRule& rule, GradientSize size, const T* gradient,
                         T* parameters, OptimizerState<T>& state) {
  const KernelTable<T>& kernels = kernel_table<T>(set_);
  const auto clip =
      static_cast<T>(kernels::clip_factor(std::sqrt(size.squared_norm), rule.max_norm));
  factors_.clear();
  for (const ParameterRange& range : state.ranges) {
    factors_.push_back(update_factors<T>(rule, state.steps - range.missed_steps + 1));
  }
  cut_chunks(state.ranges, chunk_size, chunks_);
  for_each_chunk(update_work, [&](const ParameterChunk& chunk, std::size_t /*index*/) {
    kernels.update(factors_[static_cast<std::size_t>(chunk.range)], clip, gradient + chunk.first,
                   parameters + chunk.first, state.first_moment.data() + chunk.first,
                   state.second_moment.data() + chunk.first, chunk.count);
  });
  state.count_steps(1);
}

template class CpuUpdate<float>;
template class CpuUpdate<double>;

}  // namespace kinglet::detail
