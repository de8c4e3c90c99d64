#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <kinglet/detail/compiler.hpp>
#include <kinglet/detail/data_layout.hpp>
#include <span>
#include <type_traits>

// The arguments of kinglet::embed::predict: containers as the library takes them, or pointers.
namespace kinglet::detail::embedded {

template <class Data>
concept Pointer = std::is_pointer_v<std::remove_cvref_t<Data>>;

template <class Data>
concept Numbers = Pointer<Data> || Contiguous<Data>;

template <Numbers Data>
KINGLET_ALWAYS_INLINE inline auto* first_number(Data& data) {
  if constexpr (Pointer<Data>) {
    return data;
  } else {
    using Number = typename RowOf<Data>::Number;
    return reinterpret_cast<
        std::conditional_t<std::is_const_v<PointeeOf<Data>>, const Number, Number>*>(
        std::data(data));
  }
}

template <Numbers Data>
using NumberOf = std::remove_cvref_t<decltype(*first_number(std::declval<Data&>()))>;

// How many numbers a type holds, or 0 if only an object can tell.
template <class Data>
inline constexpr std::size_t fixed_size = 0;
template <class Element, std::size_t Length>
inline constexpr std::size_t fixed_size<Element[Length]> = Row<Element[Length]>::size;
template <class Element, std::size_t Length>
inline constexpr std::size_t fixed_size<std::array<Element, Length>> = Row<Element[Length]>::size;
template <class Element, std::size_t Length>
  requires(Length != std::dynamic_extent)
inline constexpr std::size_t fixed_size<std::span<Element, Length>> =
    Length * Row<std::remove_cv_t<Element>>::size;

// A pointer is taken to have the `expected` count.
template <Numbers Data>
KINGLET_ALWAYS_INLINE inline std::size_t count_in(Data& data, std::size_t expected) {
  if constexpr (Pointer<Data>) {
    return expected;
  } else {
    return detail::count_of(data);
  }
}

// False if the container's own shape shows that it does not hold one sample after another.
template <Numbers Data>
KINGLET_ALWAYS_INLINE inline bool holds_rows_of(Data& data, std::size_t sample_size) {
  if constexpr (Pointer<Data>) {
    return true;
  } else {
    const DataLayout layout = detail::layout_of(data);
    if (layout.order == DataLayout::Order::scattered) return false;
    if (layout.rank < 2 || sample_size == 1) return true;
    if (layout.order == DataLayout::Order::column_major) return layout.dimensions[0] == sample_size;
    std::size_t block = 1;
    for (std::size_t axis = layout.rank; axis > 0 && block < sample_size;) {
      block *= layout.dimensions[--axis];
    }
    return block == sample_size;
  }
}

// Whether the type allows so many samples.
template <class Data>
constexpr bool may_hold(std::size_t samples, std::size_t sample_size) {
  constexpr std::size_t size = fixed_size<std::remove_cvref_t<Data>>;
  return !Pointer<Data> && (size == 0 || size >= samples * sample_size);
}

// Whether the types allow a result of `outputs` values for each sample of `inputs`.
template <class X, class Y>
constexpr bool sizes_agree(std::size_t inputs, std::size_t outputs) {
  constexpr std::size_t x_size = fixed_size<X>;
  constexpr std::size_t y_size = fixed_size<std::remove_cvref_t<Y>>;
  return y_size % outputs == 0 &&
         (x_size == 0 || y_size == 0 || x_size / inputs == y_size / outputs);
}

// Whether the objects do. If not, a container `y` is filled with NaN.
template <class T, std::size_t StoredCount, bool IsEmbeddable, class Stored, class X, class Y>
KINGLET_ALWAYS_INLINE inline bool check_arguments(const Stored& stored, const X& x, Y& y,
                                                  std::size_t inputs, std::size_t outputs) {
  static_assert(
      std::same_as<NumberOf<const Stored>, T> && std::same_as<NumberOf<const X>, T> &&
          std::same_as<NumberOf<Y>, T>,
      "the stored values, x, y and the Workspace or State must all be float, or all double");
  static_assert(fixed_size<Stored> == 0 || fixed_size<Stored> == StoredCount || !IsEmbeddable,
                "the network needs embed::stored_count<Net> stored values");
  const std::size_t given = count_in(x, inputs);
  const std::size_t room = count_in(y, outputs);
  if (count_in(stored, StoredCount) == StoredCount && given % inputs == 0 &&
      room == given / inputs * outputs && holds_rows_of(x, inputs) && holds_rows_of(y, outputs)) {
    return true;
  }
  if constexpr (!Pointer<Y>) {
    if (room != 0 && detail::layout_of(y).order != DataLayout::Order::scattered) {
      std::memset(first_number(y), 0xFF, room * sizeof(T));  // all ones is a NaN
    }
  }
  return false;
}

}  // namespace kinglet::detail::embedded
