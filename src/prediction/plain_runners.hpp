#pragma once

#include <algorithm>
#include <cstddef>
#include <new>

#include "src/prediction/sample_step.hpp"

// The runners that are the same for every instruction set: of a Map's program, and of a user's
// code.
namespace kinglet::detail {

template <class T>
void run_function(const SampleStep<T>& step, const T* x, T* y, T* memory) {
  step.function->run(&x, &y, static_cast<std::size_t>(step.template get<sample::call::Map>().count),
                     memory + step.scratch);
}

// Pointers to any number of operands are put behind the function's own scratch.
template <class T>
void run_function_on_frames(const SampleStep<T>& step, const T* /*x*/, T* y, T* memory,
                            sample::Frames<T> frames) {
  T* const scratch = memory + step.scratch;
  const T** const inputs =
      new (scratch + step.function->scratch_size()) const T*[step.sources.size()];
  std::ranges::transform(step.sources, inputs, [&](std::ptrdiff_t at) { return memory + at; });
  const int count = step.template get<sample::call::Map>().count * frames.pitch;
  step.function->run(inputs, &y, static_cast<std::size_t>(count), scratch);
}

template <class T>
void run_function_of_several(const SampleStep<T>& step, const T* x, T* y, T* memory) {
  run_function_on_frames<T>(step, x, y, memory, {nullptr, 1, 1});
}

template <class T>
void run_host(const SampleStep<T>& step, const T* x, T* y, T* memory) {
  const auto& host = step.template get<op::Host>();
  std::fill_n(y, host.output.size(), T{0});
  host.code.template functions<T>().forward({1,
                                             host.input,
                                             host.output,
                                             {memory + host.parameters, host.parameter_count},
                                             {x, 1},
                                             {y, 1}});
}

}  // namespace kinglet::detail
