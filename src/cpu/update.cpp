#include "src/cpu/update.hpp"

#include <algorithm>
#include <numeric>

#include "src/adam_step.hpp"
#include "src/cpu/kernel_table.hpp"
#include "src/cpu/parallel.hpp"

namespace kinglet::detail {
namespace {

// Ranges are fixed, so that the norm does not depend on the threads, and short enough for L1.
constexpr std::size_t range_size = 2048;
// Fewer would take less time than handing them to another thread.
constexpr std::size_t least_ranges_per_task = 8;

}  // namespace

template <class T>
CpuUpdate<T>::CpuUpdate(std::size_t parameter_count, int threads, InstructionSet set)
    : count_(padded_count(parameter_count)),
      threads_(threads),
      set_(set),
      squared_norms_((count_ + range_size - 1) / range_size) {}

template <class T>
template <class Function>
void CpuUpdate<T>::for_each_range(const Function& function) {
  const std::size_t ranges = squared_norms_.size();
  const std::size_t tasks = std::clamp<std::size_t>(ranges / least_ranges_per_task, 1,
                                                    static_cast<std::size_t>(threads_));
  parallel_for(static_cast<int>(tasks), [&](int index) {
    const auto task = static_cast<std::size_t>(index);
    for (std::size_t range = ranges * task / tasks; range < ranges * (task + 1) / tasks; ++range) {
      const std::size_t start = range * range_size;
      function(start, static_cast<int>(std::min(range_size, count_ - start)));
    }
  });
}

template <class T>
double CpuUpdate<T>::sum(std::span<T* const> gradients) {
  const KernelTable<T>& kernels = kernel_table<T>(set_);
  for_each_range([&](std::size_t start, int count) {
    T* const total = gradients.front() + start;
    for (const T* other : gradients.subspan(1)) kernels.add(total, other + start, count);
    squared_norms_[start / range_size] = kernels.squared_norm(total, count);
  });
  return std::accumulate(squared_norms_.begin(), squared_norms_.end(), 0.0);
}

template <class T>
void CpuUpdate<T>::apply(const UpdateRule& rule, const T* gradient, T* parameters,
                         OptimizerState<T>& state) {
  const KernelTable<T>& kernels = kernel_table<T>(set_);
  const AdamStep<T> step = adam_step<T>(rule, state.steps + 1);
  for_each_range([&](std::size_t start, int count) {
    kernels.adam(step, gradient + start, parameters + start, state.first_moment.data() + start,
                 state.second_moment.data() + start, count);
  });
  ++state.steps;
}

template class CpuUpdate<float>;
template class CpuUpdate<double>;

}  // namespace kinglet::detail
