#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "src/base/aligned_buffer.hpp"
#include "src/prediction/sample_program.hpp"

namespace kinglet::detail {

// A network's weights, its state as a stream, and all the memory that running it takes. Only
// constructing and copying allocate. Copies share what never changes.
template <class T>
class Streamer {
 public:
  std::optional<double> sample_rate;

  // Throws if the network cannot stream, or would need more than `most_bytes` beside its weights.
  Streamer(const Plan& plan, const T* stored, InstructionSet set,
           std::int64_t most_bytes = std::numeric_limits<std::int64_t>::max());

  [[nodiscard]] const Plan& plan() const { return code_->plan; }
  [[nodiscard]] std::span<T> state() { return state_; }

  // Takes Plan::stored_count() values.
  void set_weights(const T* stored);

  void reset() { std::ranges::fill(state_, T{0}); }
  void run(const T* x, T* y, std::size_t frames);

 private:
  struct Code {
    Plan plan;
    SampleProgram<T> program;
  };

  std::shared_ptr<const Code> code_;
  AlignedBuffer<T> memory_;
  AlignedBuffer<T> state_;
};

}  // namespace kinglet::detail
