#include <bit>
#include <kinglet/npy.hpp>

#include "src/base/atomic_file.hpp"
#include "src/base/fail.hpp"
#include "src/data/npy_header.hpp"
#include "src/data/shape.hpp"

namespace kinglet::detail {

void read_npy_into(const FileOrBytes& file, const FileLimits& limits, Elements& out) {
  const auto source = open_byte_source(file, limits);
  read_stored_array(file.name, *source, read_npy_header(file.name, *source, limits), out);
}

void write_npy_values(const std::string& path, const NpyValues& values,
                      std::span<const std::size_t> shape) {
  constexpr std::size_t numpy_dimensions = 64;
  if (shape.size() > numpy_dimensions) {
    fail("write_npy: the shape has {} dimensions, and NumPy allows {}", shape.size(),
         numpy_dimensions);
  }
  if (element_count(shape) != values.count) {
    fail("write_npy: {} values do not make the shape {}", values.count, shape_text(shape));
  }
  if (values.order == DataLayout::Order::scattered) {
    fail("write_npy: the values have gaps between them; copy them into a matrix of their own");
  }
  const std::string header =
      npy_header({.type = values.type,
                  .is_big_endian = std::endian::native == std::endian::big,
                  .is_column_major = values.order == DataLayout::Order::column_major,
                  .shape = {shape.begin(), shape.end()}});
  write_atomically(
      "write_npy", path,
      {header, {static_cast<const char*>(values.start), values.count * values.type.size}});
}

}  // namespace kinglet::detail
