#pragma once

#include <array>

#include "src/cpu/instruction_set.hpp"
#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

// The kernels, as compiled for one instruction set.
template <class T>
struct KernelTable {
  // Runs every item of the call's grid, on every panel of the tile.
  using Runner = void (*)(const KernelCall& call, const Tile<T>& tile);

  Machine machine;
  std::array<std::array<Runner, finish_names.size()>, kernel_names.size()> runners{};

  // Fills `size` features of a panel from a panel's width of rows, and the reverse.
  void (*transpose_in)(const T* rows, int size, T* features) = nullptr;
  void (*gather_in)(const T* const* rows, int size, T* features) = nullptr;
  void (*transpose_out)(const T* features, int size, T* rows, int samples,
                        bool accumulate) = nullptr;

  void (*add)(T* to, const T* from, int count) = nullptr;
  // Leaves the squared norm and the penalty in `sums`.
  void (*penalize)(const UpdateFactors<T>& factors, T* gradients, const T* parameters, int count,
                   T* sums) = nullptr;
  void (*update)(const UpdateFactors<T>& factors, T clip, const T* gradients, T* parameters,
                 T* first_moments, T* second_moments, int count) = nullptr;

  void run(const KernelCall& call, const Tile<T>& tile) const {
    runners[static_cast<std::size_t>(call.kernel)][static_cast<std::size_t>(call.finish)](call,
                                                                                          tile);
  }
};

template <class T>
const KernelTable<T>& kernel_table(InstructionSet set);

}  // namespace kinglet::detail
