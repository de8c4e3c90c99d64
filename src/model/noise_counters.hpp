#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace kinglet::detail {

// How far the noise of one objective has come.
struct NoiseCounter {
  std::uint64_t identity = 0;  // the objective's structure, and its seed if it was given one
  std::uint64_t seed = 0;
  std::uint64_t uses = 0;
};

// Those of the objectives that call one model. A Minimizer's checkpoint reaches them through the
// models that it trains, since it may be loaded before it has seen a term.
class NoiseCounters {
 public:
  // It takes over what `restore` has left for an objective like its own.
  void enrol(const std::shared_ptr<NoiseCounter>& counter);
  // With those that still wait for their objective.
  [[nodiscard]] std::vector<NoiseCounter> current();
  // Objectives of one identity are paired in the order in which they were made.
  void restore(std::vector<NoiseCounter> saved);

  int rank = 0;  // of this process, once a Minimizer of the model is distributed

 private:
  void hand_over(NoiseCounter& counter);

  std::mutex mutex_;  // threads may make objectives of one const Model
  std::vector<std::weak_ptr<NoiseCounter>> enrolled_;
  std::vector<NoiseCounter> unclaimed_;
};

}  // namespace kinglet::detail
