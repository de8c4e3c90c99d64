#include "src/formats/onnx/formulas.hpp"

#include <kinglet/activations.hpp>

#include "src/base/quoted.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

using Operands = std::span<const Traced>;
using traced::record;

template <Activation BuiltIn>
Traced built_in(const Call& /*call*/, Operands x) {
  return BuiltIn{}(x[0]);
}

template <Operator Op>
Traced unary(const Call& /*call*/, Operands x) {
  return record(Op, {x[0]});
}

// From left to right, over any number of inputs.
template <Operator Op>
Traced chained(const Call& /*call*/, Operands x) {
  Traced result = x[0];
  for (const Traced& next : x.subspan(1)) result = record(Op, {result, next});
  return result;
}

template <Operator Op>
Traced swapped(const Call& /*call*/, Operands x) {
  return record(Op, {x[1], x[0]});
}

Traced power(const Call& /*call*/, Operands x) { return pow(x[0], x[1]); }
Traced reciprocal(const Call& /*call*/, Operands x) { return 1 / x[0]; }
Traced where(const Call& /*call*/, Operands x) {
  return record(Operator::select, {x[0], x[1], x[2]});
}
Traced sign(const Call& /*call*/, Operands x) {
  return select(x[0] > 0, 1, select(x[0] < 0, -1, 0));
}
Traced softsign(const Call& /*call*/, Operands x) { return x[0] / (1 + abs(x[0])); }
Traced mish(const Call& /*call*/, Operands x) { return x[0] * tanh(Softplus{}(x[0])); }
Traced parametric_relu(const Call& /*call*/, Operands x) {
  return select(x[0] > 0, x[0], x[1] * x[0]);
}
Traced leaky(const Call& call, Operands x) { return leaky_relu(x[0], call.real("alpha", 0.01)); }
Traced swish(const Call& call, Operands x) { return x[0] * sigmoid(call.real("alpha", 1) * x[0]); }
Traced thresholded(const Call& call, Operands x) {
  return select(x[0] > call.real("alpha", 1), x[0], 0);
}

Traced scaled_elu(Traced x, double alpha) { return select(x > 0, x, alpha * expm1(x)); }
Traced elu(const Call& call, Operands x) { return scaled_elu(x[0], call.real("alpha", 1)); }

Traced selu(const Call& call, Operands x) {
  return call.real("gamma", 1.05070102214813232421875) *
         scaled_elu(x[0], call.real("alpha", 1.67326319217681884765625));
}

Traced celu(const Call& call, Operands x) {
  const double alpha = call.real("alpha", 1);
  return select(x[0] > 0, x[0], alpha * expm1(x[0] / alpha));
}

Traced ramp(Traced x, double slope, double middle) { return min(max(slope * x + middle, 0), 1); }
Traced hard_swish(const Call& /*call*/, Operands x) { return x[0] * ramp(x[0], 1.0 / 6, 0.5); }
Traced hard_sigmoid(const Call& call, Operands x) {
  return ramp(x[0], call.real("alpha", 0.2), call.real("beta", 0.5));
}

Traced gelu(const Call& call, Operands x) {
  const std::string form = call.find<std::string>("approximate").value_or("none");
  if (form != "none" && form != "tanh") fail("attribute approximate is {}", quoted_name(form));
  return form == "tanh" ? GeluTanh{}(x[0]) : Gelu{}(x[0]);
}

// The bounds are attributes before opset 11, and inputs since.
Traced clip(const Call& call, Operands x) {
  Traced result = x[0];
  if (call.find<double>("min")) result = max(result, call.real("min", 0));
  if (call.has_input(1)) result = max(result, x[1]);
  if (call.find<double>("max")) result = min(result, call.real("max", 0));
  if (call.has_input(2)) result = min(result, x[2]);
  return result;
}

}  // namespace

const std::vector<Formula>& formulas() {
  static const std::vector<std::string_view> opset_6{"broadcast", "axis"};
  static const std::vector<Formula> all{{"Relu", 1, 1, built_in<Relu>},
                                        {"Softplus", 1, 1, built_in<Softplus>},
                                        {"LeakyRelu", 1, 1, leaky, {"alpha"}},
                                        {"PRelu", 2, 2, parametric_relu},
                                        {"ThresholdedRelu", 1, 1, thresholded, {"alpha"}},
                                        {"Elu", 1, 1, elu, {"alpha"}},
                                        {"Selu", 1, 1, selu, {"alpha", "gamma"}},
                                        {"Celu", 1, 1, celu, {"alpha"}},
                                        {"Gelu", 1, 1, gelu, {"approximate"}},
                                        {"Swish", 1, 1, swish, {"alpha"}},
                                        {"Mish", 1, 1, mish},
                                        {"Softsign", 1, 1, softsign},
                                        {"HardSigmoid", 1, 1, hard_sigmoid, {"alpha", "beta"}},
                                        {"HardSwish", 1, 1, hard_swish},
                                        {"Clip", 1, 3, clip, {"min", "max"}},
                                        {"Sign", 1, 1, sign},
                                        {"Reciprocal", 1, 1, reciprocal},
                                        {"Tanh", 1, 1, unary<Operator::tanh>},
                                        {"Sigmoid", 1, 1, unary<Operator::sigmoid>},
                                        {"Neg", 1, 1, unary<Operator::negate>},
                                        {"Abs", 1, 1, unary<Operator::abs>},
                                        {"Sqrt", 1, 1, unary<Operator::sqrt>},
                                        {"Exp", 1, 1, unary<Operator::exp>},
                                        {"Log", 1, 1, unary<Operator::log>},
                                        {"Erf", 1, 1, unary<Operator::erf>},
                                        {"Sin", 1, 1, unary<Operator::sin>},
                                        {"Cos", 1, 1, unary<Operator::cos>},
                                        {"Floor", 1, 1, unary<Operator::floor>},
                                        {"Not", 1, 1, unary<Operator::invert>},
                                        {"Add", 2, 2, chained<Operator::add>, opset_6},
                                        {"Sub", 2, 2, chained<Operator::subtract>, opset_6},
                                        {"Mul", 2, 2, chained<Operator::multiply>, opset_6},
                                        {"Div", 2, 2, chained<Operator::divide>, opset_6},
                                        {"Pow", 2, 2, power, opset_6},
                                        {"Sum", 1, any_count, chained<Operator::add>},
                                        {"Min", 1, any_count, chained<Operator::min>},
                                        {"Max", 1, any_count, chained<Operator::max>},
                                        {"Less", 2, 2, chained<Operator::less>, opset_6},
                                        {"LessOrEqual", 2, 2, chained<Operator::less_equal>},
                                        {"Greater", 2, 2, swapped<Operator::less>, opset_6},
                                        {"GreaterOrEqual", 2, 2, swapped<Operator::less_equal>},
                                        {"Equal", 2, 2, chained<Operator::equal>, opset_6},
                                        {"And", 2, 2, chained<Operator::both>, opset_6},
                                        {"Or", 2, 2, chained<Operator::either>, opset_6},
                                        {"Where", 3, 3, where}};
  return all;
}

}  // namespace kinglet::detail::onnx_graph
