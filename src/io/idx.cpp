// An IDX file holds two zero bytes, a byte for the element type, a byte for the number of
// dimensions, a 32-bit extent for each, and then the elements. Numbers are big-endian.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <kinglet/idx.hpp>
#include <limits>
#include <vector>

#include "src/fail.hpp"
#include "src/io/byte_source.hpp"
#include "src/io/convert.hpp"
#include "src/io/shape.hpp"

namespace kinglet {
namespace detail {
namespace {

template <class Stored>
Stored from_big_endian(const unsigned char* bytes) {
  std::array<unsigned char, sizeof(Stored)> ordered{};
  std::copy_n(bytes, ordered.size(), ordered.begin());
  if constexpr (std::endian::native == std::endian::little) std::ranges::reverse(ordered);
  return std::bit_cast<Stored>(ordered);
}

// A double holds every value of every IDX type exactly.
template <class Stored>
void decode_as(const unsigned char* bytes, std::span<double> values) {
  for (double& value : values) {
    value = from_big_endian<Stored>(bytes);
    bytes += sizeof(Stored);
  }
}

struct ElementType {
  unsigned char code;
  std::size_t size;
  void (*decode)(const unsigned char* bytes, std::span<double> values);
};

template <class Stored>
constexpr ElementType element_type(unsigned char code) {
  return {code, sizeof(Stored), decode_as<Stored>};
}

constexpr std::array element_types{
    element_type<std::uint8_t>(0x08), element_type<std::int8_t>(0x09),
    element_type<std::int16_t>(0x0b), element_type<std::int32_t>(0x0c),
    element_type<float>(0x0d),        element_type<double>(0x0e)};

// Checks a file against its header and hands out its elements a block at a time.
class IdxReader {
 public:
  explicit IdxReader(const std::string& path) : path_(path), source_(open_byte_source(path)) {
    read_header();
    const auto count = element_count(shape_);
    if (!count || *count > std::numeric_limits<std::size_t>::max() / type_.size) {
      fail_to_read(path_, fmt::format("its header gives the shape {}, which no file can hold",
                                      shape_text(shape_)));
    }
    count_ = *count;
    if (const auto bytes = source_->remaining()) {
      if (*bytes != count_ * type_.size) fail_on_length(*bytes);
      verified_count_ = count_;
    }
  }

  [[nodiscard]] const std::vector<std::size_t>& shape() const { return shape_; }

  // How many elements to make room for, to hold `needed`. Where only the header vouches for the
  // length, room stays in proportion to what has arrived.
  [[nodiscard]] std::size_t capacity_for(std::size_t needed) const {
    if (verified_count_ != 0) return verified_count_;
    // Halving from the top makes the last growth, which needs the most memory, start from a half.
    std::size_t capacity = count_;
    while (capacity / 2 >= needed) capacity /= 2;
    return capacity;
  }

  // The next elements, or none at the end.
  std::span<const double> next_block() {
    const auto values = std::span(values_).first(std::min(values_.size(), count_ - done_));
    if (values.empty()) {
      check_end();
      return {};
    }
    const auto bytes = std::span(bytes_).first(values.size() * type_.size);
    const std::size_t received = source_->read(bytes);
    if (received != bytes.size()) fail_on_length(done_ * type_.size + received);
    type_.decode(bytes.data(), values);
    done_ += values.size();
    return values;
  }

 private:
  static constexpr std::size_t block_size = 4096;

  std::array<unsigned char, 4> read_header_word() {
    std::array<unsigned char, 4> word{};
    const std::size_t received = source_->read(word);
    header_size_ += received;
    if (header_size_ == 0) fail_to_read(path_, "it is empty");
    if (received != word.size()) {
      fail_to_read(path_, fmt::format("it ends inside the IDX header, at byte {}", header_size_));
    }
    return word;
  }

  void read_header() {
    const auto magic = read_header_word();
    const auto* type = std::ranges::find(element_types, magic[2], &ElementType::code);
    if (magic[0] != 0 || magic[1] != 0 || type == element_types.end()) {
      fail_to_read(path_,
                   fmt::format("it is not an IDX file: it starts with 0x{:08x}, not with two "
                               "zero bytes and an element type (08, 09, or 0b to 0e)",
                               from_big_endian<std::uint32_t>(magic.data())));
    }
    type_ = *type;
    shape_.resize(magic[3]);
    for (std::size_t& extent : shape_) {
      extent = from_big_endian<std::uint32_t>(read_header_word().data());
    }
  }

  void check_end() {
    std::uint64_t extra = 0;
    while (const std::size_t received = source_->read(bytes_)) extra += received;
    if (extra != 0) fail_on_length(count_ * type_.size + extra);
  }

  [[noreturn]] void fail_on_length(std::uint64_t found) const {
    const std::uint64_t expected = count_ * type_.size;
    fail_to_read(path_, fmt::format("it is {}: the shape {} needs {} bytes after the header, but "
                                    "there are {}",
                                    found < expected ? "cut short" : "too long", shape_text(shape_),
                                    expected, found));
  }

  std::string path_;
  std::unique_ptr<ByteSource> source_;
  ElementType type_{};
  std::vector<std::size_t> shape_;
  std::size_t header_size_ = 0;
  std::size_t count_ = 0;
  std::size_t verified_count_ = 0;
  std::size_t done_ = 0;
  std::vector<unsigned char> bytes_ = std::vector<unsigned char>(block_size * sizeof(double));
  std::vector<double> values_ = std::vector<double>(block_size);
};

}  // namespace
}  // namespace detail

template <detail::FileElement T>
Array<T> read_idx(const detail::FileName& path) {
  detail::IdxReader reader(path.string());
  std::vector<T> values;
  for (auto block = reader.next_block(); !block.empty(); block = reader.next_block()) {
    std::size_t index = values.size();
    values.reserve(reader.capacity_for(index + block.size()));
    values.resize(index + block.size());
    T* const elements = values.data();
    for (const double value : block) {
      if (!detail::fits<T>(value)) {
        detail::fail_to_read(path.string(), fmt::format("element {} is {}, which does not fit {}",
                                                        index, value, detail::type_name<T>()));
      }
      elements[index++] = static_cast<T>(value);
    }
  }
  return Array<T>(reader.shape(), std::move(values));
}

template Array<float> read_idx(const detail::FileName&);
template Array<double> read_idx(const detail::FileName&);
template Array<signed char> read_idx(const detail::FileName&);
template Array<short> read_idx(const detail::FileName&);
template Array<int> read_idx(const detail::FileName&);
template Array<long> read_idx(const detail::FileName&);
template Array<long long> read_idx(const detail::FileName&);
template Array<unsigned char> read_idx(const detail::FileName&);
template Array<unsigned short> read_idx(const detail::FileName&);
template Array<unsigned> read_idx(const detail::FileName&);
template Array<unsigned long> read_idx(const detail::FileName&);
template Array<unsigned long long> read_idx(const detail::FileName&);

}  // namespace kinglet
