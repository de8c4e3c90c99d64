#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "src/runtime/gpu/source.hpp"

namespace kinglet::detail {
namespace {

enum Type { Vector, Mask };

struct Signature {
  std::string_view function;
  std::vector<Type> types;  // the result, then each operand
};

Signature signature_of(Operator op) {
  switch (op) {
#define KINGLET_CASE(name, function, ...) \
  case Operator::name:                    \
    return {#function, {__VA_ARGS__}};
    KINGLET_OPERATORS(KINGLET_CASE)
#undef KINGLET_CASE
    case Operator::input:
    case Operator::constant:
      break;
  }
  return {"", {Vector}};
}

// Rounded to the model's precision here, so that no compiler sees a literal beyond its range.
template <class T>
std::string literal(double value) {
  const auto rounded = static_cast<T>(value);
  if (std::isnan(rounded)) return "L::not_a_number()";
  if (std::isinf(rounded)) return rounded > 0 ? "L::infinity()" : "L::negate(L::infinity())";
  return fmt::format("L::splat(KINGLET_REAL({:.{}e}))",
                     std::isnormal(rounded) ? rounded : std::copysign(T{0}, rounded),
                     std::numeric_limits<T>::max_digits10 - 1);
}

}  // namespace

std::string function_source(const FunctionCall& call, int real_bytes) {
  const std::vector<Node>& nodes = call.function.nodes;
  const auto use = [&](int node, Type type) {
    if (signature_of(nodes[static_cast<std::size_t>(node)].op).types.front() == type) {
      return fmt::format("v{}", node);
    }
    return type == Mask ? fmt::format("(v{} > L::zero())", node)
                        : fmt::format("L::keep(v{}, L::splat(1))", node);
  };

  std::string text;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    const Signature signature = signature_of(node.op);
    std::string value;
    if (node.op == Operator::input) {
      value = fmt::format("L::flush(load_feature<L>(tile, {} + feature, 0))",
                          call.inputs[static_cast<std::size_t>(node.operands[0])]);
    } else if (node.op == Operator::constant) {
      value =
          real_bytes == sizeof(float) ? literal<float>(node.value) : literal<double>(node.value);
    } else {
      std::vector<std::string> operands;
      for (std::size_t i = 1; i < signature.types.size(); ++i) {
        operands.push_back(use(node.operands[i - 1], signature.types[i]));
      }
      value = fmt::format("{}({})", signature.function, fmt::join(operands, ", "));
    }
    text += fmt::format("      const typename L::{} v{} = {};\n",
                        signature.types.front() == Mask ? "Mask" : "Vector", index, value);
  }
  // Stores come last, since an output may be an input's memory.
  for (std::size_t index = 0; index < call.outputs.size(); ++index) {
    text += fmt::format("      store_feature<L>(tile, {} + feature, 0, L::flush({}));\n",
                        call.outputs[index], use(call.function.outputs[index], Vector));
  }
  return text;
}

}  // namespace kinglet::detail
