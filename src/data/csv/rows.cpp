#include "src/data/csv/rows.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "src/base/fail.hpp"
#include "src/data/convert.hpp"

namespace kinglet::detail::csv {
namespace {

bool is_mostly_text(std::span<const SampleRow> rows, std::size_t column) {
  std::int64_t lead = 0;
  for (const SampleRow& row : rows) {
    if (column >= row.cells.size() || row.contents[column] == Content::missing) continue;
    lead += row.contents[column] == Content::text || plain_boolean(row.cells[column].text) ? 1 : -1;
  }
  return lead > 0;
}

std::vector<unsigned char> bytes_of_fill(double fill, NumberType type) {
  std::vector<unsigned char> bytes(type.size);
  with_type(type, [&]<class T>(T value) {
    if (!fits<T>(fill)) fail(".bad_cells.fill is {}, which does not fit {}", fill, type_name(type));
    value = static_cast<T>(fill);
    std::memcpy(bytes.data(), &value, sizeof(T));
  });
  return bytes;
}

}  // namespace

RowReader::RowReader(Text& text, const Sample& sample, const Layout& layout,
                     const Selection& selection, const TableOptions& options, NumberType type)
    : text_(text),
      layout_(layout),
      bad_cells_(options.bad_cells),
      dialect_(sample.dialect),
      type_(type),
      decimal_(options.format.decimal, dialect_.separator),
      features_(std::ssize(selection.features)),
      parse_plain_(plain_row_parser(type)) {
  const auto rows = std::span(sample.rows).subspan(layout.first_row);
  const bool names_classes = !options.class_names.empty();
  if (selection.targets.size() == 1 &&
      options.classes.value_or(names_classes || is_mostly_text(rows, selection.targets[0]))) {
    classes.emplace(options.class_names, options.classes.has_value());
    class_column_ = selection.targets[0];
  }
  for (const Role role : layout.roles)
    slots_.push_back(role == Role::blank ? blank_slot : unused_slot);
  Slot count = 0;
  for (const std::size_t column : selection.features) slots_[column] = count++;
  for (const std::size_t column : selection.targets)
    slots_[column] = classes ? class_slot : count++;
  numbers_.resize(static_cast<std::size_t>(count) * type.size);
  if (bad_cells_.fill) fill_ = bytes_of_fill(*bad_cells_.fill, type);

  for (const SampleRow& row : rows) {
    for (std::size_t column = 0; column < std::min(row.cells.size(), slots_.size()); ++column) {
      if (slots_[column] >= 0) decimal_.observe(row.cells[column].text);
    }
  }
  if (layout.first_row > 0) {
    const SampleRow& above = sample.rows[layout.first_row - 1];
    text.consume(above.end, above.line + above.lines - text.line());
  }
}

bool RowReader::next() {
  while (!text_.lines().empty() || text_.extend()) {
    if (text_.lines()[0] == '\n') {
      const std::size_t blanks =
          std::min(text_.lines().find_first_not_of('\n'), text_.lines().size());
      text_.consume(blanks, blanks);
      continue;
    }
    if (take_plain_row()) return true;
    const std::size_t line = text_.line();
    split_next();
    const std::string_view whole = text_.lines().substr(0, record_.bytes - 1);
    text_.consume(record_.bytes, record_.lines);
    if (record_.kind == Record::Kind::comment) refuse_data_as_comment(line, whole);
    if (record_.kind != Record::Kind::cells) continue;
    const bool is_kept = has_right_width(line) && read_record(line);
    is_first_ = false;
    if (is_kept) return true;
    ++dropped;
    if (bad_cells_.lines != nullptr) bad_lines.push_back(line);
  }
  return false;
}

bool RowReader::take_plain_row() {
  PlainRow row{dialect_.separator, decimal_.mark(), slots_, numbers_.data(), {}};
  const std::size_t bytes = parse_plain_(text_.lines(), row);
  if (bytes == 0) return false;
  if (classes) {
    const auto label = classes->known(row.class_cell);
    if (!label) return false;
    label_ = *label;
  }
  text_.consume(bytes, 1);
  is_first_ = false;
  return true;
}

void RowReader::split_next() {
  do {
    split_record(text_.lines(), dialect_, record_);
  } while (record_.kind == Record::Kind::open_quote &&
           std::ssize(text_.lines()) < text_.limits().line_bytes && text_.extend());
  check_record(text_, record_, text_.line());
}

bool RowReader::has_right_width(std::size_t line) const {
  const std::size_t width = slots_.size();
  if (record_.cells.size() >= width && record_.extent() <= width) return true;
  if (bad_cells_.drop_rows) return false;
  const bool is_short = record_.cells.size() < width;
  fail_on(line, is_short ? record_.cells.size() - 1 : record_.extent() - 1,
          fmt::format("ends the row, but the table has {} columns between {}", width,
                      separator_name(dialect_.separator)));
}

// Returns false to drop the row.
bool RowReader::read_record(std::size_t line) {
  bool is_filled = false;
  for (std::size_t column = 0; column < slots_.size(); ++column) {
    const Slot slot = slots_[column];
    if (slot == blank_slot && !record_.cells[column].text.empty()) {
      fail_on(line, column, "is in a column with no name that was empty so far");
    }
    const std::string fault = slot >= 0 ? read_number(line, column) : "";
    if (fault.empty()) continue;
    if (slot < features_ && bad_cells_.fill) {
      std::ranges::copy(fill_, numbers_.begin() + slot * std::ssize(fill_));
      is_filled = true;
      continue;
    }
    if (bad_cells_.drop_rows) return false;
    fail_on(line, column,
            fault + (slot < features_ ? "; set .bad_cells to drop or fill, or .ignore the column"
                                      : "; set .bad_cells.drop_rows, or .classes if it is one"));
  }
  // Last, so that a dropped row adds no class.
  if (classes) {
    const auto [label, fault] = classes->read(record_.cells[class_column_]);
    if (!label && bad_cells_.drop_rows) return false;
    if (!label) fail_on(line, class_column_, fault + "; .bad_cells.drop_rows skips such rows");
    label_ = *label;
  }
  if (is_filled && bad_cells_.lines != nullptr) bad_lines.push_back(line);
  return true;
}

// Returns what makes the cell a bad one, if anything does.
std::string RowReader::read_number(std::size_t line, std::size_t column) {
  const std::string_view cell = record_.cells[column].text;
  auto [plain, doubt] = decimal_.read(cell);
  if (!doubt.empty()) fail_on(line, column, doubt);
  if (!plain) plain = plain_boolean(cell);
  if (!plain) return cell.empty() ? "is empty" : "is not a number";
  if (!store_number(*plain, type_,
                    &numbers_[static_cast<std::size_t>(slots_[column]) * type_.size])) {
    fail_on(line, column, "does not fit " + type_name(type_));
  }
  return "";
}

// Where the first column is one of text, "#12,0.5,3" may be a row.
void RowReader::refuse_data_as_comment(std::size_t line, std::string_view whole) const {
  const std::vector<Cell>& cells = record_.cells;
  if (!layout_.starts_with_text || cells.size() != slots_.size() || whole.size() < 2 ||
      whole[1] == ' ' || std::ranges::none_of(cells, is_number)) {
    return;
  }
  text_.fail_on_cell(line, 0, layout_.name(0), whole.substr(0, whole.find(dialect_.separator)),
                     "may start a row or a comment; set .format.comments to false for a row, or "
                     "put a space after a comment's mark");
}

void RowReader::fail_on(std::size_t line, std::size_t column, std::string_view cause) const {
  const std::string_view cell = record_.cells[column].text;
  const bool may_be_header =
      is_first_ && !layout_.names.empty() && std::ranges::none_of(record_.cells, is_number);
  text_.fail_on_cell(
      line, column, layout_.name(column), cell,
      fmt::format("{}{}", cause,
                  may_be_header ? " (if this row is the header, set .format.skip_lines)" : ""));
}

}  // namespace kinglet::detail::csv
