#pragma once

#include <optional>
#include <vector>

#include "src/schedule/schedule.hpp"

namespace kinglet::detail {

struct StripOption {
  Strips strips;          // of the input
  double panel_cost = 0;  // in units that compare across machines
};

// For each count of strips that the network and a panel allow, from 1 up, the cut that an estimate
// finds cheapest.
std::vector<StripOption> strip_options(const Plan& plan, const std::optional<LossPlan>& loss,
                                       Passes passes, Machine machine);

}  // namespace kinglet::detail
