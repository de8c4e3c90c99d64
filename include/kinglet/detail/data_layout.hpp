#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace kinglet::detail {

// What a caller's container says about the order of its values.
struct DataLayout {
  enum class Order : std::uint8_t { row_major, column_major, scattered };
  static constexpr std::size_t max_rank = 8;

  Order order = Order::row_major;
  std::size_t rank = 0;  // 0 or 1 where there is nothing to check
  std::size_t dimensions[max_rank] = {};

  // Beyond max_rank, the outermost dimensions are merged.
  void append(std::size_t dimension) {
    if (rank == max_rank) {
      dimensions[0] *= dimensions[1];
      for (std::size_t axis = 2; axis < max_rank; ++axis) dimensions[axis - 1] = dimensions[axis];
      --rank;
    }
    dimensions[rank++] = dimension;
  }
};

// A number, or a fixed array of them, perhaps nested.
template <class Element>
struct Row {
  using Number = Element;
  static constexpr std::size_t size = 1;
  static void append_dimensions(DataLayout& /*layout*/) {}
};

template <class Element, std::size_t Length>
struct Row<std::array<Element, Length>> {
  using Number = typename Row<Element>::Number;
  static constexpr std::size_t size = Length * Row<Element>::size;
  static void append_dimensions(DataLayout& layout) {
    layout.append(Length);
    Row<Element>::append_dimensions(layout);
  }
};

template <class Element, std::size_t Length>
struct Row<Element[Length]> : Row<std::array<Element, Length>> {};

template <class Data>
concept Contiguous = requires(Data& data) {
  requires std::is_pointer_v<decltype(std::data(data))>;
  { std::size(data) } -> std::integral;
};

template <Contiguous Data>
using PointeeOf = std::remove_pointer_t<decltype(std::data(std::declval<Data&>()))>;

template <Contiguous Data>
using RowOf = Row<std::remove_cv_t<PointeeOf<Data>>>;

// A matrix with no rowStride() and colStride() is taken as dense and row-major.
template <class Matrix>
DataLayout matrix_layout(const Matrix& matrix) {
  const auto rows = static_cast<std::size_t>(matrix.rows());
  const auto columns = static_cast<std::size_t>(matrix.cols());
  DataLayout layout{.rank = rows > 1 && columns > 1 ? 2U : 0U, .dimensions = {rows, columns}};
  if constexpr (requires { matrix.rowStride() + matrix.colStride(); }) {
    const auto has_strides = [&](std::size_t down, std::size_t across) {
      return (rows <= 1 || static_cast<std::size_t>(matrix.rowStride()) == down) &&
             (columns <= 1 || static_cast<std::size_t>(matrix.colStride()) == across);
    };
    if (rows == 0 || columns == 0 || has_strides(columns, 1)) return layout;
    layout.order =
        has_strides(1, rows) ? DataLayout::Order::column_major : DataLayout::Order::scattered;
  } else if constexpr (requires { Matrix::IsRowMajor; }) {
    if (!Matrix::IsRowMajor) layout.order = DataLayout::Order::column_major;
  }
  return layout;
}

template <Contiguous Data>
DataLayout layout_of(Data& data) {
  DataLayout layout;
  if constexpr (requires { data.rows() + data.cols(); }) {
    layout = detail::matrix_layout(data);
  } else if constexpr (requires { std::size_t(*data.shape().begin()); }) {
    for (const auto dimension : data.shape()) layout.append(static_cast<std::size_t>(dimension));
  } else {
    layout.append(static_cast<std::size_t>(std::size(data)));
    RowOf<Data>::append_dimensions(layout);
  }
  return layout;
}

// How many numbers `data` holds.
template <Contiguous Data>
std::size_t count_of(Data& data) {
  using Number = typename RowOf<Data>::Number;
  static_assert(sizeof(PointeeOf<Data>) == RowOf<Data>::size * sizeof(Number));
  return static_cast<std::size_t>(std::size(data)) * RowOf<Data>::size;
}

}  // namespace kinglet::detail
