#pragma once

#include <cstddef>
#include <cstdint>
#include <kinglet/trainer.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "src/model/model_state.hpp"
#include "src/runtime/cpu/update.hpp"
#include "src/runtime/executor.hpp"
#include "src/runtime/update_rule.hpp"
#include "src/training/optimizer_settings.hpp"
#include "src/training/ranks.hpp"

namespace kinglet::detail {

// An epoch that the stop flag cut short. A `fit` that cuts its data in the same way finishes it.
struct EpochSoFar {
  std::size_t samples = 0;
  std::size_t batch_size = 0;
  bool shuffle = false;
  std::size_t batches = 0;  // done
  double share = 0;         // of the set's weight, in those
  double loss = 0;          // their part of the epoch's mean
  double seconds = 0;
};

// What early stopping remembers.
template <class T>
struct BestEpoch {
  std::size_t number = 0;  // 0 if there is none yet
  double loss = 0;
  std::size_t epochs_since = 0;
  std::vector<T> parameters = {};  // with any running statistics: see Plan::trained_count
  // Between two calls of `fit`, `latest` holds the parameters that training had reached.
  bool is_paused = false;
  std::vector<T> latest = {};
};

// Memory for updates from a gradient that the ranks have summed.
template <class T>
struct SharedUpdate {
  CpuUpdate<T> update;
  AlignedBuffer<T> gradient;
};

// Its functions throw in the name of `call`, and their callers flush subnormals.
template <class T>
struct TrainerState {
  std::shared_ptr<ModelState<T>> model;
  LossPlan loss;
  ExecutorOptions execution;
  std::unique_ptr<Executor<T>> executor;

  // With the model and the optimizer's settings, these plain values steer all further training.
  OptimizerState<T> optimizer;
  std::uint64_t gradient_calls = 0;  // since the last step; each takes the next dropout key
  std::size_t epochs = 0;            // finished so far
  EpochSoFar unfinished = {};
  BestEpoch<T> best = {};

  bool is_fitting = false;
  Ranks ranks = {};
  std::optional<SharedUpdate<T>> shared = {};

  // As Ranks::meet, after which all ranks have the parameters and the seed of rank 0.
  template <class Work>
  Tally meet(std::string_view call, const Work& work) {
    if (ranks.is_alone()) return work();
    const Tally all = ranks.meet(call, [&] { return with_fingerprints(work()); });
    if (all.parameters_differ) take_first_ranks_model();
    return all;
  }

  // Directly after a meeting: gives all ranks the model of rank 0, and all that steers its
  // training.
  void take_first_ranks_state();

  // Under MPI this rank's share may be empty.
  [[nodiscard]] Batch<T> checked(std::string_view call, Samples<T> samples) const;
  [[nodiscard]] Tally tally(const Batch<T>& batch) const;
  [[nodiscard]] Tally tally(const Batch<T>& batch, const CheckedOptimizer& settings) const;

  // In each of the rest, `all` is the tally of the batch over all ranks.

  // The step that comes after `ahead` others.
  [[nodiscard]] Step plan_step(const CheckedOptimizer& settings, std::size_t ahead,
                               const Tally& all) const;
  // As Executor::train, but throws at a step that is not finite. Under MPI it takes one step.
  void train(std::string_view call, const Batch<T>& data, std::size_t batch_size,
             std::span<Step> steps);
  double gradient(std::string_view call, Batch<T> batch, const Tally& all, T* out);
  Evaluation evaluate(std::string_view call, const T* stored, Batch<T> batch, const Tally& all);

 private:
  [[nodiscard]] Tally with_fingerprints(Tally mine) const;
  void take_first_ranks_model();
  void take_first_ranks_statistics(std::string_view call, bool has_samples);
  double summed_gradient(std::string_view call, Batch<T> batch, T* out);
  bool train_together(std::string_view call, Batch<T> batch, Step& step);
};

// That there is a sample, and if `needs_weight`, one that counts.
void check_tally(std::string_view call, const Tally& all, bool needs_weight);

}  // namespace kinglet::detail
