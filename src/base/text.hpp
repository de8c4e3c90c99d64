#pragma once

// Text from a file may hold anything, at any length.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace kinglet::detail {

// Short, and with no control character for a terminal to obey.
inline std::string printable(std::string_view text, std::size_t longest = 100) {
  std::string result(text.substr(0, longest));
  for (std::size_t i = 0; i < result.size(); ++i) {
    const auto byte = static_cast<unsigned char>(result[i]);
    const bool is_second_range = i > 0 && result[i - 1] == '\xc2' && byte < 0xa0;
    if (is_second_range) result[i - 1] = '?';
    if (byte < 0x20 || byte == 0x7f || is_second_range) result[i] = '?';
  }
  return text.size() > longest ? result + "..." : result;
}

inline std::string in_quotes(std::string_view text) { return '"' + printable(text) + '"'; }

inline constexpr std::string_view decimal_digits = "0123456789";

// Replaces each run of digits with `rewrite(run)`.
template <class Rewrite>
std::string rewrite_numbers(std::string_view name, const Rewrite& rewrite) {
  std::string result;
  while (true) {
    const std::size_t start = std::min(name.find_first_of(decimal_digits), name.size());
    result += name.substr(0, start);
    name.remove_prefix(start);
    if (name.empty()) return result;
    const std::string_view run = name.substr(0, name.find_first_not_of(decimal_digits));
    result += rewrite(run);
    name.remove_prefix(run.size());
  }
}

// These sort as people expect: that of "fc2" comes before that of "fc10".
inline std::string natural_key(std::string_view name) {
  return rewrite_numbers(name, [](std::string_view run) {
    run.remove_prefix(std::min(run.find_first_not_of('0'), run.size()));
    return std::string(run.size(), '1') + '0' + std::string(run);
  });
}

}  // namespace kinglet::detail
