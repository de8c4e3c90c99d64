#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <kinglet/count.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kinglet::detail {

template <class Text>
concept ColumnName = std::constructible_from<std::string, const Text&>;

// A column's name, or else its index.
struct Column {
  template <ColumnName Text>
  Column(const Text& text) : name(std::in_place, text) {}

  template <Integer Index>
  Column(Index number) : index(Count(number)) {}

  std::optional<std::string> name;
  std::int64_t index = 0;
};

// A field of an option struct that takes one column, a braced list of them, or a container.
struct Columns {
  Columns() = default;
  Columns(std::initializer_list<Column> columns) : list(columns) {}

  template <class One>
    requires ColumnName<One> || Integer<One>
  Columns(const One& column) : list(1, Column(column)) {}

  template <class Range>
    requires(!ColumnName<Range>) && requires(const Range& range) { Column(*range.begin()); }
  Columns(const Range& range) {
    for (const auto& column : range) list.emplace_back(column);
  }

  std::vector<Column> list;
};

}  // namespace kinglet::detail
