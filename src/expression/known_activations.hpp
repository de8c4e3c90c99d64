#pragma once

// Activations are known by what they compute, so a user's own copy of one is treated alike.

#include <kinglet/detail/trace.hpp>
#include <optional>
#include <string>

namespace kinglet::detail {

template <Activation Known>
bool computes(const Expression& function) {
  static const Expression known = trace_activation(Known{});
  return function == known;
}

// The slope, if the function is a LeakyRelu.
std::optional<double> leaky_slope(const Expression& function);

// Such as "Relu" or "LeakyRelu<0.2>", if the function is a built-in activation.
std::optional<std::string> built_in_name(const Expression& function);

}  // namespace kinglet::detail
