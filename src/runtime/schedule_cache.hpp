#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "src/graph/passes.hpp"
#include "src/runtime/update_rule.hpp"

namespace kinglet::detail {

// What an executor has made of its schedules, for each set of frozen parameters and each `Key`.
template <class Key, class Scheduled>
class ScheduleCache {
 public:
  // `make(frozen)` is called for one that is new. A reference lasts until other ranges are given.
  template <class Make>
  Scheduled& get(std::span<const ParameterRange> ranges, const Key& key, const Make& make) {
    frozen_runs(ranges, frozen_);
    // Each new choice of frozen layers would otherwise stay for good.
    constexpr std::size_t most_choices = 16;
    if (entries_.size() >= most_choices && !entries_.contains(frozen_)) entries_.clear();
    std::map<Key, Scheduled>& entries = entries_[frozen_];
    const auto found = entries.find(key);
    return found != entries.end() ? found->second
                                  : entries.emplace(key, make(FrozenRuns(frozen_))).first->second;
  }

 private:
  std::vector<StoredRun> frozen_;  // kept, so that a step does not allocate
  std::map<std::vector<StoredRun>, std::map<Key, Scheduled>> entries_;
};

}  // namespace kinglet::detail
