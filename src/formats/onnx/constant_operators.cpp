// Operators that make constants: weights and shape arithmetic.

#include <algorithm>
#include <cmath>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

SymbolicValue constant(const Call& call) {
  if (const auto tensor = call.find<Constant>("value")) return *tensor;
  if (const auto real = call.find<double>("value_float")) return make_number(*real);
  if (const auto integer = call.find<std::int64_t>("value_int")) {
    return make_number(static_cast<double>(*integer), ElementType::int64);
  }
  if (const auto reals = call.find<Numbers>("value_floats")) {
    call.reserve({std::ssize(*reals)});
    return make_constant({ElementType::float32, {std::ssize(*reals)}, *reals});
  }
  const auto integers = call.find<Integers>("value_ints");
  if (!integers) fail("attribute value is missing");
  call.reserve({std::ssize(*integers)});
  return make_list(*integers);
}

SymbolicValue shape(const Call& call) {
  const Integers sizes = call.shape(0);
  const std::int64_t rank = std::ssize(sizes);
  const std::int64_t start = clamped_index(call.integer("start", 0), rank, 0, rank);
  const std::int64_t end = clamped_index(call.integer("end", rank), rank, start, rank);
  return make_list(Integers(sizes.begin() + start, sizes.begin() + end));
}

SymbolicValue size(const Call& call) {
  return make_number(static_cast<double>(count_of(call.shape(0))), ElementType::int64);
}

SymbolicValue constant_of_shape(const Call& call) {
  const Constant given = call.find<Constant>("value").value_or(make_number(0));
  if (count_of(given->shape) != 1 || bytes_of(given->type) == 0) {
    fail("attribute value must be one number");
  }
  return call("Expand", {make_number(fetched(given)->values[0], given->type), call.value(0)});
}

// It counts with the numbers as they are stored, in which 0.3 is more than three times 0.1.
SymbolicValue range(const Call& call) {
  for (const std::size_t input : {0U, 1U, 2U}) static_cast<void>(call.scalar(input));
  const Constant span = std::get<Constant>(call("Sub", {call.value(1), call.value(0)}));
  const double count = std::ceil(span->values[0] / call.constant(2).values[0]);
  if (!(count < double{largest_size})) fail("it would give {} values", count);
  const Constant places = positions(call, static_cast<std::int64_t>(std::max(count, 0.0)), 0);
  return call("Add", {call.value(0), call("Mul", {call.value(2), places})});
}

// Of a mask, as attention has it, or of a computed matrix.
SymbolicValue triangle(const Call& call) {
  const Integers sizes = call.shape(0);
  if (sizes.size() < 2) fail("its input must have two axes or more");
  const SymbolicValue diagonals =
      call("Sub", {positions(call, sizes.back(), 0), positions(call, sizes[sizes.size() - 2], 1)});
  const SymbolicValue stays =
      call(call.integer("upper", 1) != 0 ? "GreaterOrEqual" : "LessOrEqual",
           {diagonals, make_number(call.has_input(1) ? call.scalar(1) : 0)});
  return call("Where", {stays, call.value(0), make_number(0)});
}

SymbolicValue dequantize(const Call& call) {
  call.require("block_size", 0, 0);
  const std::size_t rank = call.shape(0).size();
  const auto by_channel = [&](std::size_t input) {
    Integers sizes{count_of(call.shape(input))};
    if (sizes[0] == 1) return reshaped(call, call.value(input), {});
    sizes.resize(rank - call.axis(1), 1);
    return reshaped(call, call.value(input), sizes);
  };
  const SymbolicValue scales = by_channel(1);
  const SymbolicValue zeros = call.has_input(2) ? by_channel(2) : make_number(0);
  SymbolicValue x = call("CastLike", {call.value(0), scales});
  const auto* zero = std::get_if<Constant>(&zeros);
  if (zero == nullptr || std::ranges::count((*zero)->values, 0.0) < std::ssize((*zero)->values)) {
    x = call("Sub", {x, zeros});
  }
  return call("Mul", {x, scales});
}

}  // namespace

std::vector<KnownOperator> constant_operators() {
  return {{"Constant",
           constant,
           0,
           {"value", "value_float", "value_floats", "value_int", "value_ints"}},
          {"Shape", shape, 1, {"start", "end"}},
          {"Size", size},
          {"ConstantOfShape", constant_of_shape, 1, {"value"}},
          {"Range", range, 3},
          {"Trilu", triangle, 2, {"upper"}},
          {"DequantizeLinear", dequantize, 3, {"axis", "block_size", "output_dtype"}}};
}

}  // namespace kinglet::detail::onnx_graph
