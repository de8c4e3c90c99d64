#pragma once

#include <cstddef>
#include <kinglet/detail/float_mode.hpp>
#include <memory>
#include <span>

#include "src/base/aligned_buffer.hpp"
#include "src/prediction/sample_program.hpp"
#include "src/prediction/tiles.hpp"

namespace kinglet::detail {

// A network's weights and all the memory that predicting takes. Only constructing and copying
// allocate. Copies share what never changes.
template <class T>
class Inference {
 public:
  Inference(const Plan& plan, const T* stored, InstructionSet set);

  [[nodiscard]] const Plan& plan() const { return code_->plan; }
  // For a caller that has to gather a sample.
  [[nodiscard]] std::span<T> spare_sample() { return spare_sample_; }

  // Takes Plan::stored_count() values.
  void set_weights(const T* stored);

  void run_one(const T* x, T* y) {
    const KernelMode mode;
    T* const memory = memory_.data();
    for (const SampleStep<T>& step : code_->program.steps) {
      step.run(step, step.source == SampleStep<T>::callers ? x : memory + step.source,
               step.target == SampleStep<T>::callers ? y : memory + step.target, memory);
    }
  }
  void run(const T* x, T* y, std::size_t samples);

 private:
  struct Code {
    Plan plan;
    SampleProgram<T> program;
  };

  std::shared_ptr<const Code> code_;
  AlignedBuffer<T> memory_;
  AlignedBuffer<T> spare_sample_;
  Tiles<T> tiles_;
};

}  // namespace kinglet::detail
