#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "src/base/fail.hpp"
#include "src/graph/plan.hpp"

// Layers are counted from 1, as `summary` does.
namespace kinglet::detail {

inline std::size_t parameters_before(const Plan& plan, std::int64_t layer) {
  std::size_t count = 0;
  for (const PlannedLayer& earlier : std::span(plan.layers).first(std::size_t(layer - 1))) {
    for (const ParameterTensor& tensor : earlier.tensors) {
      count = std::max(count, tensor.offset + static_cast<std::size_t>(tensor.shape.size()));
    }
  }
  return count;
}

struct ParameterBounds {
  std::size_t begin;
  std::size_t end;
};

// Those of layers `first` to `last`, and of the layers that they contain. Throws in the name of
// `call`.
inline ParameterBounds parameter_bounds(std::string_view call, const Plan& plan, std::int64_t first,
                                        std::int64_t last) {
  for (const std::int64_t layer : {first, last}) {
    if (layer >= 1 && layer <= std::ssize(plan.layers)) continue;
    fail("{}: there is no layer {}; they go from 1, after the Input, to {}", call, layer,
         plan.layers.size());
  }
  if (first > last) fail("{}: the first layer, {}, comes after the last, {}", call, first, last);
  std::int64_t after = first;
  for (std::int64_t layer = first; layer <= last; ++layer) {
    after = std::max(after, layer + 1 + plan.layers[std::size_t(layer - 1)].inner_count);
  }
  return {parameters_before(plan, first), parameters_before(plan, after)};
}

}  // namespace kinglet::detail
