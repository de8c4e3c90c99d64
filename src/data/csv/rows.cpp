#include "src/data/csv/rows.hpp"

#include <set>

#include "src/base/text.hpp"
#include "src/data/row_appender.hpp"

namespace kinglet::detail::csv {
namespace {

constexpr std::string_view text_remedy =
    "list the column in read_table's .categories, or .ignore it";

constexpr std::string_view header_remedy =
    "set .format.skip_lines for a title, .format.header for data, or .bad_cells.drop_rows";

bool is_mostly_text(const Record& column) {
  const auto booleans = static_cast<std::size_t>(std::ranges::count_if(
      column.cells, [](const Cell& cell) { return plain_boolean(cell.text).has_value(); }));
  return column.count(Content::text) + 2 * booleans > column.count(Content::number);
}

class RowReader {
 public:
  RowReader(TextFile& text, const Layout& layout, const Selection& selection,
            const TableOptions& options, TableParts& out)
      : text_(text),
        layout_(layout),
        options_(options),
        type_(out.x.type),
        x_{out.x},
        y_{out.y},
        decimal_(options.format.decimal, layout.dialect.separator, layout.rows) {
    for (const auto& [column, values] : selection.categories)
      rows_.classes.emplace(column, Classes(values, true));
    if (selection.targets.size() == 1 &&
        options.classes.value_or(!options.class_names.empty() ||
                                 is_mostly_text(column_of(layout.rows, selection.targets[0])))) {
      target_ = selection.targets[0];
      rows_.classes.emplace(*target_, Classes(options.class_names, options.classes.has_value()));
    }
    for (const Role role : layout.roles)
      slots_.push_back(role == Role::blank ? blank_slot : unused_slot);
    for (const std::size_t column : selection.features) {
      slots_[column] =
          rows_.classes.contains(column) ? class_slot : static_cast<Slot>(x_.columns++);
    }
    for (const std::size_t column : selection.targets) {
      slots_[column] = target_ ? class_slot : static_cast<Slot>(x_.columns + y_.columns++);
    }
    numbers_.resize((x_.columns + y_.columns) * type_.size);
    for (const Record& row : layout.rows) {
      for (std::size_t column = 0; column < std::min(row.cells.size(), slots_.size()); ++column) {
        if (slots_[column] >= 0) decimal_.observe(row.cells[column].text);
      }
    }
    for (std::size_t column = 0; column < slots_.size(); ++column) {
      holds_text_.push_back(is_mostly_text(column_of(layout.rows, column)));
    }
    if (!layout.last_heading.empty()) text.consume_through(layout.last_heading);
  }

  Rows read() {
    PlainRow plain{layout_.dialect, 0, slots_, numbers_.data()};
    const PlainRowParser parse_plain = plain_row_parser(type_);
    while (!text_.lines().empty() || text_.extend()) {
      plain.decimal = decimal_.mark;
      const std::size_t bytes = parse_plain(text_.lines(), plain);
      if (bytes > 0 && know_classes(plain)) {
        text_.consume_line(bytes);
        keep_row();
        continue;
      }
      do {
        split_record(text_.lines(), layout_.dialect, record_);
      } while (record_.kind == Record::Kind::open_quote &&
               std::ssize(text_.lines()) < text_.limits.line_bytes && text_.extend());
      check_record(text_, record_);
      if (is_row()) take_row();
      text_.consume_through(record_.text);
    }
    check_end();
    for (const RowAppender* array : {&x_, &y_}) {
      array->out.resize(rows_.count * array->columns, 0);
      array->out.shape = {rows_.count, array->columns};
    }
    return std::move(rows_);
  }

 private:
  bool know_classes(const PlainRow& plain) {
    labels_.clear();
    for (const auto& [column, classes] : rows_.classes) {
      const auto label = classes.known(plain.class_cells[labels_.size()]);
      if (!label) return false;
      labels_.push_back(*label);
    }
    return true;
  }

  void keep_row() {
    if (skipped_line_ != 0) fail_on_empty(skipped_line_);
    x_.append(text_, numbers_.data());
    y_.append(text_, numbers_.data() + x_.columns * type_.size);
    auto label = labels_.begin();
    for (auto& [column, classes] : rows_.classes) classes.labels.push_back(*label++);
    ++rows_.count;
    filled_line_ = 0;
  }

  // A line as wide as the table is passed over only if it is no row, or the caller says so.
  bool is_row() {
    const CsvFormat& format = options_.format;
    const BadCells& bad_cells = options_.bad_cells;
    if (record_.kind == Record::Kind::cells) return true;
    if (record_.kind == Record::Kind::comment && format.comment_mark == 0) refuse_row_as_comment();
    if (record_.cells.size() < slots_.size()) return false;
    if (format.skip_empty_rows) return !*format.skip_empty_rows;
    // Spreadsheets pad a table with empty rows, so those above and below it may be no samples.
    const bool is_above = is_first() && layout_.names.empty();
    const bool has_separators = record_.cells.size() > 1;
    const bool is_fillable = bad_cells.fill && !target_ && y_.columns == 0;
    if (has_separators && is_fillable && is_above) fail_on_empty(line());
    if (has_separators && (is_fillable || bad_cells.drop_rows)) return true;
    if (skipped_line_ == 0 && !is_above && (has_separators || bad_cells.fill))
      skipped_line_ = line();
    return false;
  }

  void refuse_row_as_comment() const {
    const Record row = as_row(record_.text, layout_.dialect);
    if (!has_right_width(row)) return;
    const std::string_view rest = after_mark(record_.text);
    const bool is_lone_mark = layout_.dialect.separator != ' ' && row.extent() > 1 &&
                              after_mark(row.cells[0].text).empty();
    if (slots_[0] >= 0 && !holds_text_[0] && !is_lone_mark) return;
    bool has_words = false;
    for (std::size_t i = 1; i < slots_.size(); ++i) {
      has_words = has_words || (!holds_text_[i] && row.cells[i].content == Content::text);
    }
    const bool is_spaced = rest.empty() || rest[0] == ' ';
    if (is_spaced ? has_words || row.extent() == 1 : has_words && row.count(Content::number) == 0)
      return;
    fail_on(row, 0,
            "may start a row or a comment; set .format.comments to false for a row, or "
            ".format.comment_mark for a comment");
  }

  [[nodiscard]] bool has_right_width(const Record& row) const {
    return row.cells.size() >= slots_.size() && row.extent() <= slots_.size();
  }

  void take_row() {
    const std::size_t width = slots_.size();
    if (!has_right_width(record_) && !options_.bad_cells.drop_rows) {
      fail_on(record_, (record_.cells.size() < width ? record_.cells.size() : record_.extent()) - 1,
              fmt::format("ends the row, but the table has {} columns between {}", width,
                          separator_name(layout_.dialect.separator)));
    }
    is_filled_ = false;
    const bool is_kept = has_right_width(record_) && read_numbers() && read_classes();
    if (is_kept) keep_row();
    if (is_kept && record_.kind == Record::Kind::blank && !options_.format.skip_empty_rows)
      filled_line_ = line();
    dropped_ += is_kept ? 0 : 1;
    if ((is_filled_ || !is_kept) && options_.bad_cells.lines != nullptr)
      rows_.bad_lines.push_back(line());
  }

  // These two return false to drop the row.
  bool read_numbers() {
    for (std::size_t column = 0; column < slots_.size(); ++column) {
      const std::string_view cell = record_.cells[column].text;
      if (slots_[column] == blank_slot && !cell.empty()) {
        fail_on(record_, column, "is in a column with no name that was empty so far");
      }
      if (slots_[column] < 0) continue;
      const auto slot = static_cast<std::size_t>(slots_[column]);
      const auto [plain, fault, doubt] = decimal_.read(cell);
      if (!doubt.empty()) fail_on(record_, column, doubt);
      if (plain) {
        if (store_number(*plain, type_, &numbers_[slot * type_.size])) continue;
        fail_on(record_, column, "does not fit " + type_name(type_));
      }
      if (!fills(column, slot < x_.columns, fault)) return false;
      store_value(*options_.bad_cells.fill, type_, &numbers_[slot * type_.size]);
      FilledColumn& filled = filled_[column];
      ++filled.cells;
      if (is_missing(cell)) continue;
      if (filled.words++ == 0) filled.first_word = cell;
      filled.varies = filled.varies || cell != filled.first_word;
    }
    return true;
  }

  bool read_classes() {
    labels_.clear();
    for (auto& [column, classes] : rows_.classes) {
      const auto [label, fault, doubt] = classes.read(record_.cells[column]);
      if (!doubt.empty()) fail_on(record_, column, doubt);
      if (!label && !fills(column, column != target_, fault)) return false;
      labels_.push_back(label.value_or(-1));
    }
    return true;
  }

  // Whether a bad cell is filled, or else its row dropped. Throws if neither is asked for.
  bool fills(std::size_t column, bool is_feature, std::string_view fault) {
    const bool may_fill = is_feature && options_.bad_cells.fill;
    const bool is_heading = !is_filled_ && is_like_header();
    if (may_fill && !is_heading) return is_filled_ = true;
    if (options_.bad_cells.drop_rows) return false;
    const std::string_view cell = record_.cells[column].text;
    const bool is_word = slots_[column] >= 0 && !is_missing(cell);
    if (is_word && is_amount(cell)) fail_on(record_, column, is_an_amount);
    std::string_view remedy = is_feature ? "set .bad_cells to drop or fill, or .ignore the column"
                                         : "set .bad_cells.drop_rows";
    if (is_word && !is_feature) remedy = "set .bad_cells.drop_rows, or .classes if it is one";
    if (is_word && is_feature && holds_text_[column]) remedy = text_remedy;
    if (is_heading) remedy = header_remedy;
    fail_on(record_, column, fmt::format("{}; {}", fault, remedy));
  }

  // A title, a row of units, or a second header: words, and no number.
  [[nodiscard]] bool is_like_header() const {
    std::vector<std::string_view> words;
    for (std::size_t column = 0; column < slots_.size(); ++column) {
      const std::string_view cell = record_.cells[column].text;
      if (content_of(cell) == Content::number) return false;
      const bool has_letter = std::ranges::any_of(cell, [](char byte) { return byte >= 'A'; });
      if (slots_[column] < 0 || holds_text_[column] || is_missing(cell) || !has_letter) continue;
      if (cell == column_name(layout_, column)) return true;
      words.push_back(cell);
    }
    if (options_.format.header) return false;
    const bool is_title = layout_.names.empty() && slots_.size() > 2 && record_.extent() == 1;
    return is_first() ? is_title || words.size() > 1
                      : std::set(words.begin(), words.end()).size() > 1;
  }

  void check_end() const {
    if (is_first()) text_.fail("it has no rows of numbers");
    if (rows_.count == 0) text_.fail("each row has a bad cell; leave out .drop_rows to see one");
    if (filled_line_ != 0) fail_on_empty(filled_line_);
    // One word among numbers stands for a gap, however often.
    for (const auto& [column, filled] : filled_) {
      const std::size_t numbers = rows_.count - std::min(filled.cells, rows_.count);
      if (filled.words <= numbers || (numbers > 0 && !filled.varies)) continue;
      text_.fail("column {} ({}) holds text, which .bad_cells.fill would erase: {} {}", column + 1,
                 in_quotes(column_name(layout_, column)), in_quotes(normalized(filled.first_word)),
                 is_amount(filled.first_word) ? std::string(is_an_amount)
                                              : fmt::format("is not a number; {}", text_remedy));
    }
  }

  [[nodiscard]] bool is_first() const { return rows_.count + dropped_ == 0; }
  [[nodiscard]] std::size_t line() const { return record_.line(text_); }

  [[noreturn]] void fail_on(const Record& row, std::size_t column, std::string_view cause) const {
    text_.fail(
        "{} {}",
        describe(text_, row, column, column < layout_.names.size() ? layout_.names[column] : ""),
        cause);
  }

  [[noreturn]] void fail_on_empty(std::size_t line) const {
    text_.fail(
        "line {}: it is empty, and may be a spacer or a sample with no values; set "
        ".format.skip_empty_rows, to false if .bad_cells is to drop or fill it",
        line);
  }

  struct FilledColumn {
    std::size_t cells = 0, words = 0;
    std::string first_word;
    bool varies = false;
  };

  TextFile& text_;
  const Layout& layout_;
  const TableOptions& options_;
  NumberType type_;
  RowAppender x_, y_;
  DecimalMark decimal_;
  std::vector<Slot> slots_;
  std::vector<bool> holds_text_;
  std::optional<std::size_t> target_;  // if it holds classes
  Rows rows_;
  std::size_t dropped_ = 0;
  std::size_t skipped_line_ = 0;  // an empty row that must not have data below it
  std::size_t filled_line_ = 0;   // an empty row that must
  std::map<std::size_t, FilledColumn> filled_;
  // The row in hand.
  Record record_;
  std::vector<unsigned char> numbers_;  // its features, and then its targets
  std::vector<int> labels_;
  bool is_filled_ = false;
};

}  // namespace

Rows read_rows(TextFile& text, const Layout& layout, const Selection& selection,
               const TableOptions& options, TableParts& out) {
  return RowReader(text, layout, selection, options, out).read();
}

}  // namespace kinglet::detail::csv
