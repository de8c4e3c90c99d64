#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kinglet::detail::csv {

// A file has one decimal mark. This tells it from the numbers that can be read in only one way.
class DecimalMark {
 public:
  // `given` is the caller's mark, or 0.
  DecimalMark(char given, char separator);

  // Learns from a cell, before any is read.
  void observe(std::string_view cell);

  // '.', ',' or, while no number has shown it, 0.
  [[nodiscard]] char mark() const { return mark_; }

  struct Reading {
    std::optional<std::string> plain = {};  // as plain_number gives it
    std::string doubt = {};                 // if there is a number, but not for certain
  };
  Reading read(std::string_view cell);

 private:
  char mark_;
  char separator_;
  bool is_certain_;
  bool groups_;  // whether the other mark is known to group thousands
};

}  // namespace kinglet::detail::csv
