#pragma once

// Rearranges constants and computed values alike, and follows the batch. Shapes and indices are the
// file's, for the whole batch.

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {

// In a batch of one, any axis of size 1 could be the batch's. `batch_axis` settles that.
SymbolicValue reshaped(const Call& call, const SymbolicValue& x, const Integers& shape,
                       std::optional<std::size_t> batch_axis = {});
// Of size 1, at ascending places among those of the longer shape.
SymbolicValue with_axes(const Call& call, const SymbolicValue& x, const Axes& axes);
SymbolicValue without_axes(const Call& call, const SymbolicValue& x, const Axes& axes);
// With axes of size 1 in front.
SymbolicValue widened(const Call& call, const SymbolicValue& x, std::size_t rank);

SymbolicValue transposed(const Call& call, const SymbolicValue& x, const Axes& order);
SymbolicValue selected(const Call& call, const SymbolicValue& x, std::size_t axis,
                       const Integers& indices);
SymbolicValue sliced(const Call& call, const SymbolicValue& x, std::size_t axis, std::int64_t first,
                     std::int64_t count, std::int64_t distance = 1);
// One position of an axis, which goes.
SymbolicValue picked(const Call& call, const SymbolicValue& x, std::size_t axis,
                     std::int64_t index);
SymbolicValue joined(const Call& call, SymbolicValues parts, std::size_t axis);
// Along a new axis.
SymbolicValue stacked(const Call& call, SymbolicValues parts, std::size_t axis);
SymbolicValue expanded(const Call& call, SymbolicValue x, const Integers& shape);

// 0, 1, ... along an axis of that length, with `behind` axes of size 1 after it.
Constant positions(const Call& call, std::int64_t length, std::size_t behind);

// Where values that are to be combined have the batch. The computed ones must have one rank.
// A constant that repeats itself for each sample is cut to one.
std::optional<BatchPlace> align_batch(const Call& call, SymbolicValues& values);

}  // namespace kinglet::detail::onnx_graph
