#pragma once

#include <kinglet/array.hpp>
#include <kinglet/detail/elements.hpp>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/file_limits.hpp>

namespace kinglet {
namespace detail {

void read_idx_into(const FileOrBytes& file, const FileLimits& limits, Elements& out);

}  // namespace detail

/// Reads an IDX file (the format of MNIST), plain or gzipped, and converts its elements to `T`:
/// `float`, `double` or an integer type. `file` is a path, or a range that holds the file's bytes.
/// Throws `Error` if the file is missing or damaged, or holds a value that does not fit `T`.
template <detail::FileElement T>
[[nodiscard]] Array<T> read_idx(const detail::FileOrBytes& file, const FileLimits& limits = {}) {
  detail::ElementsOf<T> elements;
  detail::read_idx_into(file, limits, elements);
  return elements.take();
}

}  // namespace kinglet
