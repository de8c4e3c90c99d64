#pragma once

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <kinglet/kinglet.hpp>
#include <vector>

namespace kinglet::test {

inline constexpr int skipped = 77;

inline void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "Failed: %s\n", what);
  std::_Exit(1);
}

inline std::vector<float> wave(std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = std::sin(static_cast<float>(i));
  return values;
}

// Enough work that it is shared among threads.
struct Threaded {
  explicit Threaded(int threads) : options{.threads = threads} {}

  float step() { return trainer.step(x, y); }
  [[nodiscard]] std::vector<float> predict() const { return model.predict(x, options); }

  using Net = Chain<Input<64>, Dense<128, Relu>, Dense<2>>;
  ExecutionOptions options;
  std::vector<float> x = wave(64 * 512);
  std::vector<float> y = wave(2 * 512);
  Model<Net> model;
  Trainer<Net, MeanSquaredError> trainer{model, MeanSquaredError{}, options};
};

}  // namespace kinglet::test
