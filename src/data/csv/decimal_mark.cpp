#include "src/data/csv/decimal_mark.hpp"

#include "src/base/fail.hpp"
#include "src/data/csv/number.hpp"

namespace kinglet::detail::csv {

DecimalMark::DecimalMark(char given, char separator)
    : mark_(given), separator_(separator), is_certain_(given != 0), groups_(given != 0) {}

void DecimalMark::observe(std::string_view cell) {
  if (is_certain_ && groups_) return;
  const auto with_point = plain_number(cell, '.', true);
  const auto with_comma = plain_number(cell, ',', true);
  if (with_point == with_comma) return;
  if (with_point && with_comma) {
    // 1.234 is what it seems, except beside the semicolons that come with decimal commas.
    if (mark_ == 0 && separator_ != ';' && plain_number(cell, '.', false)) mark_ = '.';
    return;
  }
  const char shown = with_point ? '.' : ',';
  if (is_certain_ && shown != mark_) return;
  mark_ = shown;
  is_certain_ = true;
  groups_ = !plain_number(cell, shown, false) || (shown == '.' && separator_ == ',');
}

DecimalMark::Reading DecimalMark::read(std::string_view cell) {
  if (mark_ == 0) observe(cell);
  if (mark_ == 0) {
    auto plain = plain_number(cell, '.', true);
    if (plain == plain_number(cell, ',', true)) return {plain};
  } else if (auto plain = plain_number(cell, mark_, groups_)) {
    return {plain};
  }
  const bool with_point = plain_number(cell, '.', true).has_value();
  const bool with_comma = plain_number(cell, ',', true).has_value();
  if (with_point && with_comma) {
    return {.doubt = "may have decimals or thousands; set .format.decimal to '.' or ','"};
  }
  if (!with_point && !with_comma) return {};
  if (auto plain = plain_number(cell, mark_, true)) return {plain};
  return {.doubt = fmt::format("does not have the decimal mark '{}' of the file's other numbers",
                               mark_)};
}

}  // namespace kinglet::detail::csv
