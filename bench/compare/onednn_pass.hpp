#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <string>

#include "bench/compare/worker.hpp"

namespace comparison {

// The primitive that oneDNN 2 picks for a pass of a Dense or Conv layer, given a free choice of
// layouts. The passes are "forward", "input_gradient" and "weight_gradient".
dnnl::primitive_desc describe_pass(const dnnl::engine& engine, const std::string& pass,
                                   const Json& layer, dnnl::memory::dim samples);

}  // namespace comparison
