#include <limits>
#include <type_traits>
#include <utility>
#include <variant>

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
#include "kernels/lanes/highway_sample.h"
#include "kernels/math/all.h"
#include "kernels/sample/all.h"
// clang-format on

// Steps are copied, since a vector store may alias anything and would have their fields read anew.
template <class T>
struct Runners {
  using L = HighwaySampleLanes<T>;
  using Step = SampleStep<T>;

  // Only the widest block can be needed more than once.
  template <int Vectors, int Chains>
  static void run_packed(const Step& step, const T* x, T* y, T* memory) {
    const sample::DenseStep dense = step.template get<sample::call::Dense>().step;
    if constexpr (Vectors == 8) return dense_packed<L, Vectors>(dense, memory + step.weights, x, y);
    dense_block<L, Vectors, Chains>(dense.inputs, dense.fused, memory + step.weights, x, y);
  }

  template <int Outputs>
  static void run_head(const Step& step, const T* x, T* y, T* memory) {
    dense_head<L, Outputs>(step.template get<sample::call::Dense>().step, memory + step.weights, x,
                           y);
  }

  template <int Rows>
  static void run_rows(const Step& step, const T* x, T* y, T* memory) {
    dense_by_rows<L, Rows>(step.template get<sample::call::Dense>().step, memory + step.weights, x,
                           y);
  }

  static void run_staging(const Step& step, const T* x, T* y, T* /*memory*/) {
    const sample::ConvStep conv = step.conv;
    stage_input<L>(conv, x, y);
  }

  template <int Index>
  static void run_conv(const Step& step, const T* x, T* y, T* memory) {
    constexpr sample::ConvBlock block = sample::conv_blocks[Index];
    const sample::ConvStep conv = step.conv;
    const int* const terms = step.terms.data();
    if constexpr (block.is_depthwise) {
      conv_depthwise<L, block.rows>(conv, terms, memory + step.weights, x, y,
                                    memory + step.scratch);
    } else if constexpr (block.is_packed) {
      conv_packed<L, block.rows, block.vectors>(conv, terms, memory + step.weights, x, y,
                                                memory + step.scratch);
    } else if constexpr (block.fits(L::lanes)) {
      conv_by_positions<L, block.rows, block.vectors>(conv, terms, memory + step.weights, x, y,
                                                      memory + step.scratch);
    }
  }

  template <int Index>
  static void run_transpose(const Step& step, const T* x, T* y, T* memory) {
    constexpr sample::ConvBlock block = sample::conv_blocks[Index];
    const sample::ConvStep conv = step.conv;
    conv_transpose<L, block.rows, block.vectors>(conv, step.terms.data(), memory + step.weights, x,
                                                 y, memory + step.scratch);
  }

  template <class Call>
  static void run_plain(const Step& step, const T* x, T* y, T* memory) {
    const Call call = step.template get<Call>();
    const T* const second =
        std::is_same_v<Call, sample::call::Add> ? memory + step.sources[1] : nullptr;
    run_call<L>(call, Operands<T>{memory + step.weights, x, second, y, memory + step.scratch});
  }

  // A Predictor has folded every BatchNorm away.
  template <class Call>
  static constexpr typename Step::Runner plain_runner() {
    if constexpr (!std::is_same_v<Call, op::BatchNorm> &&
                  requires(Call call, Operands<T> on) { run_call<L>(call, on); }) {
      return &run_plain<Call>;
    } else {
      return nullptr;
    }
  }

  template <int... Block, class... Calls>
  static SampleKernels<T> table(std::integer_sequence<int, Block...> /*conv_blocks*/,
                                std::type_identity<std::variant<Calls...>> /*calls*/) {
    return {.lanes = L::lanes,
            .calls = {plain_runner<Calls>()...},
            .dense_packed = {&run_packed<1, 4>, &run_packed<2, 4>, &run_packed<4, 2>,
                             &run_packed<8, 1>},
            .dense_of_few_inputs = {&run_packed<1, 1>, &run_packed<2, 1>, &run_packed<4, 1>,
                                    &run_packed<8, 1>},
            .dense_head = {&run_head<1>, &run_head<2>, &run_head<3>, &run_head<4>},
            .dense_by_one_row = &run_rows<1>,
            .dense_by_four_rows = &run_rows<4>,
            .stage_input = &run_staging,
            .conv = {&run_conv<Block>...},
            .narrow_transpose = &run_transpose<sample::narrow_transpose_block>,
            .wide_transpose = &run_transpose<sample::wide_transpose_block>};
  }
};

template <class T>
SampleKernels<T> make_kernels() {
  return Runners<T>::table(std::make_integer_sequence<int, sample::conv_block_count>(),
                           std::type_identity<sample::Call>());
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
