#include "src/formats/onnx/formulas.hpp"

#include <algorithm>
#include <cmath>
#include <kinglet/activations.hpp>
#include <limits>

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
  return call.choice("approximate", {"none", "tanh"}) == "tanh" ? GeluTanh{}(x[0]) : Gelu{}(x[0]);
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

template <Traced (*Function)(Traced)>
Traced of_one(const Call& /*call*/, Operands x) {
  return Function(x[0]);
}

Traced truncated(Traced x) { return select(x < 0, -floor(-x), floor(x)); }
Traced ceiling(Traced x) { return -floor(-x); }
Traced to_even(Traced x) {
  const Traced low = floor(x);
  return select(x - low > 0.5 || (x - low == 0.5 && low > 2 * floor(low / 2)), low + 1, low);
}
Traced tangent(Traced x) { return sin(x) / cos(x); }
Traced hyperbolic_sine(Traced x) { return (expm1(x) - expm1(-x)) / 2; }
Traced hyperbolic_cosine(Traced x) { return (exp(x) + exp(-x)) / 2; }
Traced inverse_tanh(Traced x) { return (log1p(x) - log1p(-x)) / 2; }
Traced is_nan(Traced x) { return (x != x).mask(); }  // NOLINT(misc-redundant-expression)

Traced is_infinite(const Call& call, Operands x) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return ((call.integer("detect_positive", 1) != 0 && x[0] == infinity) ||
          (call.integer("detect_negative", 1) != 0 && x[0] == -infinity))
      .mask();
}

Traced differs(const Call& /*call*/, Operands x) { return (x[0] != x[1]).mask(); }

Traced average(const Call& call, Operands x) { return chained<Operator::add>(call, x) / x.size(); }

// It has the sign of the divisor, or with `fmod` that of the dividend.
Traced modulo(const Call& call, Operands x) {
  const Traced quotient = x[0] / x[1];
  return x[0] - x[1] * (call.integer("fmod", 0) != 0 ? truncated(quotient) : floor(quotient));
}

Traced cast(const Call& call, Operands x) {
  const ElementType from = type_of(call.value(0));
  const ElementType to = result_type(call);
  if (to == ElementType::boolean && from != to) return (x[0] != 0).mask();
  return is_integer(to) && !is_integer(from) ? truncated(x[0]) : x[0];
}

bool is_one_of(const Call& call, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, call.node.type) != 0;
}

Traced compute_formula(const Call& call, Operands x) {
  if (call.formula) return call.formula(x);
  Traced result = std::ranges::find(formulas(), call.node.type, &Formula::type)->compute(call, x);
  const ElementType type = result_type(call);
  if (!is_integer(type) || type == ElementType::boolean) return result;
  if (call.node.type == "Div") result = truncated(result);
  if (call.node.type == "Pow") {  // a whole power may come out just below its value
    result = select(x[1] >= 0 && x[1] == floor(x[1]), to_even(result), truncated(result));
  }
  if (bytes_of(type) > 2 || !is_one_of(call, {"Add", "Sub", "Mul", "Neg", "Abs", "Pow", "Cast"})) {
    return result;
  }
  const double range = std::ldexp(1, 8 * static_cast<int>(bytes_of(type)));
  const bool is_signed = type == ElementType::int8 || type == ElementType::int16;
  return result - range * floor(result / range + (is_signed ? 0.5 : 0));
}

}  // namespace

ElementType result_type(const Call& call) {
  if (call.node.type == "Cast") {
    return static_cast<ElementType>(std::clamp<std::int64_t>(call.integer("to", 0), 0, 999));
  }
  if (is_one_of(call,
                {"Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal", "IsNaN", "IsInf"})) {
    return ElementType::boolean;
  }
  return type_of(call.value(call.node.type == "Where" ? 1 : 0));
}

Expression trace_node(const Call& call, const std::vector<std::optional<double>>& literals) {
  return trace(static_cast<int>(call.inputs.size()), [&](const Traced* inputs) {
    std::vector<Traced> operands(inputs, inputs + call.inputs.size());
    for (std::size_t i = 0; i < literals.size(); ++i) {
      if (const std::optional number = literals[i]) operands[i] = *number;
    }
    return compute_formula(call, operands);
  });
}

const std::vector<Formula>& formulas() {
  static const std::vector<std::string_view> opset_6{"broadcast", "axis"};
  static const std::vector<Formula> all{
      {"Relu", 1, 1, built_in<Relu>},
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
      {"Xor", 2, 2, differs, opset_6},
      {"Where", 3, 3, where},
      {"Ceil", 1, 1, of_one<ceiling>},
      {"Round", 1, 1, of_one<to_even>},
      {"Tan", 1, 1, of_one<tangent>},
      {"Sinh", 1, 1, of_one<hyperbolic_sine>},
      {"Cosh", 1, 1, of_one<hyperbolic_cosine>},
      {"Atanh", 1, 1, of_one<inverse_tanh>},
      {"IsNaN", 1, 1, of_one<is_nan>},
      {"IsInf", 1, 1, is_infinite, {"detect_negative", "detect_positive"}},
      {"Mean", 1, any_count, average},
      {"Mod", 2, 2, modulo, {"fmod"}},
      // `saturate` and `round_mode` only bear on 8-bit floats.
      {"Cast", 1, 1, cast, {"to", "saturate", "round_mode"}}};
  return all;
}

}  // namespace kinglet::detail::onnx_graph
