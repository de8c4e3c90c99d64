#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace kinglet::detail {

// Any bytes as a C++ string literal in printable ASCII, which is harmless on a terminal too.
inline std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    // A question mark could start a trigraph.
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += is_plain ? std::string(1, letter) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

// A name from a file, for a message.
inline std::string quoted_name(std::string_view name) {
  constexpr std::size_t longest = 200;
  return string_literal(name.substr(0, longest)) + (name.size() > longest ? "..." : "");
}

}  // namespace kinglet::detail
