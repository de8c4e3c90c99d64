#include "src/formats/onnx/layer_norm.hpp"

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

using Kind = Moment::Kind;

// What a node makes of its inputs. `is_complete` if that is the LayerNorm.
struct NextMoment {
  Moment moment;
  bool is_complete = false;
};

NextMoment as(Kind kind, Moment moment) {
  moment.kind = kind;
  return {std::move(moment)};
}

const Moment* moment_in(const Call& call, std::size_t input) {
  const auto* pending = call.get_if<PendingValue>(input);
  if (pending == nullptr) return nullptr;
  const auto found = call.import.moments.find(key_of(*pending));
  const bool is_known = found != call.import.moments.end();
  return is_known && found->second.own_shape == pending->shape ? &found->second : nullptr;
}

bool is_mean_of(Steps& steps, const PendingValue& mean, std::size_t source, const Integers& shape) {
  return mean.function == 0 && steps[mean.step].mean_of == source &&
         mean.shape.size() == shape.size();
}

// `other` is the input that is not `moment`.
std::optional<NextMoment> with_constant(const Call& call, Moment moment, std::size_t other) {
  const std::string& type = call.node.type;
  const Constant& constant = *call.get_if<Constant>(other);
  if (!broadcasts_to(constant->shape, moment.shape)) {
    return std::nullopt;
  }
  if (type == "Mul" && moment.kind == Kind::inverse && !moment.gain) {
    moment.gain = constant;
    return NextMoment{moment};
  }
  if (type == "Sub" && moment.kind == Kind::scaled_mean && other == 0) {
    moment.bias = constant;
    return as(Kind::offset, moment);
  }
  if (constant->values.size() != 1) return std::nullopt;
  const double number = call.scalar(other);
  if (moment.kind == Kind::variance &&
      ((type == "Add" && number >= 0) || (type == "Max" && number == 0))) {
    moment.epsilon += number;
    return NextMoment{moment};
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

std::optional<NextMoment> with_computed(const Call& call, const Moment& moment,
                                        const PendingValue& pending) {
  if (call.node.type != "Mul" || moment.kind != Kind::inverse) return std::nullopt;
  if (pending.shape == moment.shape && call.steps().settle(pending) == moment.source) {
    return as(Kind::scaled_input, moment);
  }
  if (!is_mean_of(call.steps(), pending, moment.source, moment.shape)) return std::nullopt;
  return as(Kind::scaled_mean, moment);
}

std::optional<NextMoment> with_moment(const Call& call, Moment first, Moment second) {
  const std::string& type = call.node.type;
  if (first.source != second.source || first.shape != second.shape) return std::nullopt;
  if ((type == "Mul" || type == "Add") && first.kind > second.kind) std::swap(first, second);
  const auto is = [&](std::string_view operation, Kind left, Kind right) {
    return type == operation && first.kind == left && second.kind == right;
  };
  if (is("Mul", Kind::centred, Kind::centred)) return as(Kind::squared, first);
  if (is("Mul", Kind::zero, Kind::zero) || is("Sub", Kind::variance, Kind::zero)) {
    return NextMoment{first};
  }
  const bool scales_both = is("Add", Kind::scaled_input, Kind::offset) ||
                           is("Sub", Kind::scaled_input, Kind::scaled_mean);
  if (is("Div", Kind::centred, Kind::deviation) || is("Mul", Kind::centred, Kind::inverse) ||
      (scales_both && first.gain == second.gain && first.epsilon == second.epsilon)) {
    return NextMoment{second, true};
  }
  return std::nullopt;
}

std::optional<NextMoment> advance(const Call& call, const Moment& moment, std::size_t input,
                                  const PendingValue& result) {
  const std::string& type = call.node.type;
  if (type == "ReduceMean" || type == "GlobalAveragePool") {
    if (result.shape != Integers(moment.shape.size(), 1)) return std::nullopt;
    if (moment.kind == Kind::centred) return as(Kind::zero, moment);
    if (moment.kind == Kind::squared) return as(Kind::variance, moment);
    return std::nullopt;
  }
  if (type == "Sqrt" && moment.kind == Kind::variance) return as(Kind::deviation, moment);
  if (type == "Reciprocal" && moment.kind == Kind::deviation) return as(Kind::inverse, moment);
  if (type == "Neg" && moment.kind == Kind::scaled_mean) return as(Kind::offset, moment);
  const std::size_t other = 1 - input;
  if (call.inputs.size() != 2 || !call.has_input(other)) return std::nullopt;
  if (const Moment* second = moment_in(call, other)) return with_moment(call, moment, *second);
  const auto* pending = call.get_if<PendingValue>(other);
  return pending != nullptr ? with_computed(call, moment, *pending)
                            : with_constant(call, moment, other);
}

std::optional<NextMoment> next_moment(const Call& call, const PendingValue& result) {
  const auto* x = call.get_if<PendingValue>(0);
  const auto* mean = call.get_if<PendingValue>(1);
  if (call.node.type == "Sub" && x != nullptr && mean != nullptr &&
      call.steps()[mean->step].mean_of) {
    const std::size_t source = call.steps().settle(*x);
    if (is_mean_of(call.steps(), *mean, source, x->shape)) {
      return NextMoment{{Kind::centred, source, x->shape}};
    }
  }
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    if (const Moment* moment = moment_in(call, input)) return advance(call, *moment, input, result);
  }
  return std::nullopt;
}

}  // namespace

PendingValue follow_layer_norm(const Call& call, const PendingValue& result) {
  std::optional next = is_integer(result.type) ? std::nullopt : next_moment(call, result);
  if (!next) return result;
  Moment& moment = next->moment;
  if (next->is_complete) {
    return add_layer_norm(call.steps(), result.after(moment.source), moment.epsilon,
                          moment.gain.get(), moment.bias.get());
  }
  moment.own_shape = result.shape;
  call.import.moments[key_of(result)] = moment;
  return result;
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
  return input.after(
      steps.add(steps.view(input, shape), LayerNormSpec{epsilon}, std::move(values)));
}

}  // namespace kinglet::detail::onnx_graph
