// The ways that people and programs spell a number, or its absence.

#include "src/data/csv/record.hpp"

namespace kinglet::detail::csv {
namespace {

bool take(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return true;
  }
  return false;
}

std::size_t move_digits(std::string_view& text, std::string& plain) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  plain += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

void move_sign(std::string_view& text, std::string& plain) {
  if (!take(text, {"+"}) && take(text, {"-", "\xe2\x88\x92", "\xe2\x80\x93"})) plain += '-';
}

}  // namespace

std::optional<std::string> plain_number(std::string_view cell, char decimal, bool groups) {
  constexpr std::size_t longest = 4096;  // the exact value of a double has up to 1,100 characters
  if (cell.size() > longest) return std::nullopt;
  const std::string utf8 = normalized(cell);
  std::string_view text = trimmed(utf8);
  std::string plain;
  move_sign(text, plain);
  if (text.size() <= 8 && (text.starts_with('i') || text.starts_with('I'))) {
    const std::string word = lower_case(text);
    return word == "inf" || word == "infinity" ? std::optional(plain + "inf") : std::nullopt;
  }
  const bool may_group = !text.starts_with('0');
  std::size_t digits = move_digits(text, plain);
  if (may_group && digits >= 1 && digits <= 3) {
    const std::string_view other = !groups ? " " : (decimal == '.' ? "," : ".");
    while (
        take(text, {other, " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"})) {
      if (move_digits(text, plain) != 3) return std::nullopt;
    }
  }
  if (take(text, {{&decimal, 1}})) {
    plain += '.';
    const std::size_t decimals = move_digits(text, plain);
    if (decimals == 0 && decimal == ',') return std::nullopt;
    digits += decimals;
  }
  if (digits == 0) return std::nullopt;
  // Fortran writes 1.5D+03. Without the sign, "1d6" is more likely a name.
  const bool is_fortran = text.size() > 2 && (text[1] == '+' || text[1] == '-');
  if (take(text, {"e", "E"}) || (is_fortran && take(text, {"D", "d"}))) {
    plain += 'e';
    move_sign(text, plain);
    if (move_digits(text, plain) == 0) return std::nullopt;
  }
  return text.empty() ? std::optional(plain) : std::nullopt;
}

bool is_missing(std::string_view text) {
  constexpr std::string_view words[] = {"",    "NA",   "N/A",  "n/a",  "#N/A", "<NA>", "NaN", "nan",
                                        "NAN", "-nan", "NULL", "null", "?",    "\\N",  "#NV"};
  return text.size() <= 4 && std::ranges::find(words, text) != std::end(words);
}

std::optional<std::string> plain_boolean(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return "1";
  if (text == "false" || text == "False" || text == "FALSE") return "0";
  return std::nullopt;
}

Content content_of(std::string_view text) {
  if (is_missing(text)) return Content::missing;
  const bool is_number =
      plain_number(text, '.', true) || plain_number(text, ',', true) || plain_boolean(text);
  return is_number ? Content::number : Content::text;
}

bool is_amount(std::string_view text) {
  return content_of(text) == Content::text && content_of(without_units(text)) == Content::number;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& byte : result) {
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return result;
}

}  // namespace kinglet::detail::csv
