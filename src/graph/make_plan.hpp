#pragma once

#include <kinglet/detail/network_description.hpp>

#include "src/graph/plan.hpp"

namespace kinglet::detail {

// Checks the network by the rules that a Chain asserts on, and throws where one is broken.
//   make_plan({{1, 8, 8}, {{ConvSpec{.channels = 4, .sliding = {.kernel = 3}}, relu},
//                          {FlattenSpec{}},
//                          {DenseSpec{.outputs = 2}}}})
Plan make_plan(const NetworkDescription& network);

}  // namespace kinglet::detail
