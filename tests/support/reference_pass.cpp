#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tests/support/reference.hpp"

namespace kinglet::test {
namespace {

template <class Spec>
bool is(const detail::PlannedLayer& layer) {
  return std::holds_alternative<Spec>(layer.description.spec);
}

Dual sum_of(const Values& terms, int /*variable*/) {
  return {std::accumulate(terms.begin(), terms.end(), 0.0), 1};
}

Dual product_of(const Values& factors, int variable) {
  Dual product{1, 1};
  for (int index = 0; const double factor : factors) {
    product.value *= factor;
    if (index++ != variable) product.slope *= factor;
  }
  return product;
}

// The places of one channel's values in all samples.
std::vector<std::size_t> places_of(Shape shape, std::size_t channel, std::size_t samples) {
  const auto size = static_cast<std::size_t>(shape.size());
  const std::size_t positions = size / static_cast<std::size_t>(shape[0]);
  std::vector<std::size_t> places(samples * positions);
  for (std::size_t i = 0; i < places.size(); ++i) {
    places[i] = i / positions * size + channel * positions + i % positions;
  }
  return places;
}

double mean_of(const std::vector<std::size_t>& places, const auto& term) {
  long double sum = 0;  // in double, a long sum would round more than the kernels' do
  for (const std::size_t place : places) sum += term(place);
  return static_cast<double>(sum / static_cast<long double>(places.size()));
}

}  // namespace

bool has_batch_norm(const detail::Plan& plan) {
  return std::ranges::any_of(plan.layers, is<detail::BatchNormSpec>);
}

ReferencePass::ReferencePass(const detail::Plan& plan, const Values& parameters,
                             const Values& inputs, PassOptions options)
    : plan_(plan),
      parameters_(parameters),
      options_(options),
      samples_(inputs.size() / static_cast<std::size_t>(plan.input_size)),
      output_(in_turn(0, plan.layers.size(), add({inputs}))) {}

ReferencePass::Gradients ReferencePass::backward(Values gradient) {
  parameter_gradients_.assign(samples_, Values(plan_.parameter_count));
  output_->gradient = std::move(gradient);
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    if (node->pass_back && !node->gradient.empty()) node->pass_back(node->gradient);
  }
  return {nodes_.front().gradient, std::move(parameter_gradients_)};
}

void ReferencePass::Node::add_gradient(std::size_t index, double term) {
  if (gradient.empty()) gradient.resize(values.size());
  gradient[index] += term;
}

ReferencePass::Node* ReferencePass::add(Node node) { return &nodes_.emplace_back(std::move(node)); }

std::size_t ReferencePass::after(std::size_t index) const {
  return index + 1 + static_cast<std::size_t>(plan_.layers[index].inner_count);
}

ReferencePass::Node* ReferencePass::in_turn(std::size_t begin, std::size_t end, Node* x) {
  for (std::size_t index = begin; index < end; index = after(index)) {
    const detail::PlannedLayer& layer = plan_.layers[index];
    x = layer_at(index, x);
    if (layer.description.activation && !is<detail::CombineSpec>(layer)) {
      const auto activation = [&](const Values& inputs, int variable) {
        return reference_function(*layer.description.activation, inputs, variable, margin_);
      };
      // A derivative that is found from the output, as Tanh's is, inherits the output's error.
      x = elementwise(activation, {{x, layer.output}}, layer.output, options_.jitter);
    }
    if (const auto* keep = std::get_if<detail::KeepSpec>(&layer.description.spec)) {
      kept_[keep->name.text()] = x;
    }
  }
  return x;
}

std::vector<ReferencePass::Result> ReferencePass::branches(std::size_t index, Node* x) {
  std::vector<Result> results;
  for (std::size_t branch = index + 1; branch < after(index); branch = after(branch)) {
    results.push_back({in_turn(branch, after(branch), x), plan_.layers[branch].output});
  }
  return results;
}

ReferencePass::Node* ReferencePass::layer_at(std::size_t index, Node* x) {
  const detail::PlannedLayer& layer = plan_.layers[index];
  const Shape shape = layer.output;
  if (is<detail::BlockSpec>(layer)) return in_turn(index + 1, after(index), x);
  if (is<detail::ResidualSpec>(layer)) {
    return elementwise(sum_of, {{x, shape}, {in_turn(index + 1, after(index), x), shape}}, shape);
  }
  if (is<detail::AddSpec>(layer)) return elementwise(sum_of, branches(index, x), shape);
  if (is<detail::MultiplySpec>(layer)) return elementwise(product_of, branches(index, x), shape);
  if (is<detail::CombineSpec>(layer)) {
    const auto functor = [&](const Values& inputs, int variable) {
      return reference_function(*layer.description.activation, inputs, variable, margin_);
    };
    return elementwise(functor, branches(index, x), shape);
  }
  if (is<detail::ConcatSpec>(layer)) return concatenate(branches(index, x));
  if (const auto* recall = std::get_if<detail::RecallSpec>(&layer.description.spec)) {
    return kept_.at(recall->name.text());
  }
  return each_sample(layer, is<detail::BatchNormSpec>(layer) ? standardize(layer, x) : x);
}

ReferencePass::Node* ReferencePass::each_sample(const detail::PlannedLayer& layer, Node* x) {
  const auto input_size = static_cast<std::size_t>(layer.input.size());
  Values outputs;
  for (std::size_t sample = 0; sample < samples_; ++sample) {
    const Values output = reference_layer({.layer = layer,
                                           .parameters = parameters_,
                                           .input = row_of(x->values, sample, input_size),
                                           .margin = margin_,
                                           .jitter = options_.jitter});
    outputs.insert(outputs.end(), output.begin(), output.end());
  }
  const auto pass_back = [=, this, &layer](const Values& gradient) {
    for (std::size_t sample = 0; sample < samples_; ++sample) {
      const Values of_output =
          jittered(row_of(gradient, sample, gradient.size() / samples_), options_.jitter);
      Values of_input(input_size);
      reference_layer({layer, parameters_, row_of(x->values, sample, input_size), margin_,
                       &of_output, &of_input, &parameter_gradients_[sample], options_.jitter});
      for (std::size_t i = 0; i < input_size; ++i) {
        x->add_gradient(sample * input_size + i, of_input[i]);
      }
    }
  };
  return add({jittered(std::move(outputs), options_.jitter), {}, pass_back});
}

ReferencePass::Node* ReferencePass::standardize(const detail::PlannedLayer& layer, Node* x) {
  const auto& spec = std::get<detail::BatchNormSpec>(layer.description.spec);
  const std::size_t weights = layer.tensors[0].offset;
  const bool is_frozen = weights >= options_.frozen.begin && weights < options_.frozen.end;
  const bool of_batch = options_.is_training && !is_frozen;
  Node* const y = add({x->values});
  Values deviations;
  for (std::size_t channel = 0; std::cmp_less(channel, layer.input[0]); ++channel) {
    const std::vector places = places_of(layer.input, channel, samples_);
    const std::size_t mean_at = layer.fixed[0].offset + channel;
    const std::size_t variance_at = layer.fixed[1].offset + channel;
    double mean = parameters_[mean_at];
    double variance = parameters_[variance_at];
    if (of_batch) {
      mean = mean_of(places, [&](std::size_t i) { return x->values[i]; }) * (1 + options_.jitter);
      variance = mean_of(places, [&](std::size_t i) { return std::pow(x->values[i] - mean, 2); });
      const auto count = static_cast<double>(places.size());
      statistics_[mean_at] = std::lerp(parameters_[mean_at], mean, spec.momentum);
      statistics_[variance_at] =
          std::lerp(parameters_[variance_at], variance * count / (count - 1), spec.momentum);
    }
    deviations.push_back(std::sqrt(variance + spec.epsilon));
    for (const std::size_t i : places) y->values[i] = (x->values[i] - mean) / deviations.back();
  }
  y->pass_back = [=, this, &layer](const Values& gradient) {
    for (std::size_t channel = 0; channel < deviations.size(); ++channel) {
      const std::vector places = places_of(layer.input, channel, samples_);
      // Every value moves the batch's mean and its variance.
      const double share = of_batch ? 1 + options_.jitter : 0;
      const double by_mean = mean_of(places, [&](std::size_t i) { return gradient[i]; });
      const double by_variance =
          mean_of(places, [&](std::size_t i) { return gradient[i] * y->values[i]; });
      for (const std::size_t i : places) {
        const double shared = share * (by_mean + y->values[i] * by_variance);
        x->add_gradient(i, (gradient[i] - shared) / deviations[channel]);
      }
    }
  };
  return y;
}

ReferencePass::Node* ReferencePass::concatenate(const std::vector<Result>& parts) {
  std::vector<std::pair<Node*, std::size_t>> sources;
  Values values;
  for (std::size_t sample = 0; sample < samples_; ++sample) {
    for (const Result& part : parts) {
      const auto size = static_cast<std::size_t>(part.shape.size());
      for (std::size_t i = sample * size; i < (sample + 1) * size; ++i) {
        sources.emplace_back(part.node, i);
        values.push_back(part.node->values[i]);
      }
    }
  }
  const auto pass_back = [sources](const Values& gradient) {
    for (std::size_t i = 0; const auto& [node, place] : sources) {
      node->add_gradient(place, gradient[i++]);
    }
  };
  return add({std::move(values), {}, pass_back});
}

ReferencePass::Node* ReferencePass::elementwise(const Function& function,
                                                const std::vector<Result>& operands, Shape shape,
                                                double slope_jitter) {
  struct Slope {
    Node* node;
    std::size_t place;
    double value;
  };
  std::vector<Slope> slopes;  // of each value, by each operand
  const auto size = static_cast<std::size_t>(shape.size());
  Values values(samples_ * size);
  Values inputs(operands.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t k = 0; const auto& [node, from] : operands) {
      const std::size_t place = from == shape
                                    ? i
                                    : i / size * std::size_t(from.size()) +
                                          std::size_t(broadcast_source(from, shape, int(i % size)));
      slopes.push_back({node, place, 0});
      inputs[k++] = node->values[place];
    }
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const Dual result = function(inputs, static_cast<int>(k));
      values[i] = result.value;
      slopes[i * inputs.size() + k].value = result.slope + slope_jitter * result.value;
    }
  }
  auto pass_back = [slopes = std::move(slopes), count = inputs.size()](const Values& gradient) {
    for (std::size_t i = 0; const Slope& slope : slopes) {
      slope.node->add_gradient(slope.place, slope.value * gradient[i++ / count]);
    }
  };
  return add({jittered(std::move(values), options_.jitter), {}, std::move(pass_back)});
}

}  // namespace kinglet::test
