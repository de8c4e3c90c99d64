#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "src/runtime/executor.hpp"
#include "src/runtime/gpu/queue_records.hpp"
#include "src/runtime/tile_settings.hpp"

namespace kinglet::detail {

// The samples of one call, and the batches that it takes from them.
template <class T>
struct Job {
  Batch<T> data;
  std::size_t batch_size = 0;
  std::span<Step> steps;  // one for each batch, or none if there is one batch and no update

  [[nodiscard]] Batch<T> batch(std::size_t index) const {
    Batch<T> result = data.batch(index, batch_size);
    if (!steps.empty()) result.context = steps[index].context;
    return result;
  }
};

// As many of a job's tiles as a GPU is given at once. It may begin and end inside a batch.
template <class T>
struct Round {
  std::size_t first_sample = 0;  // its tiles all lie in this stretch of the job's data
  std::size_t samples = 0;
  std::size_t first_batch = 0;  // the records count their steps from this one
  std::vector<kernels::TileRecord<T>> records;

  [[nodiscard]] std::size_t batches() const {
    return static_cast<std::size_t>(records.back().step) + 1;
  }

  void rewind() { next_batch_ = next_start_ = 0; }

  // Becomes the round after this one. Returns false at the end of the job.
  bool advance(const Job<T>& job, const Schedule& schedule, bool with_loss,
               std::size_t tile_samples, std::size_t most_samples) {
    constexpr std::size_t most_records = 4096;
    const auto next_sample = [&] {
      return job.data.batch_start(next_batch_, job.batch_size) + next_start_;
    };
    first_sample = next_sample();
    first_batch = next_batch_;
    samples = 0;
    records.clear();
    while (next_batch_ < std::max<std::size_t>(job.steps.size(), 1) &&
           records.size() < most_records && next_sample() >= first_sample) {
      const Batch<T> batch = job.batch(next_batch_);
      const Batch<T> tile = batch.part(next_start_, tile_samples);
      const std::size_t first = next_sample() - first_sample;
      if (first + tile.count > most_samples) break;
      const bool ends_batch = next_start_ + tile.count == batch.count;
      const double divisor = with_loss ? loss_divisor(batch, schedule) : 1;
      records.push_back({.settings = tile_settings(schedule, tile, next_start_, divisor, false),
                         .first = static_cast<int>(first),
                         .step = static_cast<int>(next_batch_ - first_batch),
                         .starts_batch = next_start_ == 0 ? 1 : 0,
                         .ends_batch = ends_batch ? 1 : 0});
      samples = std::max(samples, first + tile.count);
      next_start_ = ends_batch ? 0 : next_start_ + tile.count;
      if (ends_batch) ++next_batch_;
    }
    return !records.empty();
  }

 private:
  std::size_t next_batch_ = 0;
  std::size_t next_start_ = 0;  // within that batch
};

}  // namespace kinglet::detail
