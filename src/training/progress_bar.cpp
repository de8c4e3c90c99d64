#include "src/training/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace kinglet::detail {
namespace {

constexpr double first_draw = 0.25;  // seconds; a fit that is shorter shows nothing
constexpr double redraw = 0.1;
constexpr double between_log_lines = 2;
constexpr std::size_t log_columns = 100;
constexpr std::string_view erase_line = "\r\x1b[K";

// Fits on several threads would draw over one another.
std::atomic<bool> terminal_is_taken = false;

bool take_terminal() {
  if (isatty(STDERR_FILENO) == 0) return false;
  const char* const kind = std::getenv("TERM");
  if (kind != nullptr && std::string_view(kind) == "dumb") return false;
  return !terminal_is_taken.exchange(true);
}

// A line that reached the last column would wrap.
std::size_t terminal_columns() {
  winsize size{};
  const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return is_known ? size.ws_col - 1U : 79;
}

void write(const std::string& text) {
  std::fputs(text.c_str(), stderr);
  std::fflush(stderr);
}

std::string clock_text(double seconds) {
  if (!(seconds < 1000 * 3600)) return "--:--";
  const auto whole = static_cast<int>(std::round(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string rate_text(double rate) {
  if (rate >= 1e6) return fmt::format("{:.1f}M", rate / 1e6);
  if (rate >= 1e3) return fmt::format("{:.1f}k", rate / 1e3);
  return fmt::format("{:.1f}", rate);
}

}  // namespace

std::string progress_line(const FitProgress& progress, double seconds, bool is_final,
                          std::size_t columns) {
  const double share = std::min(1.0, progress.samples / progress.total_samples);
  const double rate = progress.samples / seconds;
  const std::string last = std::to_string(progress.last_epoch);
  std::string line = fmt::format("epoch {:{}}/{} ", progress.epoch, last.size(), last);

  std::string figures =
      fmt::format("{:3.0f}%  loss {:#.4g}", std::floor(100 * share), progress.loss);
  if (progress.validation_loss) figures += fmt::format("  val {:#.4g}", *progress.validation_loss);
  figures += fmt::format("  {} samples/s  ", rate_text(rate));
  figures += is_final ? "in " + clock_text(seconds)
                      : clock_text((progress.total_samples - progress.samples) / rate) + " left";

  // In steps, so that the bar keeps its length while the figures change theirs.
  for (const std::size_t width : {30U, 20U, 10U, 5U}) {
    if (line.size() + width + 3 + figures.size() > columns) continue;
    const auto filled = static_cast<std::size_t>(share * static_cast<double>(width));
    line += '[' + std::string(filled, '#') + std::string(width - filled, '.') + "] ";
    break;
  }
  return (line + figures).substr(0, columns);
}

ProgressBar::ProgressBar(std::optional<bool> asked)
    : has_terminal_(asked.value_or(true) && take_terminal()),
      is_on_(asked.value_or(has_terminal_)),
      needs_last_line_(asked.value_or(false)),
      next_draw_(has_terminal_ ? first_draw : between_log_lines) {}

ProgressBar::~ProgressBar() {
  if (is_showing_) std::fputs("\n", stderr);
  if (has_terminal_) terminal_is_taken = false;
}

void ProgressBar::update(const FitProgress& progress) {
  if (is_on_ && stopwatch_.seconds() >= next_draw_) draw(progress, false);
}

void ProgressBar::erase() {
  if (is_showing_) write(std::string(erase_line));
  is_showing_ = false;
}

void ProgressBar::finish(const FitProgress& progress) {
  if (needs_last_line_ && progress.samples > 0) draw(progress, true);
}

void ProgressBar::draw(const FitProgress& progress, bool is_final) {
  const double seconds = stopwatch_.seconds();
  const std::string line =
      progress_line(progress, seconds, is_final, has_terminal_ ? terminal_columns() : log_columns);
  is_showing_ = has_terminal_ && !is_final;
  write(fmt::format("{}{}{}", has_terminal_ ? erase_line : "", line, is_showing_ ? "" : "\n"));
  needs_last_line_ = true;
  next_draw_ = seconds + (has_terminal_ ? redraw : between_log_lines);
}

}  // namespace kinglet::detail
