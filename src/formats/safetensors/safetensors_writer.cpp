#include <array>
#include <utility>

#include "src/base/atomic_file.hpp"
#include "src/base/shape_text.hpp"
#include "src/formats/safetensors/append_as.hpp"
#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/safetensors.hpp"

namespace kinglet::detail {
namespace {

std::string entry_json(std::string_view type, const Dimensions& shape, std::uint64_t begin,
                       std::uint64_t end) {
  return fmt::format(R"({{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", type,
                     join(shape, ","), begin, end);
}

}  // namespace

template <class T>
void SafetensorsWriter::add(std::string name, const Shape& shape, const T* values) {
  const auto count = static_cast<std::size_t>(shape.size());
  const std::size_t begin = data_.size();
  if (narrows_) {
    append_as<float>(std::span(values, count), data_);
  } else {
    data_.append(reinterpret_cast<const char*>(values), count * sizeof(T));
  }
  const std::string type(narrows_ ? tensor_type<float> : tensor_type<T>);
  tensors_.push_back({std::move(name), type, dimensions_of(shape), count, begin, data_.size()});
}

// Every tensor is aligned: the header is padded, and the counters, which are the widest, go first.
void SafetensorsWriter::write(std::string_view call, const std::string& path) const {
  constexpr std::size_t word = 8;
  FieldWriter notes;
  for (const auto& [key, value] : metadata) notes.add(key, json_string(value));
  FieldWriter entries;
  entries.add("__metadata__", notes.json());
  std::size_t start = 0;
  for (const std::string& name : counters_) {
    entries.add(name, entry_json("I64", {}, start, start + word));
    start += word;
  }
  for (const TensorEntry& tensor : tensors_) {
    entries.add(tensor.name,
                entry_json(tensor.type, tensor.shape, start + tensor.begin, start + tensor.end));
  }
  std::string header = entries.json();
  header.append((word - header.size() % word) % word, ' ');
  const auto length = std::bit_cast<std::array<char, word>>(std::uint64_t{header.size()});
  write_atomically(call, path, {{length.data(), word}, header, std::string(start, '\0'), data_});
}

template void SafetensorsWriter::add(std::string, const Shape&, const float*);
template void SafetensorsWriter::add(std::string, const Shape&, const double*);

}  // namespace kinglet::detail
