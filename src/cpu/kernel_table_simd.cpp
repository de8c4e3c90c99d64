#include <cstring>
#include <limits>
#include <type_traits>

#include "src/cpu/kernel_table.hpp"
#include "src/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/cpu/kernel_table_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinglet::detail::HWY_NAMESPACE {
namespace {

#include "kernels/lanes/highway.h"

#include "kernels/all.h"

template <class L, class Kernel, class Finish>
void run_items(const KernelCall& call, const Tile<typename L::Real>& tile) {
  Kernel kernel;
  std::memcpy(&kernel, call.arguments.data(), sizeof(kernel));
  const Item grid = call.grid;
  const int panels = Kernel::per_panel != 0 ? panels_in<L>(tile) : 1;
  int panels_each = 1;
  if constexpr (requires { kernel.panels_each; }) panels_each = kernel.panels_each;
  for (int index = 0; index < panels; index += panels_each) {
    const auto panel = at_panel<L>(tile, index);
    for (int z = 0; z < grid.z; ++z) {
      for (int y = 0; y < grid.y; ++y) {
        for (int x = 0; x < grid.x; ++x) Kernel::template run<L, Finish>(kernel, panel, {x, y, z});
      }
    }
  }
}

template <class L, class Kernel>
auto runners_of()
    -> std::array<typename KernelTable<typename L::Real>::Runner, finish_names.size()> {
  if constexpr (Kernel::finishes != 0) {
#define KINGLET_RUNNER(Finish) &run_items<L, Kernel, Finish>,
    return {KINGLET_FINISHES(KINGLET_RUNNER)};
#undef KINGLET_RUNNER
  } else {
    return {&run_items<L, Kernel, Plain>};
  }
}

// `rows` is the first of consecutive rows, or a list of them.
template <class L, class Rows>
void panel_in(Rows rows, int size, typename L::Real* features) {
  for (int lane = 0; lane < panel_width<L>(); lane += L::lanes) {
    // A copy, which the stores cannot alias, stays in registers.
    const typename L::Real* vector_rows[L::lanes];
    KINGLET_UNROLL
    for (int slot = 0; slot < L::lanes; ++slot) {
      if constexpr (std::is_same_v<Rows, const typename L::Real*>) {
        vector_rows[slot] = rows + ptrdiff_t{lane + slot} * size;
      } else {
        vector_rows[slot] = rows[lane + slot];
      }
    }
    transpose_in<L>(vector_rows, 0, size, features + lane);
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
  table.transpose_in = &panel_in<L, const T*>;
  table.gather_in = &panel_in<L, const T* const*>;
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
