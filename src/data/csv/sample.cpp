#include "src/data/csv/sheet.hpp"

namespace kinglet::detail::csv {
namespace {

constexpr std::size_t enough_rows = 1000;
constexpr std::size_t enough_cells = 20'000;
constexpr std::size_t enough_bytes = 1 << 20;
constexpr std::size_t fewest_rows = 3;

// Excel reads a first line such as "sep=;".
char take_stated_separator(TextFile& text) {
  const std::string_view line = text.lines().substr(0, text.lines().find('\n'));
  const std::string start = lower_case(line.substr(line.starts_with('"') ? 1 : 0, 5));
  if (!start.starts_with("sep=") || start.find_first_of(",;\t| :") != 4) return 0;
  text.consume_through(line);
  return start[4];
}

// Fills the sheet's sample anew, without blank lines and comments.
std::vector<Record>& split_rows(Sheet& sheet, char separator) {
  std::vector<Record>& rows = sheet.sample = {};
  sheet.dialect.separator = separator;
  sheet.comment = {};
  Record row;
  std::size_t cells = 0;
  for (auto rest = sheet.text.lines(); !rest.empty(); rest.remove_prefix(row.text.size() + 1)) {
    split_record(rest, sheet.dialect, row);
    if (row.kind == Record::Kind::blank) {
      row.follows_blank = true;
    } else if (row.kind != Record::Kind::comment) {
      rows.emplace_back(row).classify();
      row.follows_blank = false;
      cells += row.cells.size();
      if (row.kind != Record::Kind::cells || rows.size() == enough_rows) break;
      if (cells >= enough_cells && rows.size() >= fewest_rows) break;
    } else if (rows.empty() && !trimmed(after_mark(row.text)).empty()) {
      sheet.comment = row.text;
    }
  }
  return rows;
}

// How well a separator explains the rows of one width.
struct Fit {
  std::size_t width = 0, extent = 0, rows = 0, number_bytes = 0;
  bool has_commas_in_text = false, has_quoted_numbers = false, has_header = false;
};

bool starts_like_number(const Cell& cell) { return cell.text.find_first_of("+-0123456789") == 0; }

// That of the rows that hold most of the numbers.
Fit fit_of(std::span<const Record> rows) {
  std::map<std::size_t, Fit> by_width{{0, {}}};
  for (const Record& row : rows) {
    Fit& fit = by_width[row.cells.size()];
    fit.width = row.cells.size();
    ++fit.rows;
    fit.extent = std::max(fit.extent, row.extent());
    fit.has_header |= fit.rows == 1 && row.count(Content::text) > 1 &&
                      std::ranges::none_of(row.cells, starts_like_number);
    if (!row.has_numbers()) continue;
    for (const Cell& cell : row.cells) {
      if (cell.content == Content::number) {
        fit.number_bytes += cell.text.size();
        fit.has_quoted_numbers |= cell.quote != 0;
      } else if (cell.quote == 0) {
        fit.has_commas_in_text |= cell.text.find_first_of(",;|") != npos;
      }
    }
  }
  const auto weight = [](const auto& of) {
    return std::pair(of.second.number_bytes, of.second.rows);
  };
  return std::ranges::max_element(by_width, {}, weight)->second;
}

char find_separator(Sheet& sheet) {
  char best = '\n';
  Fit best_fit;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    if (sheet.text.lines().find(separator) == npos && separator != ' ') continue;
    const Fit fit = fit_of(split_rows(sheet, separator));
    const bool is_decimal = separator == sheet.options.format.decimal && !fit.has_quoted_numbers;
    if (fit.width < 2 || is_decimal) continue;
    // Spaces also stand inside of cells, so they must explain more than any other separator.
    if (separator == ' ' && best_fit.number_bytes > 0 &&
        (fit.has_commas_in_text || (best_fit.has_header && !fit.has_header) ||
         (best != ',' && best_fit.extent > 1 && fit.rows <= best_fit.rows))) {
      continue;
    }
    if (best == '\n' || fit.number_bytes > best_fit.number_bytes) {
      best = separator;
      best_fit = fit;
    }
  }
  // One column, under a name with a space or a comma in it.
  if (best_fit.number_bytes == 0 && fit_of(split_rows(sheet, '\n')).number_bytes > 0) return '\n';
  return best;
}

}  // namespace

std::size_t take_sample(Sheet& sheet) {
  TextFile& text = sheet.text;
  const CsvFormat& format = sheet.options.format;
  for (std::int64_t left = format.skip_lines.value_or(0); left > 0; --left) {
    if (text.lines().empty() && !text.extend()) break;
    text.consume_line(text.lines().find('\n') + 1);
  }
  char separator = take_stated_separator(text);
  if (format.separator != 0) separator = format.separator;
  const auto most_cells = static_cast<std::size_t>(std::max<std::int64_t>(text.limits.columns, 0));
  sheet.dialect = {separator, most_cells, format.comments, format.comment_mark};
  while (std::ssize(text.lines()) < text.limits.header_bytes) {
    const std::size_t wanted = text.lines().size() < enough_bytes ? 64 : fewest_rows;
    if (split_rows(sheet, '\n').size() >= wanted || !text.extend()) break;
  }
  std::vector<Record>& rows = split_rows(sheet, separator != 0 ? separator : find_separator(sheet));
  // The quote may close beyond the window.
  if (rows.size() > fewest_rows && rows.back().kind == Record::Kind::open_quote) rows.pop_back();
  if (rows.empty() && text.extend()) text.fail("it has no row within FileLimits::header_bytes");
  if (rows.empty()) text.fail("it has no rows, only blanks and comments (see .format.comments)");
  check_record(text, rows.back());
  return fit_of(rows).width;
}

}  // namespace kinglet::detail::csv
