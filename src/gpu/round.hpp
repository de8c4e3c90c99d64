#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "src/executor.hpp"
#include "src/tile_settings.hpp"

namespace kinglet::detail {

// The samples of one call, as batches that follow each other.
template <class T>
struct Job {
  Batch<T> data;
  std::size_t batch_size = 0;
  std::span<Step> steps;  // one for each batch, or none if there is one batch and no update

  [[nodiscard]] Batch<T> batch(std::size_t index) const {
    Batch<T> result = data.part(index * batch_size, batch_size);
    if (!steps.empty()) result.context = steps[index].context;
    return result;
  }
};

// As many of a job's tiles as a GPU is given at once. It may begin and end inside a batch.
template <class T>
struct Round {
  std::size_t first_sample = 0;
  std::size_t samples = 0;
  std::size_t first_batch = 0;  // the records count their steps from this one
  std::vector<kernels::TileRecord<T>> records;

  [[nodiscard]] std::size_t batches() const {
    return static_cast<std::size_t>(records.back().step) + 1;
  }

  // Becomes the round after this one. Returns false at the end of the job.
  bool advance(const Job<T>& job, const Schedule& schedule, bool with_loss,
               std::size_t tile_samples, std::size_t most_samples) {
    constexpr std::size_t most_records = 4096;
    first_sample += samples;
    first_batch = first_sample / job.batch_size;
    samples = 0;
    records.clear();
    while (first_sample + samples < job.data.count && records.size() < most_records) {
      const std::size_t index = (first_sample + samples) / job.batch_size;
      const std::size_t start = (first_sample + samples) % job.batch_size;
      const Batch<T> batch = job.batch(index);
      const Batch<T> tile = batch.part(start, tile_samples);
      if (samples + tile.count > most_samples) break;
      records.push_back({.settings = tile_settings(
                             tile, start, with_loss ? loss_divisor(batch, schedule) : 1, false),
                         .first = static_cast<int>(samples),
                         .step = static_cast<int>(index - first_batch),
                         .starts_batch = start == 0 ? 1 : 0,
                         .ends_batch = start + tile.count == batch.count ? 1 : 0});
      samples += tile.count;
    }
    return samples > 0;
  }
};

}  // namespace kinglet::detail
