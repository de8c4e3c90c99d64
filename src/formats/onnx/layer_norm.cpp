// Follows a LayerNorm that is spelt out in small operators. PyTorch writes (x - mean) / deviation,
// and TensorFlow x r + (bias - mean r).

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

using Kind = Moment::Kind;

Moment as(Kind kind, Moment moment) {
  moment.kind = kind;
  return moment;
}

bool is_mean_of(Steps& steps, const PendingValue& mean, std::size_t source, const Integers& shape) {
  return mean.function == 0 && steps[mean.step].mean_of == source &&
         mean.shape.size() == shape.size();
}

PendingValue finish(const Call& call, const Moment& moment) {
  return add_layer_norm(call.steps(), {moment.source, moment.shape}, moment.epsilon,
                        moment.gain.get(), moment.bias.get());
}

// `other` is the input that is not `moment`.
std::optional<SymbolicValue> with_constant(const Call& call, Moment moment, std::size_t other) {
  const std::string& type = call.node.type;
  if (type == "Mul" && moment.kind == Kind::inverse && !moment.gain) {
    moment.gain = make_constant(call.constant(other));
    return moment;
  }
  if (type == "Sub" && moment.kind == Kind::scaled_mean && other == 0) {
    moment.bias = make_constant(call.constant(other));
    return as(Kind::offset, moment);
  }
  if (call.constant(other).shape.size() > moment.shape.size()) return std::nullopt;
  const double number = call.scalar(other);
  if (type == "Add" && moment.kind == Kind::variance) {
    moment.epsilon += number;
    return moment;
  }
  if (type == "Div" && moment.kind == Kind::deviation && other == 0 && number == 1) {
    return as(Kind::inverse, moment);
  }
  if (type != "Pow" || other != 1) return std::nullopt;
  if (moment.kind == Kind::centred && number == 2) return as(Kind::squared, moment);
  if (moment.kind == Kind::variance && number == 0.5) return as(Kind::deviation, moment);
  if (moment.kind == Kind::variance && number == -0.5) return as(Kind::inverse, moment);
  return std::nullopt;
}

std::optional<SymbolicValue> with_flow(const Call& call, const Moment& moment,
                                       const PendingValue& pending) {
  if (call.node.type != "Mul" || moment.kind != Kind::inverse) return std::nullopt;
  if (pending.shape == moment.shape && call.steps().settle(pending) == moment.source) {
    return as(Kind::scaled_input, moment);
  }
  if (is_mean_of(call.steps(), pending, moment.source, moment.shape))
    return as(Kind::scaled_mean, moment);
  return std::nullopt;
}

std::optional<SymbolicValue> with_moment(const Call& call, Moment first, Moment second) {
  const std::string& type = call.node.type;
  if (first.source != second.source || first.shape != second.shape) return std::nullopt;
  if ((type == "Mul" || type == "Add") && first.kind > second.kind) std::swap(first, second);
  const auto is = [&](std::string_view operation, Kind left, Kind right) {
    return type == operation && first.kind == left && second.kind == right;
  };
  if (is("Mul", Kind::centred, Kind::centred)) return as(Kind::squared, first);
  if (is("Div", Kind::centred, Kind::deviation) || is("Mul", Kind::centred, Kind::inverse)) {
    return finish(call, second);
  }
  if ((is("Add", Kind::scaled_input, Kind::offset) ||
       is("Sub", Kind::scaled_input, Kind::scaled_mean)) &&
      first.gain == second.gain && first.epsilon == second.epsilon) {
    return finish(call, second);
  }
  return std::nullopt;
}

std::optional<SymbolicValue> advance(const Call& call, std::size_t input) {
  const Moment& moment = *call.get_if<Moment>(input);
  const std::string& type = call.node.type;
  if (type == "Sqrt" && moment.kind == Kind::variance) return as(Kind::deviation, moment);
  if (type == "Reciprocal" && moment.kind == Kind::deviation) return as(Kind::inverse, moment);
  if (type == "Neg" && moment.kind == Kind::scaled_mean) return as(Kind::offset, moment);
  if (call.inputs.size() != 2) return std::nullopt;
  const std::size_t other = 1 - input;
  if (const auto* second = call.get_if<Moment>(other)) return with_moment(call, moment, *second);
  if (const auto* pending = call.get_if<PendingValue>(other))
    return with_flow(call, moment, *pending);
  call.reserve(call.constant(other).shape);
  return with_constant(call, moment, other);
}

}  // namespace

std::optional<SymbolicValue> continue_layer_norm(const Call& call) {
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    if (call.get_if<Moment>(input) == nullptr) continue;
    if (std::optional next = advance(call, input)) return next;
    fail("it is part of a normalization that is no LayerNorm");
  }
  const auto* x = call.get_if<PendingValue>(0);
  const auto* mean = call.get_if<PendingValue>(1);
  if (call.node.type != "Sub" || x == nullptr || mean == nullptr ||
      !call.steps()[mean->step].mean_of) {
    return std::nullopt;
  }
  const std::size_t source = call.steps().settle(*x);
  if (!is_mean_of(call.steps(), *mean, source, x->shape)) return std::nullopt;
  return Moment{Kind::centred, source, x->shape};
}

PendingValue add_layer_norm(Steps& steps, const PendingValue& input, double epsilon,
                            const Tensor* gain, const Tensor* bias) {
  steps.reserve(2 * input.size());
  const auto size = static_cast<std::size_t>(input.size());
  Numbers values = gain != nullptr ? broadcast(*gain, input.shape) : Numbers(size, 1);
  const Numbers biases = bias != nullptr ? broadcast(*bias, input.shape) : Numbers(size, -0.0);
  values.insert(values.end(), biases.begin(), biases.end());
  // Weights that come in later nodes can fold into a flat one.
  const Shape shape = sample_shape(gain != nullptr ? input.shape : Integers{1, input.size()});
  return {steps.add(steps.view(input, shape), LayerNormSpec{epsilon}, std::move(values)),
          input.shape};
}

}  // namespace kinglet::detail::onnx_graph
