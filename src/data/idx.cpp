// An IDX file holds two zero bytes, a byte for the element type, a byte for the number of
// dimensions, a 32-bit extent for each, and then the elements. Numbers are big-endian.

#include <array>
#include <cstdint>
#include <kinglet/idx.hpp>

#include "src/base/fail.hpp"
#include "src/data/stored_array.hpp"

namespace kinglet::detail {
namespace {

std::optional<NumberType> type_with_code(std::uint32_t code) {
  constexpr std::pair<std::uint32_t, NumberType> types[] = {{0x08, {'u', 1}}, {0x09, {'i', 1}},
                                                            {0x0b, {'i', 2}}, {0x0c, {'i', 4}},
                                                            {0x0d, {'f', 4}}, {0x0e, {'f', 8}}};
  for (const auto& [known, type] : types) {
    if (known == code) return type;
  }
  return std::nullopt;
}

}  // namespace

void read_idx_into(const FileOrBytes& file, const FileLimits& limits, Elements& out) {
  const auto source = open_byte_source(file, limits);
  std::string header;
  const auto next_word = [&] {
    std::array<unsigned char, 4> bytes{};
    const std::size_t received = source->read(bytes);
    header.append(bytes.data(), bytes.data() + received);
    if (header.empty()) fail_to_read(file.name, "it is empty");
    if (received != bytes.size()) {
      fail_to_read(file.name,
                   fmt::format("it ends inside the IDX header, at byte {}", header.size()));
    }
    std::uint32_t word = 0;
    for (const unsigned char byte : bytes) word = word << 8 | byte;
    return word;
  };

  const std::uint32_t magic = next_word();
  const auto type = type_with_code(magic >> 8);
  if (!type) {
    std::string more(32, 0);
    source->read(as_unsigned(more));
    refuse_other_formats(file.name, header + more);
    fail_to_read(file.name, fmt::format("it is not an IDX file: it starts with 0x{:08x}, not with "
                                        "two zero bytes and an element type (08, 09, or 0b to 0e)",
                                        magic));
  }
  StoredArray array{.type = *type, .is_big_endian = true};
  array.shape.resize(magic & 0xff);
  for (std::size_t& extent : array.shape) extent = next_word();
  read_stored_array(file.name, *source, array, out);
}

}  // namespace kinglet::detail
