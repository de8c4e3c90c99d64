#include "src/formats/onnx/tensor.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "src/base/fail.hpp"
#include "src/base/shape_text.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

struct TypeFacts {
  const char* name = nullptr;
  std::size_t bytes = 0;
};

TypeFacts facts_of(ElementType type) {
  static constexpr std::array<TypeFacts, 17> facts{{{"no tensor"},
                                                    {"float", 4},
                                                    {"uint8", 1},
                                                    {"int8", 1},
                                                    {"uint16", 2},
                                                    {"int16", 2},
                                                    {"int32", 4},
                                                    {"int64", 8},
                                                    {"string"},
                                                    {"bool", 1},
                                                    {"float16", 2},
                                                    {"double", 8},
                                                    {"uint32", 4},
                                                    {"uint64", 8},
                                                    {"complex64"},
                                                    {"complex128"},
                                                    {"bfloat16", 2}}};
  const auto index = static_cast<std::size_t>(type);
  return index < facts.size() ? facts[index] : TypeFacts{};
}

double decode_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) {
    using Limits = std::numeric_limits<double>;
    size = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
  }
  return bits >> 15 != 0 ? -size : size;
}

}  // namespace

std::size_t bytes_of(ElementType type) { return facts_of(type).bytes; }

bool is_float_or_double(ElementType type) {
  return type == ElementType::float32 || type == ElementType::float64;
}

bool is_integer(ElementType type) {
  return bytes_of(type) != 0 && !is_float_or_double(type) && type != ElementType::float16 &&
         type != ElementType::bfloat16;
}

std::string type_name(ElementType type) {
  const char* const name = facts_of(type).name;
  return name != nullptr ? name : fmt::format("type {}", static_cast<int>(type));
}

double decode(ElementType type, std::uint64_t bits) {
  // clang-format off
  switch (type) {
    case ElementType::float32:  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case ElementType::float64:  return std::bit_cast<double>(bits);
    case ElementType::float16:  return decode_half(static_cast<std::uint16_t>(bits));
    case ElementType::bfloat16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case ElementType::int8:     return static_cast<std::int8_t>(bits);
    case ElementType::int16:    return static_cast<std::int16_t>(bits);
    case ElementType::int32:    return static_cast<std::int32_t>(bits);
    case ElementType::int64:    return static_cast<double>(static_cast<std::int64_t>(bits));
    default:                    return static_cast<double>(bits);
  }
  // clang-format on
}

Numbers decode_all(ElementType type, std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  const std::size_t size = bytes_of(type);
  Numbers values(bytes.size() / size);
  for (const char* next = bytes.data(); double& value : values) {
    std::uint64_t bits = 0;
    if (size == sizeof(float)) {
      std::memcpy(&bits, next, sizeof(float));  // no call, for the usual size
    } else {
      std::memcpy(&bits, next, size);
    }
    value = decode(type, bits);
    next += size;
  }
  return values;
}

Constant fetched(const Constant& tensor) {
  if (!tensor->fetch) return tensor;
  Numbers values = tensor->fetch();
  if (std::ssize(values) != count_of(tensor->shape)) fail("it changed while it was being read");
  return std::make_shared<const Tensor>(Tensor{tensor->type, tensor->shape, std::move(values)});
}

std::int64_t count_of(std::span<const std::int64_t> shape) {
  constexpr std::int64_t most = std::int64_t{1} << 48;
  std::int64_t count = 1;
  bool is_empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0 || size > most / count)
      fail("no tensor can have the shape [{}]", join(shape, ", "));
    if (size == 0) is_empty = true;
    count *= std::max<std::int64_t>(size, 1);
  }
  return is_empty ? 0 : count;
}

std::string shape_text(const Integers& shape) {
  constexpr std::size_t longest = 32;
  const auto shown = std::span(shape).first(std::min(shape.size(), longest));
  return "[" + join(shown, ", ") + (shape.size() > longest ? ", ...]" : "]");
}

Integers strides_of(const Integers& shape) {
  Integers strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

Numbers strided(const Numbers& values, const Integers& shape, const Integers& strides,
                std::int64_t start) {
  Numbers result(static_cast<std::size_t>(count_of(shape)));
  Integers index(shape.size());
  for (double& value : result) {
    value = values.at(static_cast<std::size_t>(start));
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      start += strides[axis];
      if (++index[axis] < shape[axis]) break;
      start -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
  return result;
}

bool broadcasts_to(const Integers& shape, const Integers& target) {
  return shape.size() <= target.size() && std::equal(shape.rbegin(), shape.rend(), target.rbegin(),
                                                     [](std::int64_t own, std::int64_t wanted) {
                                                       return own == 1 || own == wanted;
                                                     });
}

Integers common_shape(Integers first, Integers second) {
  if (first.size() < second.size()) first.swap(second);
  Integers result = first;
  for (std::size_t axis = first.size() - second.size(); const std::int64_t size : second) {
    if (result[axis] == 1) result[axis] = size;
    if (result[axis++] != size && size != 1) {
      fail("the shapes {} and {} do not fit each other", shape_text(first), shape_text(second));
    }
  }
  return result;
}

Numbers broadcast(const Tensor& tensor, const Integers& shape) {
  if (!broadcasts_to(tensor.shape, shape)) {
    fail("a constant of shape {} does not fit {}", shape_text(tensor.shape), shape_text(shape));
  }
  Integers own = tensor.shape;
  own.insert(own.begin(), shape.size() - own.size(), 1);
  Integers strides = strides_of(own);
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    if (own[axis] == 1) strides[axis] = 0;
  }
  return strided(tensor.values, shape, strides);
}

}  // namespace kinglet::detail::onnx_graph
