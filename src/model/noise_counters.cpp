#include "src/model/noise_counters.hpp"

#include <algorithm>
#include <utility>

namespace kinglet::detail {

void NoiseCounters::enrol(const std::shared_ptr<NoiseCounter>& counter) {
  const std::lock_guard lock(mutex_);
  std::erase_if(enrolled_, [](const auto& each) { return each.expired(); });
  enrolled_.push_back(counter);
  hand_over(*counter);
}

std::vector<NoiseCounter> NoiseCounters::current() {
  const std::lock_guard lock(mutex_);
  std::vector<NoiseCounter> all;
  for (const auto& each : enrolled_) {
    if (const auto counter = each.lock()) all.push_back(*counter);
  }
  all.insert(all.end(), unclaimed_.begin(), unclaimed_.end());
  return all;
}

void NoiseCounters::restore(std::vector<NoiseCounter> saved) {
  const std::lock_guard lock(mutex_);
  // One that finds no partner of its own follows the last of its kind.
  for (const auto& each : enrolled_) {
    const auto counter = each.lock();
    for (const NoiseCounter& other : saved) {
      if (counter && other.identity == counter->identity) *counter = other;
    }
  }
  unclaimed_ = std::move(saved);
  for (const auto& each : enrolled_) {
    if (const auto counter = each.lock()) hand_over(*counter);
  }
}

void NoiseCounters::hand_over(NoiseCounter& counter) {
  const auto saved = std::ranges::find(unclaimed_, counter.identity, &NoiseCounter::identity);
  if (saved == unclaimed_.end()) return;
  counter = *saved;
  unclaimed_.erase(saved);
}

}  // namespace kinglet::detail
