#include "src/data/convert.hpp"
#include "src/data/csv/decimal_mark.hpp"
#include "src/data/csv/row_rules.hpp"

namespace kinglet::detail::csv {
namespace {

struct RowReader {
  // Gives a field of numbers its place in the row in hand, and a column in the array.
  void place(std::size_t column, Elements& array) {
    if (sheet.fields[column].classes) return;
    sheet.fields[column].number = &numbers[(out.x.shape[1] + out.y.shape[1]) * type.size];
    ++array.shape[1];
  }

  void read() {
    out.x.shape = out.y.shape = {0, 0};
    for (const Feature& feature : sheet.features) place(feature.column, out.x);
    for (const std::size_t column : sheet.targets) place(column, out.y);
    for (const Record& row : sheet.sample) {
      for (std::size_t i = 0; i < std::min(row.cells.size(), sheet.fields.size()); ++i) {
        if (sheet.fields[i].number != nullptr) decimal.observe(row.cells[i].text);
      }
    }
    while (!text.lines().empty() || text.extend()) {
      if (const std::size_t bytes = read_plain_row(sheet, type, decimal.mark, count); bytes > 0) {
        text.consume_line(bytes);
        keep_row();
        continue;
      }
      do {
        split_record(text.lines(), sheet.dialect, record);
      } while (record.kind == Record::Kind::open_quote &&
               std::ssize(text.lines()) < text.limits.line_bytes && text.extend());
      check_record(text, record);
      if (rules.is_row(record)) take_row(sheet.options);
      text.consume_through(record.text);
    }
    if (rules.is_first) text.fail("it has no rows of numbers");
    if (count == 0) text.fail("each row has a bad cell; leave out .drop_rows to see one");
    rules.check_empty(filled_line);
    rules.check_filled(count);
    out.x.shape[0] = out.y.shape[0] = count;
    for (Elements* array : {&out.x, &out.y}) array->resize(count * array->shape[1], 0);
  }

  void take_row(const TableOptions& options) {
    const std::size_t width = sheet.fields.size(), cells = record.cells.size();
    bool is_kept = record.fits(width);
    if (!is_kept && !options.bad_cells.drop_rows) {
      sheet.fail_on(record, (cells < width ? cells : record.extent()) - 1,
                    fmt::format("ends the row, but the table has {} columns between {}", width,
                                separator_name(sheet.dialect.separator)));
    }
    // The numbers go first, so that a row that is dropped for one of them adds no class.
    for (std::size_t i = 0; i < width && is_kept; ++i) is_kept = read_number(i);
    for (std::size_t i = 0; i < width && is_kept; ++i) is_kept = read_class(i);
    rules.is_first = false;
    if (is_kept) keep_row();
    const bool is_empty = record.kind == Record::Kind::blank;
    if (is_kept && is_empty && !options.format.skip_empty_rows) filled_line = record.line(text);
    const bool is_bad = rules.is_filled || !is_kept;
    if (is_bad && options.bad_cells.lines != nullptr) sheet.bad_lines.push_back(record.line(text));
  }

  // These two return false to drop the row.
  bool read_number(std::size_t column) {
    const Field& field = sheet.fields[column];
    const std::string_view cell = record.cells[column].text;
    if (field.role == Role::blank && !cell.empty()) {
      sheet.fail_on(record, column, "is in a column with no name that was empty so far");
    }
    if (field.number == nullptr) return true;
    const auto [plain, fault, doubt] = decimal.read(cell);
    if (!doubt.empty()) sheet.fail_on(record, column, doubt);
    if (plain && store_number(*plain, type, field.number)) return true;
    if (plain) sheet.fail_on(record, column, "does not fit " + type_name(type));
    return rules.fills(record, column, fault) &&
           store_value(*sheet.options.bad_cells.fill, type, field.number);
  }

  bool read_class(std::size_t column) {
    Classes* const classes = sheet.fields[column].classes.get();
    if (classes == nullptr) return true;
    const auto [label, fault, doubt] = classes->read(record.cells[column]);
    if (!doubt.empty()) sheet.fail_on(record, column, doubt);
    classes->set_label(count, label.value_or(-1));
    return label || rules.fills(record, column, fault);
  }

  void keep_row() {
    rules.check_empty(rules.skipped_line);
    if (count == ready) make_room();
    const std::size_t x_bytes = out.x.shape[1] * type.size, y_bytes = out.y.shape[1] * type.size;
    std::copy_n(numbers.data(), x_bytes, x + count * x_bytes);
    std::copy_n(numbers.data() + x_bytes, y_bytes, y + count++ * y_bytes);
    filled_line = 0;
    rules.is_first = false;
  }

  // Room that is never written costs no memory, so a guess from the file's size errs upwards.
  void make_room() {
    ready += std::min(count, (std::size_t{1} << 16) / numbers.size()) + 1;
    const double guess = std::min(1.25 * static_cast<double>(ready) * text.whole_over_read(), 1e15);
    const std::size_t wanted = capacity_for(ready, static_cast<std::size_t>(guess));
    if (ready > room) room = std::max(wanted, 2 * ready);
    x = out.x.resize(ready * out.x.shape[1], room * out.x.shape[1]);
    y = out.y.resize(ready * out.y.shape[1], room * out.y.shape[1]);
  }

  Sheet& sheet;
  TableParts& out;
  TextFile& text = sheet.text;
  NumberType type = out.x.type;
  DecimalMark decimal{sheet.options.format.decimal, sheet};
  RowRules rules{sheet};
  Record record = {};
  // The features of the row in hand, and then its targets.
  std::vector<unsigned char> numbers = std::vector<unsigned char>(sheet.fields.size() * type.size);
  unsigned char *x = nullptr, *y = nullptr;    // the starts of the arrays
  std::size_t count = 0, ready = 0, room = 0;  // their rows: written, held and reserved
  std::size_t filled_line = 0;                 // an empty row that must have data below it
};

}  // namespace

void read_rows(Sheet& sheet, TableParts& out) { RowReader{sheet, out}.read(); }

}  // namespace kinglet::detail::csv
