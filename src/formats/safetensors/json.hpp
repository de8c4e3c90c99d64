#pragma once

// A narrow, checked way to nlohmann/json, so that only one file has to compile that library.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <kinglet/count.hpp>
#include <kinglet/detail/shape.hpp>
#include <kinglet/detail/sliding.hpp>
#include <kinglet/file_limits.hpp>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kinglet::detail {

// A part of a parsed text. Whatever is not as asked for throws, and the message says where.
class JsonValue {
 public:
  static JsonValue parse(std::string_view text, std::string where, const FileLimits& limits);

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] int integer() const;
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] double real() const;  // also "inf", "-inf" and "nan"

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] std::size_t length() const;
  [[nodiscard]] JsonValue element(std::size_t index) const;

  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] JsonValue member(const std::string& key) const;
  void for_each_member(const std::function<void(const std::string&, const JsonValue&)>& use) const;

  // Throws "`where` `complaint`".
  [[noreturn]] void refuse(std::string_view complaint) const;

 private:
  JsonValue(std::shared_ptr<const nlohmann::json> value, std::string where)
      : value_(std::move(value)), where_(std::move(where)) {}

  std::shared_ptr<const nlohmann::json> value_;
  std::string where_;
};

std::string json_string(std::string_view text);
std::string json_real(double value);  // reads back to the same bits, but for a NaN's
std::string json_list(const std::vector<std::string>& elements);

// FieldWriter and FieldReader are called alike, so one list of a struct's fields serves both.

class FieldWriter {
 public:
  void operator()(std::string_view key, bool value) { add(key, value ? "true" : "false"); }
  void operator()(std::string_view key, int value) { add(key, std::to_string(value)); }
  void operator()(std::string_view key, double value) { add(key, json_real(value)); }
  void operator()(std::string_view key, Count value) { add(key, std::to_string(value)); }
  void operator()(std::string_view key, const Shape& value);
  void operator()(std::string_view key, const PerAxis& value);
  template <std::unsigned_integral Number>
  void operator()(std::string_view key, Number value) {
    add(key, std::to_string(value));
  }

  void add(std::string_view key, std::string_view json);
  [[nodiscard]] std::string json() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

class FieldReader {
 public:
  explicit FieldReader(JsonValue object) : object_(std::move(object)) {}

  void operator()(const std::string& key, bool& value) { value = take(key).flag(); }
  void operator()(const std::string& key, int& value) { value = take(key).integer(); }
  void operator()(const std::string& key, double& value) { value = take(key).real(); }
  void operator()(const std::string& key, Count& value);
  void operator()(const std::string& key, Shape& value);
  void operator()(const std::string& key, PerAxis& value);
  template <std::unsigned_integral Number>
  void operator()(const std::string& key, Number& value) {
    value = take(key).count();
  }

  JsonValue take(const std::string& key);
  // Refuses a field that was not taken: it might change the meaning of the others.
  void finish() const;

 private:
  JsonValue object_;
  std::set<std::string> taken_;
};

}  // namespace kinglet::detail
