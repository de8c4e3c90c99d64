#include "src/prediction/streamer.hpp"

#include <algorithm>
#include <kinglet/detail/float_mode.hpp>
#include <utility>

#include "src/base/fail.hpp"

namespace kinglet::detail {

template <class T>
Streamer<T>::Streamer(const Plan& plan, const T* stored, InstructionSet set,
                      std::int64_t most_bytes)
    : code_(std::make_shared<const Code>(Code{plan, make_stream_program<T>(plan, set)})) {
  const SampleProgram<T>& program = code_->program;
  const std::size_t bytes = (program.state_size + program.values_size) * sizeof(T);
  if (std::cmp_greater(bytes, most_bytes)) {
    fail("its network needs {} bytes as a stream, more than the {} of FileLimits::workspace_bytes",
         bytes, most_bytes);
  }
  memory_.resize(program.memory_size);
  state_.resize(program.state_size);
  set_weights(stored);
}

template <class T>
void Streamer<T>::set_weights(const T* stored) {
  std::copy_n(stored, plan().stored_count(), memory_.data());
  code_->program.weights.write(memory_.data());
}

template <class T>
void Streamer<T>::run(const T* x, T* y, std::size_t frames) {
  const KernelMode mode;
  const SampleProgram<T>& program = code_->program;
  T* const memory = memory_.data();
  while (frames > 0) {
    const int count = static_cast<int>(std::min<std::size_t>(frames, sample::block_frames));
    const auto block = sample::Frames<T>::of(state_.data(), count, program.lanes);
    for (const SampleStep<T>& step : program.steps) {
      step.run_frames(step, step.source == SampleStep<T>::callers ? x : memory + step.source,
                      step.target == SampleStep<T>::callers ? y : memory + step.target, memory,
                      block);
    }
    x += std::ptrdiff_t{count} * plan().input_shape[0];
    y += std::ptrdiff_t{count} * plan().output_shape[0];
    frames -= static_cast<std::size_t>(count);
  }
}

template class Streamer<float>;
template class Streamer<double>;

}  // namespace kinglet::detail
