#include "src/formats/onnx/operators.hpp"

#include <algorithm>

#include "src/base/quoted.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// For the operators that published models end in, or that an export option avoids.
std::string_view advice_on(std::string_view type) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return type.find(part) != type.npos; });
  };
  if (is_one_of({"Multinomial", "Random", "Bernoulli"})) {
    return ", as a network draws no random numbers: sample in your own code";
  }
  if (is_one_of({"Quantize", "QLinear", "Integer", "NBits"})) {
    return ", as it computes in float: export the model before it is quantized";
  }
  if (is_one_of({"Scan", "Sequence"})) return ": export the model with its loops unrolled";
  if (is_one_of({"Einsum"})) return ": write it with matmul and transposes";
  if (is_one_of({"Attention"})) return ": export with opset 22 or lower";
  return "";
}

const KnownOperator& operator_of(const GraphNode& node) {
  static const auto known = [] {
    std::map<std::pair<std::string_view, std::string_view>, KnownOperator> all;
    for (const auto list :
         {classifier_operators, constant_operators, control_operators, elementwise_operators,
          index_operators, norm_operators, product_operators, recurrent_operators,
          reduction_operators, resizing_operators, shape_operators, window_operators}) {
      for (const KnownOperator& one : list()) all[{one.domain, one.type}] = one;
    }
    return all;
  }();
  const std::string domain = node.domain == "ai.onnx" ? "" : node.domain;
  if (const auto found = known.find({domain, node.type}); found != known.end())
    return found->second;
  fail("Kinglet has no such operator{}{}", domain.empty() ? "" : " in " + quoted_name(domain),
       advice_on(node.type));
}

}  // namespace

SymbolicValues run_operator(const Call& call) {
  const KnownOperator& known = operator_of(call.node);
  for (const auto& [name, value] : call.node.attributes) {
    if (std::ranges::count(known.attributes, name) == 0) {
      fail("attribute {} is not supported", quoted_name(name));
    }
  }
  if (call.inputs.size() > known.most_inputs) {
    fail("it has {} inputs, and at most {} are supported", call.inputs.size(), known.most_inputs);
  }
  return std::visit([&](auto read) { return SymbolicValues{read(call)}; }, known.read);
}

SymbolicValue Call::operator()(const std::string& type, SymbolicValues operands,
                               Attributes attributes) const {
  const GraphNode inner{
      type, std::vector<std::string>(operands.size()), {""}, std::move(attributes)};
  return run_operator({inner, import, std::move(operands)})[0];
}

}  // namespace kinglet::detail::onnx_graph
