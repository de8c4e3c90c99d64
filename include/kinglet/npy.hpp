#pragma once

#include <cstddef>
#include <kinglet/array.hpp>
#include <kinglet/detail/data_layout.hpp>
#include <kinglet/detail/dimensions.hpp>
#include <kinglet/detail/elements.hpp>
#include <kinglet/detail/file_name.hpp>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/file_limits.hpp>
#include <span>
#include <string>
#include <vector>

namespace kinglet {
namespace detail {

struct NpyValues {
  NumberType type;
  const void* start;
  std::size_t count;
  DataLayout::Order order;
};

void read_npy_into(const FileOrBytes& file, const FileLimits& limits, Elements& out);
void read_npz_into(const FileOrBytes& file, const std::string& name, const FileLimits& limits,
                   Elements& out);
void write_npy_values(const std::string& path, const NpyValues& values,
                      std::span<const std::size_t> shape);

}  // namespace detail

/// Reads a NumPy .npy file, plain or gzipped, into row-major order, and converts its elements to
/// `T`. Throws `Error` if the file is missing or damaged, or holds a value that does not fit `T`.
template <detail::FileElement T>
[[nodiscard]] Array<T> read_npy(const detail::FileOrBytes& file, const FileLimits& limits = {}) {
  detail::ElementsOf<T> elements;
  detail::read_npy_into(file, limits, elements);
  return elements.take();
}

/// The same for one array of an .npz file: "x" for what `np.savez(file, x=...)` wrote.
template <detail::FileElement T>
[[nodiscard]] Array<T> read_npz(const detail::FileOrBytes& file, const std::string& name,
                                const FileLimits& limits = {}) {
  detail::ElementsOf<T> elements;
  detail::read_npz_into(file, name, limits, elements);
  return elements.take();
}

/// Writes the numbers of a container as an .npy file with that shape. It replaces the file whole or
/// not at all.
template <detail::FileElements Data>
void write_npy(const detail::FileName& path, const Data& data,
               const std::vector<std::size_t>& shape) {
  detail::write_npy_values(path.string(),
                           {detail::number_type<typename detail::RowOf<const Data>::Number>,
                            std::data(data), detail::count_of(data), detail::layout_of(data).order},
                           shape);
}

/// With the container's own shape.
template <detail::FileElements Data>
void write_npy(const detail::FileName& path, const Data& data) {
  kinglet::write_npy(path, data, detail::dimensions_of(data));
}

}  // namespace kinglet
