#pragma once

#include <span>
#include <vector>

#include "src/schedule/memory.hpp"

// A stage is launches of which none needs another. A GPU runs it as one launch, or with no barrier.
namespace kinglet::detail {

// Of one entry, since a compiler's time grows faster than a function's length.
inline constexpr int most_joined_stages = 256;

// Whether one block of a GPU's threads should take a panel through the whole graph.
bool suits_one_block(const Graph& graph, std::size_t parameter_count);

// Whether all warps of a block work on each item of this launch.
bool takes_whole_block(const Launch& launch);

class StageFinder {
 public:
  StageFinder(const Graph& graph, const MemoryPlan& memory) : graph_(graph), memory_(memory) {}

  // Marks the launches of the next operation.
  void add(const Operation& operation, std::span<Launch> launches, bool is_fused);

 private:
  [[nodiscard]] bool overlap(const List<ValueId>& some, const List<ValueId>& others) const;

  const Graph& graph_;
  const MemoryPlan& memory_;
  std::vector<const Operation*> stage_;  // empty if nothing may join it
};

}  // namespace kinglet::detail
