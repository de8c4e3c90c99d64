#pragma once

#include <vector>

#include "src/formats/safetensors/module_order.hpp"
#include "src/formats/safetensors/state_dict.hpp"

namespace kinglet::detail {

// A running mean and variance, perhaps a weight and a bias, all of one length.
bool is_batch_norm(const TensorGroup& group);

// Gives each of the file's BatchNorms to a BatchNorm or a Normalize, or to the layer that it folds
// into, and leaves neither of the first two without one. All other layers already have their
// groups.
void place_batch_norms(std::vector<StoredLayer>& layers, const Groups& norms,
                       const ModuleOrder& order);

}  // namespace kinglet::detail
