#pragma once

#include <string>
#include <vector>

#include "src/formats/safetensors/state_dict.hpp"

namespace kinglet::detail {

// The plan's layers, each with its tensors. Every tensor is used, and has the right shape; if not,
// the Error lists what the file holds beside what the network needs.
std::vector<StoredLayer> pair_tensors(const Plan& plan, const Tensors& tensors,
                                      const std::vector<std::string>& listed);

// The same where the names must be those that `save` gives.
std::vector<StoredLayer> pair_by_name_alone(const Plan& plan, const Tensors& tensors);

}  // namespace kinglet::detail
