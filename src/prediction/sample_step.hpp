#pragma once

#include <array>
#include <cstddef>
#include <kinglet/detail/sample/steps.hpp>
#include <optional>
#include <variant>
#include <vector>

#include "src/runtime/cpu/instruction_set.hpp"
#include "src/runtime/cpu/program.hpp"

namespace kinglet::detail {

// A step of the lowering, bound to its kernel. Its places count from the start of the one block of
// memory that holds the weights and the buffers.
template <class T>
struct SampleStep {
  using Runner = void (*)(const SampleStep& step, const T* x, T* y, T* memory);
  using FrameRunner = void (*)(const SampleStep& step, const T* x, T* y, T* memory,
                               sample::Frames<T> frames);
  static constexpr std::ptrdiff_t callers = -1;  // the caller's x as a source, and y as a target

  Runner run = nullptr;
  std::ptrdiff_t source = 0;
  std::ptrdiff_t target = 0;
  std::ptrdiff_t weights = 0;  // what the kernel's offsets among stored values count from
  std::ptrdiff_t scratch = 0;
  sample::Call call = {};
  std::vector<std::ptrdiff_t> sources = {};  // all of them

  // What only some calls have.
  sample::ConvStep conv = {};
  std::vector<int> terms = {};
  std::optional<Program<T>> function = {};

  FrameRunner run_frames = nullptr;  // in a stream, in place of `run`

  // The runner knows what it was given.
  template <class Call>
  [[nodiscard]] const Call& get() const {
    if (!std::holds_alternative<Call>(call)) __builtin_unreachable();
    return *std::get_if<Call>(&call);
  }
};

// The kernels of kernels/sample/, as compiled for one instruction set.
template <class T>
struct SampleKernels {
  using Runner = typename SampleStep<T>::Runner;

  int lanes;
  std::array<Runner, std::variant_size_v<sample::Call>> calls;  // null for those not in calls.h
  std::array<Runner, 4> dense_packed;                           // 1, 2, 4 and 8 vectors wide
  std::array<Runner, 4> dense_of_few_inputs;                    // the same, with less to set up
  std::array<Runner, 4> dense_head;                             // for 1 to 4 outputs
  Runner dense_by_one_row;
  Runner dense_by_four_rows;
  Runner stage_input;
  std::array<Runner, sample::conv_block_count> conv;
  Runner narrow_transpose;
  Runner wide_transpose;
};

template <class T>
SampleKernels<T> sample_kernels(InstructionSet set);

// Those that go through time.
template <class T>
struct FrameKernels {
  int lanes;
  std::array<typename SampleStep<T>::FrameRunner, std::variant_size_v<sample::Call>> calls;
  typename SampleStep<T>::Runner scan_window;
};

template <class T>
FrameKernels<T> frame_kernels(InstructionSet set);

}  // namespace kinglet::detail
