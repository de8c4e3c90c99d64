#include "src/data/csv/sample.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "src/base/fail.hpp"

namespace kinglet::detail::csv {
namespace {

constexpr std::size_t enough_rows = 1000;
constexpr std::size_t enough_cells = 20'000;
constexpr std::size_t fewest_rows = 3;

void skip_lines(Text& text, std::int64_t count) {
  if (count < 0) fail(".format.skip_lines is {}; it must not be negative", count);
  for (; count > 0 && (!text.lines().empty() || text.extend()); --count) {
    text.consume(text.lines().find('\n') + 1, 1);
  }
}

// Excel reads a first line such as "sep=;".
char take_stated_separator(Text& text) {
  const std::string_view line = text.lines().substr(0, text.lines().find('\n'));
  const std::size_t start = line.starts_with('"') ? 1 : 0;
  if (line.size() < start + 5 || lower_case(line.substr(start, 4)) != "sep=") return 0;
  const char separator = line[start + 4];
  if (std::string_view(",;\t| :").find(separator) == std::string_view::npos) return 0;
  text.consume(line.size() + 1, 1);
  return separator;
}

// Widens the window until it holds a few dozen rows, or a few if they are long.
void fill_window(Text& text, bool has_comments) {
  const Dialect whole_lines{'\n', has_comments, 1};
  Record record;
  do {
    std::size_t rows = 0;
    for (auto rest = text.lines(); !rest.empty() && rows < 64; rest.remove_prefix(record.bytes)) {
      split_record(rest.substr(0, rest.find('\n') + 1), whole_lines, record);
      rows += record.kind != Record::Kind::blank && record.kind != Record::Kind::comment ? 1U : 0U;
    }
    const std::size_t size = text.lines().size();
    if (rows == 64 || (rows >= fewest_rows && size >= 1 << 20)) return;
    if (std::cmp_greater_equal(size, std::int64_t{text.limits().header_bytes})) return;
  } while (text.extend());
}

Sample split_rows(const Text& text, const Dialect& dialect) {
  Sample sample{dialect};
  SampleRow row;
  row.line = text.line();
  std::size_t cells = 0;
  while (row.end < text.lines().size() && sample.rows.size() < enough_rows &&
         (cells < enough_cells || sample.rows.size() < fewest_rows)) {
    split_record(text.lines().substr(row.end), dialect, row);
    row.end += row.bytes;
    const bool is_comment = row.kind == Record::Kind::comment;
    if (row.kind != Record::Kind::blank && !is_comment) {
      SampleRow& kept = sample.rows.emplace_back(row);
      for (const Cell& cell : kept.cells) kept.contents.push_back(content_of(cell.text));
      cells += row.cells.size();
      if (row.kind != Record::Kind::cells) break;
    }
    if (is_comment && sample.rows.empty() && row.extent() > 0) {
      sample.comment = static_cast<const Record&>(row);
    }
    row.follows_blank = row.kind == Record::Kind::blank || (is_comment && row.follows_blank);
    row.line += row.lines;
  }
  return sample;
}

// How well a separator explains the rows.
struct Fit {
  std::size_t number_bytes = 0;
  std::size_t rows = 0;
  std::size_t extent = 0;
  bool has_commas_in_text = false;
  bool has_quoted_numbers = false;
  bool has_header = false;

  [[nodiscard]] auto weight() const { return std::pair(number_bytes, rows); }
};

bool starts_like_number(const Cell& cell) { return cell.text.find_first_of("+-0123456789") == 0; }

// Sets the sample's width.
Fit fit_of(Sample& sample) {
  std::map<std::size_t, Fit> by_width;
  for (const SampleRow& row : sample.rows) {
    Fit& fit = by_width[row.cells.size()];
    ++fit.rows;
    fit.extent = std::max(fit.extent, row.extent());
    const bool has_numbers = row.count(Content::number) > 0;
    fit.has_header |= fit.rows == 1 && row.count(Content::text) > 1 &&
                      std::ranges::none_of(row.cells, starts_like_number);
    for (std::size_t i = 0; has_numbers && i < row.cells.size(); ++i) {
      const Cell& cell = row.cells[i];
      if (row.contents[i] == Content::number) {
        fit.number_bytes += cell.text.size();
        fit.has_quoted_numbers |= cell.quote != 0;
      } else if (cell.quote == 0) {
        fit.has_commas_in_text |= cell.text.find_first_of(",;|") != std::string_view::npos;
      }
    }
  }
  Fit best;
  for (const auto& [width, fit] : by_width) {
    if (fit.weight() <= best.weight()) continue;
    best = fit;
    sample.width = width;
  }
  return best;
}

char find_separator(const Text& text, Dialect dialect, char decimal) {
  char best = '\n';
  Fit best_fit;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    if (text.lines().find(separator) == std::string_view::npos && separator != ' ') continue;
    dialect.separator = separator;
    Sample sample = split_rows(text, dialect);
    const Fit fit = fit_of(sample);
    if (sample.width < 2 || (separator == decimal && !fit.has_quoted_numbers)) continue;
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
  if (best_fit.number_bytes == 0) {
    dialect.separator = '\n';
    Sample sample = split_rows(text, dialect);
    if (fit_of(sample).number_bytes > 0) return '\n';
  }
  return best;
}

}  // namespace

std::size_t SampleRow::count(Content content) const {
  return static_cast<std::size_t>(std::ranges::count(contents, content));
}

Sample take_sample(Text& text, const CsvFormat& format) {
  skip_lines(text, format.skip_lines.value_or(0));
  const char stated = take_stated_separator(text);
  fill_window(text, format.comments);
  const auto most_cells = std::max<std::int64_t>(text.limits().columns, 0);
  Dialect dialect{format.separator != 0 ? format.separator : stated, format.comments,
                  static_cast<std::size_t>(most_cells)};
  if (dialect.separator == 0) dialect.separator = find_separator(text, dialect, format.decimal);
  Sample sample = split_rows(text, dialect);
  // The quote may close beyond the window.
  if (sample.rows.size() > fewest_rows && sample.rows.back().kind == Record::Kind::open_quote) {
    sample.rows.pop_back();
  }
  if (sample.rows.empty()) {
    text.fail(text.extend() ? "it has no row within FileLimits::header_bytes of its start"
                            : "it has no rows, only blank lines and comments");
  }
  for (const SampleRow& row : sample.rows) check_record(text, row, row.line);
  fit_of(sample);
  return sample;
}

void check_record(const Text& text, const Record& record, std::size_t line) {
  if (record.kind == Record::Kind::open_quote) {
    text.fail_on_line(line, "a quote opens here and does not close");
  }
  if (record.kind == Record::Kind::too_wide) {
    text.fail_on_line(line, fmt::format("it has more than the {} cells of FileLimits::columns",
                                        std::int64_t{text.limits().columns}));
  }
}

}  // namespace kinglet::detail::csv
