#include <array>
#include <utility>

#include "src/base/atomic_file.hpp"
#include "src/formats/safetensors/append_as.hpp"
#include "src/formats/safetensors/json_writer.hpp"
#include "src/formats/safetensors/safetensors.hpp"

namespace kinglet::detail {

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
  Json::object_t entries;
  entries.emplace("__metadata__", metadata);
  const auto add_entry = [&](const TensorEntry& tensor, std::size_t shift) {
    // `emplace` would search all earlier entries.
    entries.emplace_back(tensor.name,
                         Json{{"dtype", tensor.type},
                              {"shape", tensor.shape},
                              {"data_offsets", {shift + tensor.begin, shift + tensor.end}}});
  };
  std::size_t start = 0;
  for (const std::string& name : counters_) {
    add_entry({name, "I64", {}, 1, 0, word}, start);
    start += word;
  }
  for (const TensorEntry& tensor : tensors_) add_entry(tensor, start);
  std::string header = json_text(std::move(entries));
  header.append((word - header.size() % word) % word, ' ');
  const auto length = std::bit_cast<std::array<char, word>>(std::uint64_t{header.size()});
  write_atomically(call, path, {{length.data(), word}, header, std::string(start, '\0'), data_});
}

template void SafetensorsWriter::add(std::string, const Shape&, const float*);
template void SafetensorsWriter::add(std::string, const Shape&, const double*);

}  // namespace kinglet::detail
