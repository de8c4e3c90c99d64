#pragma once

#include <vector>

#include "src/schedule/emitter.hpp"

namespace kinglet::detail {

// For each position of a plane, its entries in a table.
using Lists = std::vector<std::vector<int>>;

// Returns the table that says where each list starts.
inline int add_lists(Emitter& to, const Lists& lists) {
  std::vector<int> starts;
  for (const std::vector<int>& list : lists) starts.push_back(to.add_table(list));
  starts.push_back(to.next_table());
  return to.add_table(starts);
}

// Each entry is a position of the input, and the constant that it is multiplied by.
inline void launch_shares(Emitter& to, int channels, const Lists& lists) {
  to.launch(kernels::SumShares{to.result(), to.output().pitch(channels), to.input().first,
                               to.input().pitch(channels), add_lists(to, lists)},
            {static_cast<int>(lists.size()), channels, 1});
}

}  // namespace kinglet::detail
