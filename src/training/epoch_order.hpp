#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "src/base/random.hpp"
#include "src/runtime/executor.hpp"

namespace kinglet::detail {

// Deals the samples of all ranks into batches, and keeps this rank's share of each. A shuffle picks
// each sample's batch, and within a batch they keep the data's order. So the ranks' shares follow
// one another, and Dropout numbers the samples just as one process would.
class EpochOrder {
 public:
  EpochOrder() = default;

  // This rank has `own` of the `total` samples, from `first` on.
  EpochOrder(std::size_t total, std::size_t first, std::size_t own, std::size_t batch_size,
             bool shuffles, bool drops_last)
      : first_(first),
        own_(own),
        batch_size_(batch_size),
        batches_((total - 1) / batch_size + 1),
        samples_(drops_last ? total - total % batch_size : total) {
    if (!shuffles || batches_ == 1) return;
    batch_of_.resize(total);
    rows_.resize(own);
    starts_.resize(batches_ + 1);
  }

  // Those that an epoch trains on, over all ranks.
  [[nodiscard]] std::size_t samples() const { return samples_; }
  [[nodiscard]] std::size_t batches() const { return (samples_ - 1) / batch_size_ + 1; }

  // The result depends on these two alone, not on earlier shuffles.
  void shuffle(std::uint64_t seed, std::size_t epoch) {
    if (batch_of_.empty()) return;
    for (std::size_t batch = 0, sample = 0; sample < batch_of_.size(); ++batch) {
      const std::size_t end = std::min(sample + batch_size_, batch_of_.size());
      while (sample < end) batch_of_[sample++] = batch;
    }
    const RandomStream random(seed, RandomUse::shuffle, epoch);
    for (std::size_t left = batch_of_.size(); left > 1; --left) {
      std::swap(batch_of_[left - 1], batch_of_[random.below(left, left)]);
    }

    // A counting sort, which moves each entry of `starts_` from its batch's end to its start.
    const auto own = std::span(batch_of_).subspan(first_, own_);
    std::ranges::fill(starts_, 0);
    for (const std::size_t batch : own) ++starts_[batch];
    for (std::size_t batch = 1; batch <= batches_; ++batch) starts_[batch] += starts_[batch - 1];
    for (std::size_t row = own_; row-- > 0;) rows_[--starts_[own[row]]] = row;
  }

  // This rank's samples in `count` batches from `batch` on.
  template <class T>
  [[nodiscard]] Batch<T> share(Batch<T> data, std::size_t batch, std::size_t count) const {
    if (!rows_.empty()) data.order = rows_.data();
    return data.part(start(batch), start(batch + count) - start(batch));
  }

 private:
  [[nodiscard]] std::size_t start(std::size_t batch) const {
    if (!starts_.empty()) return starts_[batch];
    return std::clamp(batch * batch_size_, first_, first_ + own_) - first_;
  }

  std::size_t first_ = 0;
  std::size_t own_ = 0;
  std::size_t batch_size_ = 0;
  std::size_t batches_ = 0;  // with one that is dropped
  std::size_t samples_ = 0;
  std::vector<std::size_t> batch_of_;
  std::vector<std::size_t> rows_;
  std::vector<std::size_t> starts_;
};

}  // namespace kinglet::detail
