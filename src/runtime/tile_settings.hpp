#pragma once

#include "src/runtime/executor.hpp"
#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

// What the sum of a batch's loss terms is divided by.
template <class T>
double loss_divisor(const Batch<T>& batch, const Schedule& schedule) {
  const double weight = batch.context.total_weight;
  return (weight != 0 ? weight : static_cast<double>(batch.count)) * schedule.loss_terms;
}

// For the part of a batch that starts at its sample `start`. To kernels, each lane is a sample.
template <class T>
TileSettings<T> tile_settings(const Schedule& schedule, const Batch<T>& part, std::size_t start,
                              double divisor, bool accumulate) {
  const std::uint64_t key = part.context.dropout_key.value_or(0);
  return {.loss_scale = static_cast<T>(1 / (divisor * schedule.copies_of_loss())),
          .samples = static_cast<int>(part.count) * schedule.lanes_each,
          .accumulate = accumulate ? 1 : 0,
          .weighted = part.weights != nullptr ? 1 : 0,
          .dropping = part.context.dropout_key ? 1 : 0,
          .dropout_key = {static_cast<unsigned>(key), static_cast<unsigned>(key >> 32)},
          .first_sample = static_cast<unsigned>(part.context.first_sample + start) *
                          static_cast<unsigned>(schedule.lanes_each)};
}

}  // namespace kinglet::detail
