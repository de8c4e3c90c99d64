#pragma once

#include <string>
#include <string_view>

namespace kinglet::detail {

// Dimensions as text: "6x4x4".
template <class Dimensions>
std::string join(const Dimensions& dimensions, std::string_view separator) {
  std::string text;
  for (const auto dimension : dimensions) {
    if (!text.empty()) text += separator;
    text += std::to_string(dimension);
  }
  return text;
}

}  // namespace kinglet::detail
