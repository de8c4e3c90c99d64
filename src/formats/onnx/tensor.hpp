#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kinglet::detail::onnx_graph {

using Integers = std::vector<std::int64_t>;
using Numbers = std::vector<double>;
using Axes = std::vector<std::size_t>;

// Numbered as in TensorProto.DataType.
enum class ElementType : int {
  undefined = 0,
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  string = 8,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
};

// 0 for strings, and for types that are not listed above.
std::size_t bytes_of(ElementType type);
bool is_integer(ElementType type);
bool is_float_or_double(ElementType type);
std::string type_name(ElementType type);

// The number whose little-endian bytes are the low ones of `bits`.
double decode(ElementType type, std::uint64_t bits);
Numbers decode_all(ElementType type, std::string_view bytes);

struct Tensor {
  ElementType type = ElementType::float32;
  Integers shape;
  Numbers values;
  std::vector<std::string> strings = {};
  // If set, it gives the values, which are left where they are until they are needed.
  std::function<Numbers()> fetch = {};
};

using Constant = std::shared_ptr<const Tensor>;

Constant fetched(const Constant& tensor);

// Throws for a negative size, and for a product far beyond any memory.
std::int64_t count_of(std::span<const std::int64_t> shape);
std::string shape_text(const Integers& shape);
Integers strides_of(const Integers& shape);

// The values at `start` + index . `strides`, for each index into `shape`.
Numbers strided(const Numbers& values, const Integers& shape, const Integers& strides,
                std::int64_t start = 0);

// By NumPy's rule. The last two throw if the shapes do not fit.
bool broadcasts_to(const Integers& shape, const Integers& target);
Integers common_shape(Integers first, Integers second);
Numbers broadcast(const Tensor& tensor, const Integers& shape);

template <class Items>
Items permuted(const Items& items, const Axes& order) {
  Items result;
  for (const std::size_t axis : order) result.push_back(items[axis]);
  return result;
}

}  // namespace kinglet::detail::onnx_graph
