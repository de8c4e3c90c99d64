#pragma once

// Reads JSON from files that may hold anything.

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
  [[nodiscard]] double real() const;      // also "inf", "-inf" and "nan"
  [[nodiscard]] double positive() const;  // and finite

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_flag() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] std::size_t length() const;
  [[nodiscard]] JsonValue element(std::size_t index) const;
  // Of a list of numbers that a float can hold.
  [[nodiscard]] std::vector<double> numbers() const;
  [[nodiscard]] std::vector<std::string> texts() const;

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

// Called as FieldWriter is, so one list of a struct's fields serves both.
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

  [[nodiscard]] bool has(const std::string& key) const { return object_.has(key); }
  JsonValue take(const std::string& key);
  // Refuses a field that was not taken: it might change the meaning of the others.
  void finish() const;

 private:
  JsonValue object_;
  std::set<std::string> taken_;
};

}  // namespace kinglet::detail
