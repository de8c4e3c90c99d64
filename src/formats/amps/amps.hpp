#pragma once

// The JSON files in which models of amplifiers and pedals are shared.

#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/file_limits.hpp>

#include "src/formats/safetensors/stored_model.hpp"

namespace kinglet::detail {

inline constexpr int default_window = 2048;

// Reads a file of Neural Amp Modeler, RTNeural or GuitarML, which it tells apart by their contents.
// The network is causal, and its input is [channels][window].
StoredModel read_amp(const FileOrBytes& source, int window = default_window,
                     const FileLimits& limits = {});

}  // namespace kinglet::detail
