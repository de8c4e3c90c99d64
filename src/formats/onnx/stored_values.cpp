#include "src/formats/onnx/stored_values.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

namespace kinglet::detail::onnx_graph {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Use>
void for_each_chunk(const FileBytes& file, ByteRun run, const Use& use) {
  std::string chunk;
  for (std::uint64_t offset = run.offset; offset < run.end(); offset += chunk.size()) {
    chunk.resize(std::min<std::uint64_t>(run.end() - offset, 1 << 16));
    file.read(offset, chunk);
    use(chunk);
  }
}

template <class Bits, class Decode>
void append_each(const std::string& bytes, const Decode& decode_one, Numbers& values) {
  for (std::size_t place = 0; place < bytes.size(); place += sizeof(Bits)) {
    Bits bits;
    std::memcpy(&bits, &bytes[place], sizeof(Bits));
    values.push_back(decode_one(bits));
  }
}

void append_raw(ElementType type, const std::string& bytes, Numbers& values) {
  const auto decode_bits = [type](std::uint64_t bits) { return decode(type, bits); };
  if (type == ElementType::float32) {
    return append_each<float>(bytes, [](double value) { return value; }, values);
  }
  if (bytes_of(type) == 1) return append_each<std::uint8_t>(bytes, decode_bits, values);
  if (bytes_of(type) == 2) return append_each<std::uint16_t>(bytes, decode_bits, values);
  if (bytes_of(type) == 4) return append_each<std::uint32_t>(bytes, decode_bits, values);
  append_each<std::uint64_t>(bytes, decode_bits, values);
}

}  // namespace

std::uint64_t StoredValues::count(FileBytes& file) const {
  std::uint64_t total = 0;
  for (const ByteRun& run : runs) {
    if (form == Form::raw) {
      if (run.size % bytes_of(type) != 0) fail_to_parse();
      total += run.size / bytes_of(type);
      continue;
    }
    bool is_whole = true;
    for_each_chunk(file, run, [&](const std::string& chunk) {
      const auto ends_number = [](char byte) { return static_cast<unsigned char>(byte) < 128; };
      total += static_cast<std::uint64_t>(std::ranges::count_if(chunk, ends_number));
      is_whole = ends_number(chunk.back());
    });
    if (!is_whole) fail_to_parse();
  }
  return total;
}

Numbers StoredValues::read(FileBytes& file) const {
  Numbers values;
  values.reserve(count(file));
  WireReader wire(file);
  for (const ByteRun& run : runs) {
    if (form == Form::raw) {
      for_each_chunk(file, run, [&](const std::string& chunk) { append_raw(type, chunk, values); });
      continue;
    }
    for (wire.position = run.offset; wire.position < run.end();) {
      std::uint64_t bits = wire.varint();
      if (form == Form::varints_of_32_bits) {
        bits = static_cast<std::uint64_t>(static_cast<std::int32_t>(bits));
      }
      values.push_back(decode(type, bits));
    }
  }
  return values;
}

}  // namespace kinglet::detail::onnx_graph
