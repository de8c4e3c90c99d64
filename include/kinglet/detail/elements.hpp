#pragma once

#include <concepts>
#include <cstddef>
#include <kinglet/array.hpp>
#include <utility>
#include <vector>

// Lets the file readers be compiled once, whatever type of number they fill an array with.
namespace kinglet::detail {

template <class T, class... Candidates>
concept OneOf = (std::same_as<T, Candidates> || ...);

// The types that the file readers convert to.
template <class T>
concept FileElement =
    OneOf<T, float, double, signed char, short, int, long, long long, unsigned char, unsigned short,
          unsigned, unsigned long, unsigned long long>;

struct NumberType {
  char kind = 'u';  // as in NumPy: 'f', 'i', 'u' or 'b'
  std::size_t size = 1;
  bool operator==(const NumberType&) const = default;
};

template <FileElement T>
inline constexpr NumberType number_type{
    std::floating_point<T> ? 'f' : (std::signed_integral<T> ? 'i' : 'u'), sizeof(T)};

// An array that a reader fills.
class Elements {
 public:
  explicit Elements(NumberType of) : type(of) {}
  virtual ~Elements() = default;

  // Makes room for `capacity` elements, holds `count` of them, and returns their first byte.
  virtual unsigned char* resize(std::size_t count, std::size_t capacity) = 0;

  NumberType type;
  std::vector<std::size_t> shape;
};

template <FileElement T>
class ElementsOf final : public Elements {
 public:
  ElementsOf() : Elements(number_type<T>) {}

  unsigned char* resize(std::size_t count, std::size_t capacity) override {
    values_.reserve(capacity);
    values_.resize(count);
    return reinterpret_cast<unsigned char*>(values_.data());
  }

  [[nodiscard]] Array<T> take() { return Array<T>(std::move(shape), std::move(values_)); }

 private:
  std::vector<T> values_;
};

}  // namespace kinglet::detail
