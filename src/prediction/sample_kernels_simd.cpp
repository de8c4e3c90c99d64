#include <limits>
#include <utility>

#include "kernels/lanes/host.h"
#include "src/prediction/sample_step.hpp"
#include "src/runtime/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/prediction/sample_kernels_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kinglet::detail::HWY_NAMESPACE {
namespace {

// clang-format off
#include "kernels/lanes/highway.h"
#include "kernels/lanes/highway_single.h"
#include "kernels/math/all.h"
#include "kernels/tile/tile.h"
#include "kernels/tile/panel.h"
#include "kernels/tile/block.h"
#include "kernels/tile/running_sum.h"
#include "kernels/sample/arrays.h"
#include "kernels/sample/conv.h"
#include "kernels/sample/dense.h"
#include "kernels/sample/norms.h"
#include "kernels/sample/pool.h"
// clang-format on

// Steps are copied, since a vector store may alias anything and would have their fields read anew.
template <class T>
struct Runners {
  using L = HighwaySingleLanes<T>;
  using Step = SampleStep<T>;

  template <int Vectors>
  static void run_packed(const Step& step, const T* x, T* y, T* memory) {
    dense_packed<L, Vectors>(step.template get<single::DenseStep>(), memory + step.weights, x, y);
  }

  template <int Rows>
  static void run_rows(const Step& step, const T* x, T* y, T* memory) {
    dense_by_rows<L, Rows>(step.template get<single::DenseStep>(), memory + step.weights, x, y);
  }

  static void run_staging(const Step& step, const T* x, T* y, T* /*memory*/) {
    const single::ConvStep conv = step.template get<ConvCall>().step;
    stage_input<L>(conv, x, y);
  }

  template <int Index>
  static void run_conv(const Step& step, const T* x, T* y, T* memory) {
    constexpr single::ConvBlock block = single::conv_blocks[Index];
    const single::ConvStep conv = step.template get<ConvCall>().step;
    const int* const terms = step.template get<ConvCall>().terms.data();
    if constexpr (block.is_packed) {
      conv_packed<L, block.rows, block.vectors>(conv, terms, memory + step.weights, x, y,
                                                memory + step.scratch);
    } else {
      conv_by_positions<L, block.rows, block.vectors>(conv, terms, memory + step.weights, x, y,
                                                      memory + step.scratch);
    }
  }

  template <bool Averages>
  static void run_pool(const Step& step, const T* x, T* y, T* memory) {
    const single::PoolStep plan = step.template get<single::PoolStep>();
    pool<L, Averages>(plan, x, y, memory + step.scratch);
  }

  static void run_average(const Step& step, const T* x, T* y, T* /*memory*/) {
    average_planes<L>(step.template get<single::Planes>(), x, y);
  }

  static void run_permute(const Step& step, const T* x, T* y, T* /*memory*/) {
    permute<L>(step.template get<single::PermuteStep>(), x, y);
  }

  static void run_softmax(const Step& step, const T* x, T* y, T* /*memory*/) {
    const auto& layer = step.template get<SoftmaxOperation>();
    softmax<L>({layer.classes, layer.positions}, layer.takes_log, x, y);
  }

  static void run_layer_norm(const Step& step, const T* x, T* y, T* memory) {
    const auto& layer = step.template get<LayerNormOperation>();
    layer_norm<L>(layer.size, static_cast<T>(layer.epsilon), memory + step.weights, x, y);
  }

  static void run_normalize(const Step& step, const T* x, T* y, T* memory) {
    normalize<L>(step.template get<single::Planes>(), memory + step.weights, x, y);
  }

  static void run_rectify(const Step& step, const T* /*x*/, T* y, T* /*memory*/) {
    rectify_buffer<L>(y, step.size);
  }

  static void run_add(const Step& step, const T* x, T* y, T* /*memory*/) {
    add_buffer<L>(x, y, step.size);
  }

  static void run_copy(const Step& step, const T* x, T* y, T* /*memory*/) {
    copy_exactly<L>(x, y, step.size);
  }

  template <int... Block>
  static SampleKernels<T> table(std::integer_sequence<int, Block...> /*conv_blocks*/) {
    return {.lanes = L::lanes,
            .dense_packed = {&run_packed<1>, &run_packed<2>, &run_packed<4>, &run_packed<8>},
            .dense_by_one_row = &run_rows<1>,
            .dense_by_four_rows = &run_rows<4>,
            .stage_input = &run_staging,
            .conv = {&run_conv<Block>...},
            .max_pool = &run_pool<false>,
            .avg_pool = &run_pool<true>,
            .average_planes = &run_average,
            .permute = &run_permute,
            .softmax = &run_softmax,
            .layer_norm = &run_layer_norm,
            .normalize = &run_normalize,
            .rectify = &run_rectify,
            .add = &run_add,
            .copy = &run_copy};
  }
};

template <class T>
SampleKernels<T> make_kernels() {
  return Runners<T>::table(std::make_integer_sequence<int, single::conv_block_count>());
}

}  // namespace
}  // namespace kinglet::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kinglet::detail {

template <class T>
SampleKernels<T> sample_kernels(InstructionSet set) {
  return KINGLET_FOR_INSTRUCTION_SET(set, make_kernels<T>)();
}

template SampleKernels<float> sample_kernels(InstructionSet);
template SampleKernels<double> sample_kernels(InstructionSet);

}  // namespace kinglet::detail
#endif
