#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/model/model_state.hpp"
#include "src/training/settings.hpp"

// Finds and names what is not finite among parameters and gradients.
namespace kinglet::detail {

template <class T>
std::optional<std::size_t> first_not_finite(std::span<const T> values) {
  const auto found = std::ranges::find_if(values, [](T value) { return !std::isfinite(value); });
  if (found == values.end()) return std::nullopt;
  return static_cast<std::size_t>(found - values.begin());
}

template <class T>
double largest_magnitude(std::span<const T> values) {
  double largest = 0;
  for (const T value : values) largest = std::max<double>(largest, std::abs(value));
  return largest;
}

// The sign of a NaN differs between processors, and tells the reader nothing.
inline std::string text_of(double value) {
  return std::isnan(value) ? "NaN" : fmt::format("{:g}", value);
}

inline std::string name_parameter(const Plan& plan, std::size_t index) {
  if (plan.layers.empty()) return fmt::format("element {}", index);
  std::string owner;
  for (std::size_t layer = 0; layer < plan.layers.size(); ++layer) {
    for (const ParameterTensor& tensor : plan.layers[layer].tensors) {
      if (tensor.offset > index) continue;
      owner = fmt::format("a {} of {}, layer {}", tensor.name, plan.layers[layer].name, layer + 1);
    }
  }
  return fmt::format("parameter {} ({})", index, owner);
}

// One of what a Minimizer was given, counted from 0.
template <class T>
std::string name_trained(const ModelState<T>& model, std::size_t index) {
  return fmt::format("the {} in place {} of those that are trained",
                     model.is_variable() ? "Variable" : "Model", index + 1);
}

// The values with 0 in place of the frozen ones, which no update reads.
template <class T>
std::vector<T> without_frozen(std::span<const T> values, std::span<const ParameterRange> ranges) {
  std::vector<T> result(values.begin(), values.end());
  for (const ParameterRange& range : ranges) {
    if (range.frozen) std::fill(result.data() + range.begin, result.data() + range.end, 0);
  }
  return result;
}

template <class T>
std::optional<std::string> bad_parameter(const Plan& plan, std::span<const T> parameters) {
  const auto index = first_not_finite(parameters);
  if (!index) return std::nullopt;
  return fmt::format("{} is {}", name_parameter(plan, *index), text_of(parameters[*index]));
}

template <class T>
std::optional<std::string> bad_penalties(const UpdateRule& rule, std::span<const T> trainable) {
  double penalty = 0;
  double squared_norm = 0;
  for (const double parameter : trainable) {
    const double size = std::abs(parameter);
    penalty += (rule.l1_penalty + rule.l2_penalty * size) * size;
    if (size > 0) squared_norm += std::pow(rule.l1_penalty + 2 * rule.l2_penalty * size, 2);
  }
  if (std::max(penalty, squared_norm) <= std::numeric_limits<T>::max()) return std::nullopt;
  return fmt::format(
      "the penalties overflow {} (the largest parameter has the magnitude {:g}); lower them or the "
      "learning rate",
      precision_name<T>, largest_magnitude(trainable));
}

}  // namespace kinglet::detail
