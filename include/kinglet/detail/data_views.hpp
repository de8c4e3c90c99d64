#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <kinglet/detail/data_layout.hpp>
#include <kinglet/detail/label_span.hpp>
#include <type_traits>
#include <vector>

// The types of data parameters. Each converts from a caller's container, and lives for one call.
namespace kinglet::detail {

template <class T>
concept Precision = std::same_as<T, float> || std::same_as<T, double>;

template <class Range>
using ElementOf = std::remove_cvref_t<decltype(*std::declval<Range&>().begin())>;

// Such as a std::deque of std::array.
template <class Range, class T>
concept ScatteredRows = !Contiguous<Range> && requires(Range& range) {
  range.end();
  requires std::same_as<ElementOf<Range>, std::array<T, Row<ElementOf<Range>>::size>>;
};

// Numbers to read.
template <class T>
class Values {
 public:
  Values() = default;

  template <Contiguous Data>
  Values(Data&& data)  // NOLINT(bugprone-forwarding-reference-overload): Values has no data()
      : size(detail::count_of(data)), layout(detail::layout_of(data)), borrowed_(std::data(data)) {
    static_assert(std::same_as<typename RowOf<Data>::Number, T>,
                  "the data must have the model's precision: float, or double for a "
                  "Model<Net, double>");
  }

  template <ScatteredRows<T> Range>
  Values(Range&& rows) {  // NOLINT(bugprone-forwarding-reference-overload): Values is no range
    for (const auto& row : rows) gathered_.insert(gathered_.end(), row.begin(), row.end());
    size = gathered_.size();
    layout.append(size / Row<ElementOf<Range>>::size);
    Row<ElementOf<Range>>::append_dimensions(layout);
  }

  Values(std::initializer_list<T> list) : size(list.size()), borrowed_(std::data(list)) {}

  template <std::size_t Length>
  Values(std::initializer_list<T[Length]> rows)
      : size(detail::count_of(rows)), layout(detail::layout_of(rows)), borrowed_(std::data(rows)) {}

  [[nodiscard]] const T* begin() const {
    return gathered_.empty() ? static_cast<const T*>(borrowed_) : gathered_.data();
  }

  std::size_t size = 0;
  DataLayout layout;

 private:
  const void* borrowed_ = nullptr;
  std::vector<T> gathered_;
};

// Numbers to write, or nothing.
template <class T>
struct OutputValues {
  OutputValues() = default;

  template <Contiguous Data>
  OutputValues(Data&& data)  // NOLINT(bugprone-forwarding-reference-overload): as for Values
      : is_given(true), size(detail::count_of(data)), layout(detail::layout_of(data)) {
    static_assert(std::same_as<typename RowOf<Data>::Number, T>,
                  "the output must have the model's precision: float, or double for a "
                  "Model<Net, double>");
    static_assert(!std::is_const_v<PointeeOf<Data>>, "the output must not be const");
    if constexpr (!std::is_const_v<PointeeOf<Data>>) {
      start = reinterpret_cast<T*>(std::data(data));
    }
  }

  bool is_given = false;
  T* start = nullptr;
  std::size_t size = 0;
  DataLayout layout;
};

// Class numbers to read.
struct Labels {
  Labels() = default;

  template <Contiguous Data>
  Labels(const Data& data)
      : span{std::data(data), detail::count_of(data), sizeof(typename RowOf<Data>::Number),
             std::is_signed_v<typename RowOf<Data>::Number>},
        layout(detail::layout_of(data)) {
    using Number = typename RowOf<Data>::Number;
    static_assert(std::integral<Number> && sizeof(Number) <= 8,
                  "labels are integers, one for each sample, not one-hot rows or fractions");
  }

  template <std::integral Label>
  Labels(std::initializer_list<Label> list)
      : span{std::data(list), list.size(), sizeof(Label), std::is_signed_v<Label>} {}

  LabelSpan span;
  DataLayout layout;
};

// What a loss compares the outputs with: one of the two is set.
template <class T>
struct Targets {
  Targets(const Values<T>& given) : values(&given) {}
  Targets(const Labels& given) : labels(&given) {}

  const Values<T>* values = nullptr;
  const Labels* labels = nullptr;
};

}  // namespace kinglet::detail
