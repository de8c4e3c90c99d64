#pragma once

// Steps that rearrange one axis of a computed value, which must not be that of the batch.

#include "src/formats/onnx/steps.hpp"

namespace kinglet::detail::onnx_graph {

PendingValue slice_along(Steps& steps, const PendingValue& x, std::size_t axis, std::int64_t first,
                         std::int64_t count);
// Position i of the result is position indices[i] of `x`. There is at least one.
PendingValue select_along(Steps& steps, const PendingValue& x, std::size_t axis,
                          const Integers& indices);
// The parts differ in that axis only.
PendingValue concat_along(Steps& steps, std::vector<PendingValue> parts, std::size_t axis);
PendingValue pad_along(Steps& steps, const PendingValue& x, std::size_t axis, std::int64_t before,
                       std::int64_t after, Fill fill);

}  // namespace kinglet::detail::onnx_graph
