#include "src/formats/safetensors/json.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"

namespace kinglet::detail {
namespace {

using ParsedJson = nlohmann::json;

// Goes over a text before a tree is built: that takes up to forty times the text's memory, and
// would silently keep one of two members of the same name.
class Screening final : public nlohmann::json_sax<ParsedJson> {
 public:
  Screening(const std::string& where, std::string_view text, std::int64_t most_values)
      : where_(where), text_(text), most_values_(most_values) {}

  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(number_integer_t /*value*/) override { return count(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return count(); }
  bool string(string_t& /*value*/) override { return count(); }
  bool binary(binary_t& /*value*/) override { return count(); }
  bool start_array(std::size_t /*size*/) override { return count(); }
  bool end_array() override { return true; }

  bool start_object(std::size_t /*size*/) override {
    keys_.emplace_back();
    return count();
  }
  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) fail("{} names {} twice", where_, in_quotes(name));
    return true;
  }
  bool end_object() override {
    keys_.pop_back();
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const ParsedJson::exception& /*error*/) override {
    const char* cause = position > text_.size() ? ": it is cut short" : "";
    // Python writes these words, which JSON does not have.
    const std::string_view rest = text_.substr(std::min(position - 1, text_.size()));
    if (rest.starts_with("NaN") || rest.starts_with("Infinity")) cause = ": a number is not finite";
    fail("{} is not valid JSON at byte {}{}", where_, position, cause);
  }

 private:
  bool count() {
    if (++values_ <= most_values_) return true;
    fail("{} holds more than {} JSON values; raise FileLimits::header_bytes to read it", where_,
         most_values_);
  }

  const std::string& where_;
  std::string_view text_;
  std::int64_t most_values_;
  std::int64_t values_ = 0;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

JsonValue JsonValue::parse(std::string_view text, std::string where, const FileLimits& limits) {
  Screening screening(where, text, limits.header_bytes / 16);
  ParsedJson::sax_parse(text.begin(), text.end(), &screening);
  return {std::make_shared<const ParsedJson>(ParsedJson::parse(text.begin(), text.end())),
          std::move(where)};
}

void JsonValue::refuse(std::string_view complaint) const { fail("{} {}", where_, complaint); }

const std::string& JsonValue::text() const {
  if (!value_->is_string()) refuse("must be a string");
  return value_->get_ref<const std::string&>();
}

bool JsonValue::flag() const {
  if (!value_->is_boolean()) refuse("must be true or false");
  return value_->get<bool>();
}

int JsonValue::integer() const {
  if (!value_->is_number_integer() || std::abs(value_->get<double>()) > double{largest_size}) {
    refuse("must be a whole number below 2^31");
  }
  return value_->get<int>();
}

std::uint64_t JsonValue::count() const {
  if (!value_->is_number_unsigned()) refuse("must be a whole number from 0 to 2^64 - 1");
  return value_->get<std::uint64_t>();
}

double JsonValue::real() const {
  if (value_->is_number()) return value_->get<double>();
  const std::string word = value_->is_string() ? text() : "";
  if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (word != "inf" && word != "-inf") refuse("must be a number");
  return (word == "inf" ? 1 : -1) * std::numeric_limits<double>::infinity();
}

double JsonValue::positive() const {
  if (!value_->is_number() || real() <= 0) refuse("must be a number above 0");
  return real();
}

bool JsonValue::is_flag() const { return value_->is_boolean(); }
bool JsonValue::is_text() const { return value_->is_string(); }
bool JsonValue::is_object() const { return value_->is_object(); }
bool JsonValue::is_null() const { return value_->is_null(); }
bool JsonValue::is_list() const { return value_->is_array(); }

std::size_t JsonValue::length() const {
  if (!is_list()) refuse("must be a list");
  return value_->size();
}

JsonValue JsonValue::element(std::size_t index) const {
  if (index >= length()) refuse(fmt::format("must have at least {} elements", index + 1));
  return {{value_, &(*value_)[index]}, fmt::format("{}[{}]", where_, index)};
}

std::vector<double> JsonValue::numbers() const {
  std::vector<double> all(length());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const ParsedJson& number = (*value_)[i];
    if (!number.is_number()) element(i).refuse("must be a number");
    all[i] = number.get<double>();
    if (std::abs(all[i]) > std::numeric_limits<float>::max())
      element(i).refuse("is too large for a float");
  }
  return all;
}

std::vector<std::string> JsonValue::texts() const {
  std::vector<std::string> all(length());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = element(i).text();
  return all;
}

bool JsonValue::has(const std::string& key) const {
  if (!value_->is_object()) refuse("must be an object");
  return value_->contains(key);
}

JsonValue JsonValue::member(const std::string& key) const {
  if (!has(key)) refuse("lacks " + in_quotes(key));
  return {{value_, &(*value_)[key]}, fmt::format("{}[{}]", where_, in_quotes(key))};
}

void JsonValue::for_each_member(
    const std::function<void(const std::string&, const JsonValue&)>& use) const {
  if (!value_->is_object()) refuse("must be an object");
  for (const auto& entry : value_->get_ref<const ParsedJson::object_t&>()) {
    use(entry.first, {{value_, &entry.second}, where_ + '[' + in_quotes(entry.first) + ']'});
  }
}

void FieldReader::operator()(const std::string& key, Count& value) {
  const JsonValue number = take(key);
  if (!std::in_range<std::int64_t>(number.count())) number.refuse("must be below 2^63");
  value = number.count();
}

void FieldReader::operator()(const std::string& key, Shape& value) {
  const JsonValue list = take(key);
  if (list.length() > Shape::max_rank) list.refuse("has more than six dimensions");
  value = {};
  for (std::size_t i = 0; i < list.length(); ++i) value.append(list.element(i).integer());
}

void FieldReader::operator()(const std::string& key, PerAxis& value) {
  const JsonValue size = take(key);
  if (size.is_list() && size.length() != 2) size.refuse("must be one number or two");
  value = size.is_list() ? PerAxis(size.element(0).integer(), size.element(1).integer())
                         : PerAxis(size.integer());
}

JsonValue FieldReader::take(const std::string& key) {
  taken_.insert(key);
  return object_.member(key);
}

void FieldReader::finish() const {
  object_.for_each_member([&](const std::string& key, const JsonValue& value) {
    if (!taken_.contains(key)) value.refuse("is not part of the format");
  });
}

}  // namespace kinglet::detail
