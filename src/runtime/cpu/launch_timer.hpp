#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/runtime/cpu/tile_runner.hpp"
#include "src/runtime/cpu/update.hpp"

namespace kinglet::detail {

enum class StepStage {
  layout,
  forward,
  loss,
  input_gradient,
  parameter_gradient,
  gradient_sum,  // of two buffers; a step on one thread has none
  gradient_norm,
  update,
};

struct StepPart {
  StepStage stage = StepStage::layout;
  int layer = 0;     // its place in Plan::layers, counted from 1; or 0
  std::string name;  // of the kernel and its Epilogue, as in "Product+Rectify"
  double flops = 0;  // for each sample, of Dense and Conv only
};

// Takes a training step apart, on the calling thread. It works on a copy of the parameters, and on
// optimizer state of its own. The batch's data must outlive it.
template <class T>
class LaunchTimer {
 public:
  struct Options {
    UpdateRule rule = {.learning_rate = 1e-4, .beta1 = 0.9, .beta2 = 0.999, .epsilon = 1e-8};
    bool input_gradient = false;  // of the first layer, which training does not need
    bool direct_convolution = false;
    bool keeps_set = true;  // even for a batch that a narrower one would take
  };

  LaunchTimer(const Plan& plan, const LossPlan& loss, InstructionSet set, const T* parameters,
              const Batch<T>& batch, const Options& options);

  [[nodiscard]] InstructionSet set() const { return runner_.set(); }
  // In the order in which they run.
  [[nodiscard]] std::span<const StepPart> parts() const { return parts_; }

  // Makes one step from the original parameters, and returns the seconds of each part, without
  // those of reading the clock. Each part finds the caches as it would in a real step.
  std::vector<double> time_step();

  // Runs one part again and again, on the batch's first tile, of alone_samples() samples.
  void run_alone(std::size_t part, std::size_t repeats);
  [[nodiscard]] std::size_t alone_samples() const;

 private:
  Tile<T> load_tile(std::size_t index);
  void run_part(std::size_t part, const Tile<T>& tile);

  TileRunner<T> runner_;
  Batch<T> batch_;
  UpdateRule rule_;
  AlignedBuffer<T> original_;
  AlignedBuffer<T> parameters_;
  AlignedBuffer<T> packed_;
  const T* weights_ = nullptr;  // what tiles take for their parameters
  AlignedBuffer<T> gradient_;
  AlignedBuffer<T> other_gradient_;
  OptimizerState<T> state_;
  CpuUpdate<T> update_;
  Workspace<T> workspace_;
  std::vector<StepPart> parts_;
  std::vector<const Launch*> launches_;  // for each part; null if it is no launch
  Tile<T> first_tile_;
  double clock_seconds_;
};

}  // namespace kinglet::detail
