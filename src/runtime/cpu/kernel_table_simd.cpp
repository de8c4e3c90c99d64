#include <cstring>
#include <limits>
#include <type_traits>

#include "src/runtime/cpu/kernel_table.hpp"
#include "src/runtime/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/runtime/cpu/kernel_table_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinglet::detail::HWY_NAMESPACE {
namespace {

#include "kernels/lanes/highway.h"

#include "kernels/tile/all.h"

template <class L, class Kernel, class Epilogue>
void run_items(const KernelCall& call, const Tile<typename L::Real>& whole,
               const ItemRange& items) {
  Kernel kernel;
  std::memcpy(&kernel, call.arguments.data(), sizeof(kernel));
  // Copies, which no store can alias.
  const auto tile = whole;
  const auto [first, end] = items;
  const int panels = Kernel::per_panel != 0 ? panels_in<L>(tile) : 1;
  int panels_each = 1;
  if constexpr (requires { kernel.panels_each; }) panels_each = kernel.panels_each;
  for (int index = 0; index < panels; index += panels_each) {
    const auto panel = at_panel<L>(tile, index);
    for (int z = first.z; z < end.z; ++z) {
      for (int y = first.y; y < end.y; ++y) {
        for (int x = first.x; x < end.x; ++x)
          Kernel::template run<L, Epilogue>(kernel, panel, {x, y, z});
      }
    }
  }
}

template <class L, class Kernel>
auto runners_of()
    -> std::array<typename KernelTable<typename L::Real>::Runner, epilogue_names.size()> {
  if constexpr (Kernel::has_epilogue != 0) {
#define KINGLET_RUNNER(Epilogue) &run_items<L, Kernel, Epilogue>,
    return {KINGLET_EPILOGUES(KINGLET_RUNNER)};
#undef KINGLET_RUNNER
  } else {
    return {&run_items<L, Kernel, Plain>};
  }
}

// Spare lanes repeat the last sample, so they hold nothing worse than the batch does, and the zero
// gradient that they are given stays zero.
template <class L, class T = typename L::Real>
void load_tile(const Tile<T>& tile, Features features, const T* rows, const size_t* order) {
  const int samples = tile.settings.samples;
  const int size = features.size;
  const int panel_values = tile.panel_values;
  T* panel = feature_at<L>(tile, features.first);
  // These rows have enough after them to be read in whole blocks of four.
  const int followed = order == nullptr ? samples - ((-size & 3) + size - 1) / size : 0;
  for (int start = 0; start < samples; start += panel_width<L>(), panel += panel_values) {
    for (int lane = 0; lane < panel_width<L>(); lane += L::lanes) {
      const int first = start + lane;
      const T* vector_rows[L::lanes];
      if (first + L::lanes <= followed) {
        const T* row = rows + ptrdiff_t{first} * size;
        KINGLET_UNROLL
        for (int slot = 0; slot < L::lanes; ++slot, row += size) vector_rows[slot] = row;
        transpose_in_reading_on<L>(vector_rows, size, panel + lane);
        continue;
      }
      KINGLET_UNROLL
      for (int slot = 0; slot < L::lanes; ++slot) {
        const auto sample = static_cast<size_t>(smaller(first + slot, samples - 1));
        vector_rows[slot] =
            rows + (order != nullptr ? order[sample] : sample) * static_cast<size_t>(size);
      }
      if (first + 1 < samples) {
        transpose_in<L>(vector_rows, 0, size, panel + lane);
        continue;
      }
      for (int column = 0; column < size; ++column) {
        L::store(panel + lane + column * panel_width<L>(), L::splat(vector_rows[0][column]));
      }
    }
  }
}

template <class L>
void panel_out(const typename L::Real* features, int size, typename L::Real* rows, int samples,
               bool accumulate) {
  for (int lane = 0; lane < smaller(samples, panel_width<L>()); lane += L::lanes) {
    transpose_out<L>(features + lane, 0, size, rows + ptrdiff_t{lane} * size,
                     static_cast<size_t>(size), samples - lane, accumulate);
  }
}

template <class L, class T = typename L::Real>
void penalize(const UpdateFactors<T>& factors, T* gradients, const T* parameters, int count,
              T* sums) {
  penalize_and_measure<L>(factors, gradients, parameters, count, sums);
}

template <class L, class T = typename L::Real>
void update(const UpdateFactors<T>& factors, T clip, const T* gradients, T* parameters,
            T* first_moments, T* second_moments, int count) {
  update_parameters<L>(factors, clip, gradients, parameters, first_moments, second_moments, count);
}

template <class T>
KernelTable<T> make_table() {
  using L = HighwayLanes<T>;
  KernelTable<T> table;
  table.machine = {.lanes = L::lanes,
                   .vectors = L::vectors,
                   .product_rows = L::product_rows,
                   .gradient_rows = L::gradient_rows,
                   .mask_bytes = L::mask_bytes,
                   .real_bytes = sizeof(T)};
#define KINGLET_RUNNERS(Kernel) runners_of<L, Kernel>(),
  table.runners = {KINGLET_KERNELS(KINGLET_RUNNERS)};
#undef KINGLET_RUNNERS
  table.load_rows = &load_tile<L>;
  table.transpose_out = &panel_out<L>;
  table.add = &add_array<L>;
  table.penalize = &penalize<L>;
  table.update = &update<L>;
  return table;
}

template <class T>
const KernelTable<T>& table() {
  static const KernelTable<T> table = make_table<T>();
  return table;
}

}  // namespace
}  // namespace kinglet::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinglet::detail {

template <class T>
const KernelTable<T>& kernel_table(InstructionSet set) {
  return KINGLET_FOR_INSTRUCTION_SET(set, table<T>)();
}

template const KernelTable<float>& kernel_table(InstructionSet);
template const KernelTable<double>& kernel_table(InstructionSet);

}  // namespace kinglet::detail
#endif
