#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <kinglet/detail/data_views.hpp>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

namespace kinglet::detail {

template <class Range>
concept AnyScatteredRows = ScatteredRows<Range, float> || ScatteredRows<Range, double>;

// A field of an option struct that refers to data of either precision, or to labels, or to nothing.
// It keeps a braced list or a temporary, which would not outlive the struct's initializer.
struct AnyData {
  using List = std::vector<double>;

  AnyData() = default;

  template <Contiguous Data>
  AnyData(Data&& data) {  // NOLINT(bugprone-forwarding-reference-overload): AnyData has no data()
    if constexpr (!std::is_reference_v<Data> && std::move_constructible<Data>) {
      const auto kept = std::make_shared<Data>(std::forward<Data>(data));
      owner = kept;
      refer_to(*kept);
    } else {
      refer_to(data);
    }
  }

  template <AnyScatteredRows Range>
  AnyData(Range&& rows) {  // NOLINT(bugprone-forwarding-reference-overload): AnyData is no range
    held.emplace<Values<typename ElementOf<Range>::value_type>>(rows);
  }

  AnyData(std::initializer_list<double> list) : held(List(list)) {}

  template <std::integral Whole>
  AnyData(std::initializer_list<Whole> list) : held(List(list.begin(), list.end())) {}

  template <std::size_t Length>
  AnyData(std::initializer_list<double[Length]> rows) {
    List& list = held.emplace<List>();
    for (const auto& row : rows) list.insert(list.end(), row, row + Length);
  }

  [[nodiscard]] bool is_given() const { return held.index() != 0; }

  std::variant<std::monostate, Values<float>, Values<double>, Labels, List> held;
  std::shared_ptr<const void> owner;

 private:
  template <class Data>
  void refer_to(Data& data) {
    using Number = typename RowOf<Data>::Number;
    if constexpr (Precision<Number>) {
      held.emplace<Values<Number>>(data);
    } else {
      held.emplace<Labels>(data);
    }
  }
};

}  // namespace kinglet::detail
