#pragma once

#include <kinglet/detail/data_layout.hpp>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/detail/shape.hpp>
#include <span>
#include <string_view>

namespace kinglet::detail {

// For messages: the `x` of `Trainer::step`.
struct Argument {
  std::string_view call;
  std::string_view name;
};

// Throws if the values are not side by side in memory.
void check_contiguous(Argument argument, const DataLayout& layout);

// Throws unless the memory can be read as one `sample` after another.
void check_layout(Argument argument, const DataLayout& layout, Shape sample);

// The same for frames of so many channels.
void check_frames(Argument argument, const DataLayout& layout, std::size_t channels);

// That the argument holds one `sample` for each of the `count` in x.
void check_samples(Argument argument, std::size_t size, const DataLayout& layout, Shape sample,
                   std::size_t count);

// That writing `output` leaves `other` as it is.
template <class T>
void check_apart(Argument argument, const OutputValues<T>& output, std::string_view other_name,
                 std::span<const T> other);

}  // namespace kinglet::detail
