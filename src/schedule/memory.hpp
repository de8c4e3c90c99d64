#pragma once

#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

// Where each value of a graph stands in a panel, among its features or among its masks.
struct MemoryPlan {
  List<Features> places;
  int features = 0;
  int masks = 0;

  // Empty for a value that is not there.
  [[nodiscard]] Features at(ValueId value) const { return value < 0 ? Features{} : places[value]; }
};

// A value holds its place from the operation that writes it to the last one that reads it.
MemoryPlan plan_memory(const Graph& graph, const Machine& machine);

}  // namespace kinglet::detail
