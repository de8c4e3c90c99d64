#pragma once

#include <array>

#include "src/runtime/cpu/instruction_set.hpp"
#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

// A box in a grid.
struct ItemRange {
  Item first;
  Item end;
};

// The kernels, as compiled for one instruction set.
template <class T>
struct KernelTable {
  // Runs those items of the call's grid on every panel of the tile.
  using Runner = void (*)(const KernelCall& call, const Tile<T>& tile, const ItemRange& items);

  Machine machine;
  std::array<std::array<Runner, epilogue_names.size()>, kernel_names.size()> runners{};

  // Fills those features of the tile from its samples' rows: the first, or those that `order`
  // lists.
  void (*load_rows)(const Tile<T>& tile, Features features, const T* rows,
                    const std::size_t* order) = nullptr;
  // The reverse, for one panel.
  void (*transpose_out)(const T* features, int size, T* rows, int samples,
                        bool accumulate) = nullptr;

  void (*add)(T* to, const T* from, int count) = nullptr;
  // Leaves the squared norm and the penalty in `sums`.
  void (*penalize)(const UpdateFactors<T>& factors, T* gradients, const T* parameters, int count,
                   T* sums) = nullptr;
  void (*update)(const UpdateFactors<T>& factors, T clip, const T* gradients, T* parameters,
                 T* first_moments, T* second_moments, int count) = nullptr;

  void run(const KernelCall& call, const Tile<T>& tile, const ItemRange& items) const {
    runners[static_cast<std::size_t>(call.kernel)][static_cast<std::size_t>(call.epilogue)](
        call, tile, items);
  }
};

template <class T>
const KernelTable<T>& kernel_table(InstructionSet set);

}  // namespace kinglet::detail
