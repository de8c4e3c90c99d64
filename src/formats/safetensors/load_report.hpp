#pragma once

#include <kinglet/load_report.hpp>
#include <vector>

#include "src/formats/safetensors/module_order.hpp"

namespace kinglet::detail {

// For layers that were paired by shape: notes in each what the file and the list leave open.
void mark_guesses(std::vector<StoredLayer>& layers, const ModuleOrder& order);

// Throws at the first of those, with the remedy.
void refuse_guesses(const std::vector<StoredLayer>& layers);

LoadReport report_of(const std::vector<StoredLayer>& layers);

}  // namespace kinglet::detail
