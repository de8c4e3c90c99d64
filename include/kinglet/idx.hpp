#pragma once

#include <concepts>
#include <kinglet/array.hpp>
#include <kinglet/detail/file_name.hpp>

namespace kinglet {
namespace detail {

template <class T, class... Candidates>
concept OneOf = (std::same_as<T, Candidates> || ...);

// The types that the file readers are compiled for.
template <class T>
concept FileElement =
    OneOf<T, float, double, signed char, short, int, long, long long, unsigned char, unsigned short,
          unsigned, unsigned long, unsigned long long>;

}  // namespace detail

/// Reads an IDX file (the format of MNIST), plain or gzipped, and converts its elements to `T`:
/// `float`, `double` or an integer type. `path` is a string or a `std::filesystem::path`.
/// Throws `Error` if the file is missing or damaged, or holds a value that does not fit `T`.
template <detail::FileElement T>
[[nodiscard]] Array<T> read_idx(const detail::FileName& path);

}  // namespace kinglet
