#pragma once

#include <vector>

#include "src/graph/passes.hpp"
#include "src/objective/trace.hpp"

namespace kinglet::detail {

// Where the stored values of an objective's sources stand among those of its plan. The parameters
// of trained sources come first, and are the plan's; all else counts as fixed.
struct SourceLayout {
  struct Place {
    int parameters = 0;
    int fixed = 0;
  };
  // A call of a BatchNorm in training, which has a copy of the running statistics to itself.
  struct NormCall {
    int instance = 0;
    int source = 0;
    StoredRun running;  // in the source
    int copy = 0;
    double momentum = 0;
  };

  std::vector<Place> places;
  std::vector<NormCall> norm_calls;  // in the order written
};

struct LoweredObjective {
  Plan plan;
  SourceLayout layout;
};

// `trained` has a flag for each source.
LoweredObjective lower(const Trace& trace, const std::vector<bool>& trained);

// Only what the result needs: no names, no Dropout in a source that is not trained, and
// decompositions in place of what derivatives passed through, with which they share their parts.
Trace simplified(const Trace& trace, const std::vector<bool>& trained);

// Nodes that one operation writes: an application, or the outputs of one Map.
using NodeGroup = std::vector<int>;

struct Fusion {
  std::vector<NodeGroup> groups;  // in an order in which they can run
  std::vector<int> sizes;         // of each node; 0 for one that only constants enter
};

// Of a simplified trace.
Fusion fuse_operators(const Trace& trace);

}  // namespace kinglet::detail
