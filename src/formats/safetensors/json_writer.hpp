#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <kinglet/count.hpp>
#include <kinglet/detail/shape.hpp>
#include <kinglet/detail/sliding.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace kinglet::detail {

// Members stay in the order in which they were added.
using Json = nlohmann::ordered_json;

// On one line. Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Reads back to the same bits, but for a NaN's.
inline Json json_real(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

// Called as FieldReader is, so one list of a struct's fields serves both.
struct FieldWriter {
  void operator()(const char* key, std::integral auto value) { object[key] = value; }
  void operator()(const char* key, double value) { object[key] = json_real(value); }
  void operator()(const char* key, Count value) { object[key] = std::int64_t{value}; }
  void operator()(const char* key, const Shape& value) {
    object[key] = std::vector<int>(value.begin(), value.end());
  }
  void operator()(const char* key, const PerAxis& value) {
    object[key] = value.is_pair ? Json::array({value.height, value.width}) : Json(value.width);
  }

  Json object = Json::object();
};

}  // namespace kinglet::detail
