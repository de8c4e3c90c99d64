#include "tests/support/reference.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "src/base/random.hpp"

namespace kinglet::test {
namespace {

double loss_of(const detail::ElementwiseLossPlan& loss, const Values& output, const Values& target,
               Values& gradient, Margin& margin) {
  const auto count = static_cast<double>(output.size());
  long double sum = 0;  // in double, a long sum would round more than the kernels' do
  for (std::size_t i = 0; i < output.size(); ++i) {
    const Dual term = reference_function(loss.function, {output[i], target[i]}, 0, margin);
    sum += term.value;
    gradient[i] = term.slope / count;
  }
  return static_cast<double>(sum / count);
}

double loss_of(const detail::SampleLossPlan& loss, const Values& output, const Values& target,
               Values& gradient, Margin& margin) {
  Values inputs = output;
  inputs.insert(inputs.end(), target.begin(), target.end());
  Dual result;
  for (std::size_t i = 0; i < output.size(); ++i) {
    result = reference_function(loss.function, inputs, static_cast<int>(i), margin);
    gradient[i] = result.slope;
  }
  return result.value;
}

double class_weight(const detail::CrossEntropyPlan& loss, std::size_t label) {
  return loss.class_weights.empty() ? 1 : loss.class_weights.at(label);
}

double loss_of(const detail::CrossEntropyPlan& loss, const Values& output, const Values& target,
               Values& gradient, Margin& margin) {
  const auto label = static_cast<std::size_t>(target[0]);
  const double largest = *std::ranges::max_element(output);
  // In double, these sums over many classes would round more than the kernels' do.
  long double sum = 0;
  for (const double logit : output) {
    sum += std::exp(logit - largest);
    margin.note(logit, largest);
  }
  long double result = 0;
  long double all_shares = 0;
  Values shares;
  for (std::size_t wanted = 0; wanted < output.size(); ++wanted) {
    shares.push_back(class_weight(loss, wanted) *
                     ((wanted == label ? 1 - loss.label_smoothing : 0) +
                      loss.label_smoothing / static_cast<double>(output.size())));
    all_shares += shares.back();
    if (shares.back() != 0) result += shares.back() * (std::log(sum) - (output[wanted] - largest));
  }
  for (std::size_t i = 0; i < output.size(); ++i) {
    gradient[i] = static_cast<double>(all_shares * std::exp(output[i] - largest) / sum - shares[i]);
  }
  return static_cast<double>(result);
}

double divisor_of(const detail::LossPlan& loss, const Values& targets, std::size_t samples) {
  const auto* cross_entropy = std::get_if<detail::CrossEntropyPlan>(&loss);
  if (cross_entropy == nullptr) return static_cast<double>(samples);
  return std::accumulate(targets.begin(), targets.end(), 0.0, [&](double sum, double label) {
    return sum + class_weight(*cross_entropy, static_cast<std::size_t>(label));
  });
}

std::size_t count_correct(const detail::LossPlan& loss, const Values& output,
                          const Values& target) {
  if (std::holds_alternative<detail::CrossEntropyPlan>(loss)) {
    return double(std::ranges::max_element(output) - output.begin()) == target[0] ? 1 : 0;
  }
  const auto* elementwise = std::get_if<detail::ElementwiseLossPlan>(&loss);
  if (elementwise == nullptr || !elementwise->is_binary) return 0;
  std::size_t count = 0;
  for (std::size_t i = 0; i < output.size(); ++i)
    count += (output[i] > 0) == (target[i] > 0.5) ? 1U : 0U;
  return count;
}

void append(Values& to, const Values& values) { to.insert(to.end(), values.begin(), values.end()); }

void add(Values& to, const Values& values) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] += values[i];
}

bool is_residual(const detail::PlannedLayer& layer) {
  return std::holds_alternative<detail::ResidualSpec>(layer.description.spec);
}

}  // namespace

Values row_of(const Values& rows, std::size_t index, std::size_t size) {
  const auto row = std::span(rows).subspan(index * size, size);
  return {row.begin(), row.end()};
}

Values jittered(Values values, double share) {
  if (share == 0) return values;
  const detail::RandomStream random(std::bit_cast<std::uint64_t>(share),
                                    detail::RandomUse::dropout);
  for (double& value : values) {
    value *= random.fraction(std::bit_cast<std::uint64_t>(value)) < 0.5 ? 1 - share : 1 + share;
  }
  return values;
}

ReferenceSample::ReferenceSample(const detail::Plan& plan, const Values& parameters,
                                 const Values& input, double jitter)
    : plan_(plan),
      parameters_(parameters),
      jitter_(jitter),
      inputs_(plan.layers.size()),
      slopes_(plan.layers.size()),
      output_(forward(0, plan.layers.size(), input)) {}

std::size_t ReferenceSample::after(std::size_t layer) const {
  return layer + 1 + static_cast<std::size_t>(plan_.layers[layer].inner_count);
}

Values ReferenceSample::forward(std::size_t begin, std::size_t end, Values values) {
  for (std::size_t index = begin; index < end; index = after(index)) {
    const detail::PlannedLayer& layer = plan_.layers[index];
    inputs_[index] = values;
    values = reference_layer({.layer = layer,
                              .parameters = parameters_,
                              .input = inputs_[index],
                              .margin = margin_,
                              .jitter = jitter_});
    if (is_residual(layer)) add(values, forward(index + 1, after(index), inputs_[index]));
    slopes_[index].assign(values.size(), 1.0);
    for (std::size_t i = 0; layer.description.activation && i < values.size(); ++i) {
      const Dual result =
          reference_function(*layer.description.activation, {values[i]}, 0, margin_);
      values[i] = result.value;
      // A derivative that is found from the output, as Tanh's is, inherits the output's error.
      slopes_[index][i] = result.slope + jitter_ * result.value;
    }
    values = jittered(std::move(values), jitter_);
  }
  return values;
}

Values ReferenceSample::backward(std::size_t begin, std::size_t end, Values gradient,
                                 Values& parameter_gradient) {
  if (begin == end) return gradient;
  gradient = backward(after(begin), end, std::move(gradient), parameter_gradient);
  for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] *= slopes_[begin][i];
  gradient = jittered(std::move(gradient), jitter_);
  const detail::PlannedLayer& layer = plan_.layers[begin];
  Values input_gradient(inputs_[begin].size());
  reference_layer({layer, parameters_, inputs_[begin], margin_, &gradient, &input_gradient,
                   &parameter_gradient, jitter_});
  if (is_residual(layer)) {
    add(input_gradient, backward(begin + 1, after(begin), gradient, parameter_gradient));
  }
  return input_gradient;
}

Values ReferenceSample::backward(Values gradient, Values& parameter_gradient) {
  return backward(0, plan_.layers.size(), std::move(gradient), parameter_gradient);
}

double reference_loss(const detail::LossPlan& loss, const Values& output, const Values& target,
                      Values& gradient, Margin& margin) {
  gradient.resize(output.size());
  return std::visit(
      [&](const auto& kind) { return loss_of(kind, output, target, gradient, margin); }, loss);
}

ReferenceResult reference_batch(const detail::Plan& plan, const detail::LossPlan& loss,
                                const Values& parameters, const Values& inputs,
                                const Values& targets, double jitter) {
  const auto input_size = static_cast<std::size_t>(plan.input_size);
  const std::size_t samples = inputs.size() / input_size;
  const double divisor = divisor_of(loss, targets, samples);
  ReferenceResult result;
  result.parameter_gradient.resize(plan.parameter_count);
  Values magnitudes(plan.parameter_count);
  for (std::size_t index = 0; index < samples; ++index) {
    ReferenceSample sample(plan, parameters, row_of(inputs, index, input_size), jitter);
    const Values target = row_of(targets, index, targets.size() / samples);
    Values gradient;
    result.loss +=
        reference_loss(loss, sample.output(), target, gradient, sample.margin()) / divisor;
    for (double& value : gradient) value /= divisor;
    result.correct += count_correct(loss, sample.output(), target);

    Values parameter_gradient(plan.parameter_count);
    append(result.outputs, sample.output());
    append(result.output_gradient, gradient);
    append(result.input_gradient, sample.backward(gradient, parameter_gradient));
    for (std::size_t i = 0; i < plan.parameter_count; ++i) {
      result.parameter_gradient[i] += parameter_gradient[i];
      magnitudes[i] += std::abs(parameter_gradient[i]);
      result.parameter_gradient_scale = std::max(result.parameter_gradient_scale, magnitudes[i]);
    }
  }
  return result;
}

void ReferenceAdam::update(const detail::UpdateRule& rule, const Values& gradient,
                           Values& parameters) {
  first_.resize(gradient.size());
  second_.resize(gradient.size());
  ++steps_;
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const double slope = gradient[i] + rule.weight_decay * parameters[i];
    first_[i] = rule.beta1 * first_[i] + (1 - rule.beta1) * slope;
    second_[i] = rule.beta2 * second_[i] + (1 - rule.beta2) * slope * slope;
    const double mean = first_[i] / (1 - std::pow(rule.beta1, steps_));
    const double variance = second_[i] / (1 - std::pow(rule.beta2, steps_));
    parameters[i] -= rule.learning_rate * mean / (std::sqrt(variance) + rule.epsilon);
  }
}

}  // namespace kinglet::test
