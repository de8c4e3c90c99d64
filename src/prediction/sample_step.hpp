#pragma once

#include <array>
#include <cstddef>
#include <kinglet/detail/sample/conv_plan.hpp>
#include <kinglet/detail/sample/steps.hpp>
#include <variant>
#include <vector>

#include "src/graph/plan.hpp"
#include "src/runtime/cpu/instruction_set.hpp"
#include "src/runtime/cpu/program.hpp"

namespace kinglet::detail {

struct ConvCall {
  single::ConvStep step;
  std::vector<int> terms;
};

// One call on one sample. Its places count from the start of the one block of memory that holds
// the weights and the buffers.
template <class T>
struct SampleStep {
  using Runner = void (*)(const SampleStep& step, const T* x, T* y, T* memory);
  static constexpr std::ptrdiff_t callers = -1;  // the caller's x as a source, and y as a target

  Runner run = nullptr;
  std::ptrdiff_t source = 0;
  std::ptrdiff_t target = 0;
  std::ptrdiff_t weights = 0;
  std::ptrdiff_t scratch = 0;
  int size = 0;  // of an element-wise step
  std::variant<std::monostate, single::DenseStep, ConvCall, single::PoolStep, single::Planes,
               single::PermuteStep, SoftmaxOperation, LayerNormOperation, CustomOperation,
               Program<T>>
      arguments = {};

  // The runner knows what it was given.
  template <class Arguments>
  [[nodiscard]] const Arguments& get() const {
    if (!std::holds_alternative<Arguments>(arguments)) __builtin_unreachable();
    return *std::get_if<Arguments>(&arguments);
  }
};

// The kernels of kernels/sample/, as compiled for one instruction set.
template <class T>
struct SampleKernels {
  using Runner = typename SampleStep<T>::Runner;

  int lanes;
  std::array<Runner, 4> dense_packed;  // 1, 2, 4 and 8 vectors wide
  Runner dense_by_one_row;
  Runner dense_by_four_rows;
  Runner stage_input;
  std::array<Runner, single::conv_block_count> conv;
  Runner max_pool;
  Runner avg_pool;
  Runner average_planes;
  Runner permute;
  Runner softmax;
  Runner layer_norm;
  Runner normalize;
  Runner rectify;
  Runner add;
  Runner copy;  // exactly
};

template <class T>
SampleKernels<T> sample_kernels(InstructionSet set);

}  // namespace kinglet::detail
