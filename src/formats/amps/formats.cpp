#include "src/formats/amps/formats.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"

namespace kinglet::detail::amps {
namespace {

void append_tensor(const JsonValue& value, std::span<const int> shape, Numbers& all) {
  if (std::cmp_not_equal(value.length(), shape[0])) {
    value.refuse(fmt::format("has {} {}, but its layer needs {}", value.length(),
                             shape.size() == 1 ? "weights" : "rows of weights", shape[0]));
  }
  if (shape.size() == 1) return append(all, value.numbers());
  for (std::size_t i = 0; i < value.length(); ++i) {
    append_tensor(value.element(i), shape.subspan(1), all);
  }
}

}  // namespace

std::optional<JsonValue> given(const JsonValue& object, const std::string& key) {
  if (!object.has(key) || object.member(key).is_null()) return std::nullopt;
  return object.member(key);
}

// Layers multiply a size by their count of gates.
int size_from(const JsonValue& value) {
  constexpr int largest = 1 << 24;
  const double size = value.real();  // some tools write 8 as 8.0
  if (size < 1 || size > largest || size != std::floor(size)) {
    value.refuse(fmt::format("must be a whole number from 1 to {}", largest));
  }
  return static_cast<int>(size);
}

int size_from(const JsonValue& object, const std::string& key, int usual) {
  const std::optional<JsonValue> value = given(object, key);
  return value ? size_from(*value) : usual;
}

int count_from(const JsonValue& value) {
  if (value.is_flag()) return value.flag() ? 1 : 0;
  return value.real() == 0 ? 0 : size_from(value);
}

Numbers tensor_from(const JsonValue& value, std::initializer_list<int> shape) {
  Numbers all;
  append_tensor(value, {shape.begin(), shape.size()}, all);
  return all;
}

void check_layer_count(std::size_t count, const FileLimits& limits) {
  const std::int64_t limit = limits.layers;
  if (std::cmp_less_equal(count, limit)) return;
  fail("its network has more than {} layers; raise FileLimits::layers to read it", limit);
}

void check_members(const JsonValue& object, std::initializer_list<std::string_view> known) {
  object.for_each_member([&](const std::string& key, const JsonValue& value) {
    const bool is_off = value.is_null() || (value.is_flag() && !value.flag());
    if (!is_off && std::ranges::count(known, key) == 0) value.refuse("is not supported");
  });
}

void refuse_choice(const JsonValue& text, std::string_view supported) {
  text.refuse(fmt::format("is {}, which is not supported; Kinglet reads {}", in_quotes(text.text()),
                          supported));
}

}  // namespace kinglet::detail::amps
