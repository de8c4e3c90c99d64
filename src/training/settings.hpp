#pragma once

#include <string_view>
#include <type_traits>

#include "src/model/make_executor.hpp"

// Turns what callers set into what executors take, or throws in the name of `call`.
namespace kinglet::detail {

template <class T>
inline constexpr std::string_view precision_name = std::is_same_v<T, float> ? "float" : "double";

template <class T>
void check_loss(std::string_view call, const Plan& plan, const LossPlan& loss);

}  // namespace kinglet::detail
