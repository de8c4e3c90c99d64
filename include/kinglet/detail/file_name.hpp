#pragma once

#include <concepts>
#include <string>

namespace kinglet::detail {

// A parameter that takes any string or a std::filesystem::path, without the cost of compiling
// <filesystem> in every user's file.
class FileName {
 public:
  template <class Text>
    requires std::constructible_from<std::string, const Text&>
  FileName(const Text& text) : text_(text) {}

  [[nodiscard]] const std::string& string() const { return text_; }

 private:
  std::string text_;
};

}  // namespace kinglet::detail
