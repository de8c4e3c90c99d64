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

double reference_loss(const detail::LossPlan& loss, const Values& output, const Values& target,
                      Values& gradient, Margin& margin) {
  gradient.resize(output.size());
  return std::visit(
      [&](const auto& kind) { return loss_of(kind, output, target, gradient, margin); }, loss);
}

ReferenceResult reference_batch(const detail::Plan& plan, const detail::LossPlan& loss,
                                const Values& parameters, const Values& inputs,
                                const Values& targets, PassOptions options) {
  const auto input_size = static_cast<std::size_t>(plan.input_size);
  const auto output_size = static_cast<std::size_t>(plan.output_size);
  const std::size_t samples = inputs.size() / input_size;
  const double divisor = divisor_of(loss, targets, samples);
  // Samples that do not depend on one another go singly, which takes far less memory.
  const std::size_t together = options.is_training && has_batch_norm(plan) ? samples : 1;
  ReferenceResult result;
  result.parameter_gradient.resize(plan.parameter_count);
  Values magnitudes(plan.parameter_count);
  for (std::size_t first = 0; first < samples; first += together) {
    ReferencePass pass(plan, parameters, row_of(inputs, first / together, together * input_size),
                       options);
    Values output_gradient;
    for (std::size_t index = 0; index < together; ++index) {
      const Values output = row_of(pass.output(), index, output_size);
      const Values target = row_of(targets, first + index, targets.size() / samples);
      Values gradient;
      result.loss += reference_loss(loss, output, target, gradient, pass.margin()) / divisor;
      for (const double value : gradient) output_gradient.push_back(value / divisor);
      result.correct += count_correct(loss, output, target);
    }
    const ReferencePass::Gradients gradients = pass.backward(output_gradient);
    append(result.outputs, pass.output());
    append(result.output_gradient, output_gradient);
    append(result.input_gradient, gradients.of_inputs);
    for (const Values& share : gradients.of_parameters) {
      for (std::size_t i = 0; i < plan.parameter_count; ++i) {
        result.parameter_gradient[i] += share[i];
        magnitudes[i] += std::abs(share[i]);
        result.parameter_gradient_scale = std::max(result.parameter_gradient_scale, magnitudes[i]);
      }
    }
    result.statistics = pass.statistics();
    result.margin.least = std::min(result.margin.least, pass.margin().least);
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
