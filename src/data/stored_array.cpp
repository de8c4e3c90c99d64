#include "src/data/stored_array.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "src/base/fail.hpp"
#include "src/data/convert.hpp"
#include "src/data/shape.hpp"
#include "src/data/transpose.hpp"

namespace kinglet::detail {
namespace {

float from_half(std::uint16_t bits) {
  const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
  float value = std::bit_cast<float>(magnitude + (112U << 23));
  if ((bits & 0x7c00) == 0x7c00) value = std::bit_cast<float>(magnitude | 0x7f800000U);
  if ((bits & 0x7c00) == 0) value = static_cast<float>(bits & 0x3ff) * 0x1p-24F;
  return (bits & 0x8000) != 0 ? -value : value;
}

// Some elements of a file, in this machine's byte order.
struct Block {
  std::string_view path;
  NumberType type;
  const unsigned char* bytes;
  std::size_t first;
  std::size_t count;
};

template <class T, class Wide>
void narrow(const Block& block, std::span<const Wide> values, unsigned char* out) {
  for (const Wide& value : values) {
    if (!fits<T>(value)) {
      fail_to_read(block.path, fmt::format("element {} is {}, which does not fit {}",
                                           block.first + std::size_t(&value - values.data()), value,
                                           type_name(number_type<T>)));
    }
    const auto narrowed = static_cast<T>(value);
    std::memcpy(out, &narrowed, sizeof(T));
    out += sizeof(T);
  }
}

// Each stored type goes through one of four that hold it exactly, to keep the loops few.
template <class Stored, class Widen>
void convert_as(const Block& block, const Widen& widen, NumberType type, unsigned char* out) {
  using Wide = decltype(widen(Stored{}));
  std::vector<Wide> values(block.count);
  for (std::size_t i = 0; i < block.count; ++i) {
    Stored stored;
    std::memcpy(&stored, block.bytes + i * sizeof(Stored), sizeof(Stored));
    values[i] = widen(stored);
  }
  with_type(type, [&]<class T>(T) { narrow<T, Wide>(block, values, out); });
}

void convert(const Block& block, NumberType type, unsigned char* out) {
  if (block.type == type) {
    std::memcpy(out, block.bytes, block.count * type.size);
  } else if (block.type.kind == 'b') {
    convert_as<std::uint8_t>(
        block, [](std::uint8_t value) { return std::uint64_t{value != 0}; }, type, out);
  } else if (block.type == NumberType{'f', 2}) {
    convert_as<std::uint16_t>(
        block, [](std::uint16_t bits) { return double{from_half(bits)}; }, type, out);
  } else if (block.type.size > sizeof(double)) {
    convert_as<long double>(block, [](long double value) { return value; }, type, out);
  } else {
    with_type(block.type, [&]<class Stored>(Stored) {
      using Whole = std::conditional_t<std::signed_integral<Stored>, std::int64_t, std::uint64_t>;
      using Wide = std::conditional_t<std::integral<Stored>, Whole, double>;
      convert_as<Stored>(block, [](Stored value) { return Wide{value}; }, type, out);
    });
  }
}

void swap_bytes(std::span<unsigned char> bytes, std::size_t size) {
  if (size == 1) return;
  for (std::size_t i = 0; i < bytes.size(); i += size) std::reverse(&bytes[i], &bytes[i] + size);
}

}  // namespace

void read_stored_array(std::string_view path, ByteSource& source, const StoredArray& array,
                       Elements& out) {
  const std::size_t size = array.type.size;
  const auto count = element_count(array.shape);
  if (!count || *count > std::numeric_limits<std::size_t>::max() / size) {
    fail_to_read(path, fmt::format("its header gives the shape {}, which no file can hold",
                                   shape_text(array.shape)));
  }
  const std::uint64_t expected = *count * size;
  const auto fail_on_length = [&](std::uint64_t found, std::string_view more = "") {
    fail_to_read(path, fmt::format("it is {}: the shape {} needs {} bytes after the header, but "
                                   "there are {}{}",
                                   found < expected ? "cut short" : "too long",
                                   shape_text(array.shape), expected, found, more));
  };
  source.expect(expected);

  constexpr std::size_t block_size = 8192;
  std::vector<unsigned char> buffer(block_size * size);
  for (std::size_t done = 0; done < *count; done += block_size) {
    const auto left = source.remaining();
    if (left && done * size + *left != expected) fail_on_length(done * size + *left);
    const Block block{path, array.type, buffer.data(), done, std::min(block_size, *count - done)};
    const auto bytes = std::span(buffer).first(block.count * size);
    const std::size_t received = source.read(bytes);
    if (received != bytes.size()) fail_on_length(done * size + received);
    if (array.is_big_endian != (std::endian::native == std::endian::big)) swap_bytes(bytes, size);
    const std::size_t needed = done + block.count;
    unsigned char* start = out.resize(needed, left ? *count : capacity_for(needed, *count));
    convert(block, out.type, start + done * out.type.size);
  }
  if (const std::size_t extra = source.read(buffer)) {
    fail_on_length(expected + extra, extra == buffer.size() ? " or more" : "");
  }
  out.shape = array.shape;
  if (array.is_column_major) to_row_major(out.resize(*count, 0), out.type.size, out.shape);
}

}  // namespace kinglet::detail
