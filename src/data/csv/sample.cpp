#include "src/data/csv/layout.hpp"

namespace kinglet::detail::csv {
namespace {

constexpr std::size_t enough_rows = 1000;
constexpr std::size_t enough_cells = 20'000;
constexpr std::size_t enough_bytes = 1 << 20;
constexpr std::size_t fewest_rows = 3;

// Excel reads a first line such as "sep=;".
char take_stated_separator(TextFile& text) {
  const std::string_view line = text.lines().substr(0, text.lines().find('\n'));
  const std::size_t start = line.starts_with('"') ? 1 : 0;
  if (line.size() < start + 5 || lower_case(line.substr(start, 4)) != "sep=") return 0;
  const char separator = line[start + 4];
  if (std::string_view(",;\t| :").find(separator) == std::string_view::npos) return 0;
  text.consume_through(line);
  return separator;
}

Sample split_rows(const TextFile& text, const Dialect& dialect) {
  Sample sample{dialect};
  Record row;
  std::size_t cells = 0;
  for (auto rest = text.lines(); !rest.empty(); rest.remove_prefix(row.text.size() + 1)) {
    split_record(rest, dialect, row);
    if (row.kind == Record::Kind::blank) {
      row.follows_blank = true;
    } else if (row.kind != Record::Kind::comment) {
      sample.rows.emplace_back(row).classify();
      row.follows_blank = false;
      cells += row.cells.size();
      if (row.kind != Record::Kind::cells || sample.rows.size() == enough_rows) break;
      if (cells >= enough_cells && sample.rows.size() >= fewest_rows) break;
    } else if (sample.rows.empty() && !trimmed(after_mark(row.text)).empty()) {
      sample.comment = row.text;
    }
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
  for (const Record& row : sample.rows) {
    Fit& fit = by_width[row.cells.size()];
    ++fit.rows;
    fit.extent = std::max(fit.extent, row.extent());
    fit.has_header |= fit.rows == 1 && row.count(Content::text) > 1 &&
                      std::ranges::none_of(row.cells, starts_like_number);
    if (row.count(Content::number) == 0) continue;
    for (const Cell& cell : row.cells) {
      if (cell.content == Content::number) {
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

char find_separator(const TextFile& text, Dialect dialect, char decimal) {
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

Sample take_sample(TextFile& text, const CsvFormat& format) {
  for (std::int64_t left = format.skip_lines.value_or(0); left > 0; --left) {
    if (text.lines().empty() && !text.extend()) break;
    text.consume_line(text.lines().find('\n') + 1);
  }
  const char stated = take_stated_separator(text);
  const auto most_cells = std::max<std::int64_t>(text.limits.columns, 0);
  Dialect dialect{'\n', static_cast<std::size_t>(most_cells), format.comments, format.comment_mark};
  while (std::ssize(text.lines()) < text.limits.header_bytes) {
    const std::size_t wanted = text.lines().size() < enough_bytes ? 64 : fewest_rows;
    if (split_rows(text, dialect).rows.size() >= wanted || !text.extend()) break;
  }
  dialect.separator = format.separator != 0 ? format.separator : stated;
  if (dialect.separator == 0) dialect.separator = find_separator(text, dialect, format.decimal);
  Sample sample = split_rows(text, dialect);
  // The quote may close beyond the window.
  if (sample.rows.size() > fewest_rows && sample.rows.back().kind == Record::Kind::open_quote) {
    sample.rows.pop_back();
  }
  if (sample.rows.empty()) {
    if (text.extend()) text.fail("it has no row within FileLimits::header_bytes of its start");
    text.fail("it has no rows, only blank lines and comments (see .format.comments)");
  }
  check_record(text, sample.rows.back());
  fit_of(sample);
  return sample;
}

Record column_of(std::span<const Record> rows, std::size_t column) {
  Record all;
  for (const Record& row : rows) {
    if (column < row.cells.size()) all.cells.push_back(row.cells[column]);
  }
  return all;
}

}  // namespace kinglet::detail::csv
