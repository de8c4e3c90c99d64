#pragma once

// The container: a header's length in eight bytes, that header in JSON, then the tensors' bytes.

#include <bit>
#include <cstdint>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/detail/shape.hpp>
#include <kinglet/file_limits.hpp>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "src/formats/safetensors/file_bytes.hpp"

namespace kinglet::detail {

static_assert(std::endian::native == std::endian::little, "values are copied as they are stored");

using Dimensions = std::vector<std::uint64_t>;

inline Dimensions dimensions_of(const Shape& shape) { return {shape.begin(), shape.end()}; }
std::string dimensions_text(const Dimensions& dimensions);  // "[6, 1, 5, 5]"

template <class T>
inline constexpr std::string_view tensor_type = sizeof(T) == 4 ? "F32" : "F64";

struct Derivation;

struct TensorEntry {
  std::string name;
  std::string type;
  Dimensions shape;
  std::uint64_t count = 0;  // of values
  std::uint64_t begin = 0;  // in bytes, from the end of the header
  std::uint64_t end = 0;
  std::shared_ptr<const Derivation> derivation = {};  // of one that is computed from others
};

using Tensors = std::vector<const TensorEntry*>;

// Throws unless the tensor is of a type that can be read, which also vouches for its size.
void check_readable(const TensorEntry& tensor);

// Once constructed, every entry is known to fit the bytes that are there. Messages do not name the
// file: callers add that.
class SafetensorsFile {
 public:
  SafetensorsFile(const FileOrBytes& source, const FileLimits& limits);

  // Converts from F16, BF16, F32 or F64, and writes `tensor.count` values.
  template <class T>
  void read(const TensorEntry& tensor, T* out) const;

  std::vector<TensorEntry> tensors;  // in the natural order of their names
  std::map<std::string, std::string> metadata;

 private:
  std::string read_header(const FileLimits& limits);
  void check_layout();

  FileBytes bytes_;
  std::uint64_t data_start_ = 0;
};

class SafetensorsWriter {
 public:
  // With `narrows`, doubles are stored as floats.
  explicit SafetensorsWriter(bool narrows) : narrows_(narrows) {}

  // For this many more values of type T, so that the bytes are not copied as they grow.
  template <class T>
  void make_room(std::size_t count) {
    data_.reserve(data_.size() + count * (narrows_ ? sizeof(float) : sizeof(T)));
  }

  template <class T>
  void add(std::string name, const Shape& shape, const T* values);
  void add_zero_counter(std::string name) { counters_.push_back(std::move(name)); }

  // Atomically; throws in the name of `call`.
  void write(std::string_view call, const std::string& path) const;

  std::map<std::string, std::string> metadata;

 private:
  bool narrows_;
  std::vector<std::string> counters_;
  std::vector<TensorEntry> tensors_;
  std::string data_;
};

}  // namespace kinglet::detail
