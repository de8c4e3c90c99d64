#pragma once

#include <cstddef>
#include <kinglet/detail/layer_arguments.hpp>
#include <string_view>

namespace kinglet {
namespace detail {

KINGLET_REASON(name_length, "the name of a Keep or a Recall has 1 to 63 bytes");
KINGLET_REASON(unknown_name, "no Keep before this Recall has its name");

// A string literal as a template argument.
template <std::size_t Size>
struct Literal {
  constexpr Literal(const char (&letters)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = letters[i];
  }
  [[nodiscard]] constexpr std::string_view view() const { return {text, Size - 1}; }

  char text[Size] = {};
};

// A spec holds its name itself, so that it stays a plain value. One that is too long is empty.
class ValueName {
 public:
  constexpr ValueName(std::string_view name = {})
      : size_(name.size() <= sizeof(text_) ? static_cast<unsigned char>(name.size()) : 0) {
    for (std::size_t i = 0; i < size_; ++i) text_[i] = name[i];
  }
  [[nodiscard]] constexpr std::string_view text() const { return {text_, size_}; }
  constexpr bool operator==(const ValueName& other) const { return text() == other.text(); }

 private:
  char text_[63] = {};
  unsigned char size_;
};

// What these two do is up to the Walk, which knows the names so far.
struct NamingSpec {
  ValueName name;

  constexpr void fields(auto& field) { field("name", name, AsArgument{}); }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (name.text().empty()) return name_length;
    return input;
  }
  static constexpr Tensor build(auto& /*graph*/, Tensor x, Shape /*output*/) { return x; }
  constexpr bool operator==(const NamingSpec&) const = default;
};

struct KeepSpec : NamingSpec {
  static constexpr std::string_view kind = "Keep";
};

struct RecallSpec : NamingSpec {
  static constexpr std::string_view kind = "Recall";
};

}  // namespace detail

/// Passes its input on, and gives it a name for Recall.
template <detail::Literal Name>
struct Keep : detail::PassingLayer {
  static constexpr detail::KeepSpec spec{{detail::ValueName(Name.view())}};
};

/// Ignores its input, and gives the value of the last Keep of that name that is written before it.
template <detail::Literal Name>
struct Recall : detail::PlainLayer {
  static constexpr detail::RecallSpec spec{{detail::ValueName(Name.view())}};
};

}  // namespace kinglet
