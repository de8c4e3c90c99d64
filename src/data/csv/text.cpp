#include "src/data/csv/text.hpp"

#include <algorithm>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"

namespace kinglet::detail::csv {

constexpr std::size_t chunk_size = 1 << 16;

Text::Text(const FileOrBytes& file, const FileLimits& limits) : path_(file.name), limits_(limits) {
  std::string head(256, 0);
  source_ = peek(open_byte_source(file, limits), head);
  if (head.empty()) fail("it is empty");
  refuse_other_formats(path_, head);
  encoding_ = encoding_of(head);
  extend();
  while (lines().starts_with("\xef\xbb\xbf")) consume(3, 0);
}

bool Text::extend() {
  buffer_.erase(0, start_);
  discarded_ += start_;
  end_ -= std::exchange(start_, 0);
  const std::size_t before = end_;
  // Doubling keeps the time linear for a caller that starts again with each larger window.
  while (!at_end_ && (end_ == before || buffer_.size() < 2 * before)) {
    const std::size_t from = buffer_.size();
    append_chunk();
    unify_line_ends(from);
    // DOS ends a file with Ctrl-Z.
    if (at_end_ && buffer_.size() > from && buffer_.back() == '\x1a') buffer_.pop_back();
    if (at_end_ && buffer_.size() > end_ && !buffer_.ends_with('\n')) buffer_ += '\n';

    const auto added = std::string_view(buffer_).substr(from);
    if (const std::size_t zero = added.find('\0'); zero != std::string_view::npos) {
      fail_on_line(line_at(from + zero), "it holds a zero byte, so the file is not text");
    }
    const std::size_t first_end = std::min(added.find('\n'), added.size());
    if (const std::int64_t most = limits_.line_bytes;
        std::cmp_greater(from + first_end - end_, most)) {
      fail_on_line(line_at(end_),
                   fmt::format("it is longer than the {} bytes of FileLimits::line_bytes", most));
    }
    if (first_end < added.size()) end_ = from + added.rfind('\n') + 1;
  }
  return end_ != before;
}

void Text::append_chunk() {
  std::string& bytes = encoding_.unit == 1 ? buffer_ : undecoded_;
  const std::size_t from = bytes.size();
  bytes.resize(from + chunk_size);
  const std::size_t received = source_->read(as_unsigned(bytes).subspan(from));
  bytes.resize(from + received);
  at_end_ = received < chunk_size;
  if (encoding_.unit == 1) return;
  undecoded_.erase(0, decode(undecoded_, encoding_, buffer_));
  if (at_end_ && !undecoded_.empty()) {
    fail(fmt::format("it is cut short inside a UTF-{} character", 8 * encoding_.unit));
  }
}

void Text::unify_line_ends(std::size_t from) {
  if (!after_return_ && buffer_.find('\r', from) == std::string::npos) return;
  char* kept = buffer_.data() + from;
  bool after_return = after_return_;
  for (const char byte : std::string_view(buffer_).substr(from)) {
    if (byte != '\n' || !after_return) *kept++ = byte == '\r' ? '\n' : byte;
    after_return = byte == '\r';
  }
  after_return_ = after_return;
  buffer_.resize(static_cast<std::size_t>(kept - buffer_.data()));
}

std::size_t Text::line_at(std::size_t position) const {
  return line_ + static_cast<std::size_t>(
                     std::count(buffer_.data() + start_, buffer_.data() + position, '\n'));
}

std::optional<double> Text::whole_over_consumed() const {
  const auto left = source_->remaining();
  if (!left || discarded_ + start_ == 0) return std::nullopt;
  const std::uint64_t whole = discarded_ + buffer_.size() + *left / encoding_.unit;
  return static_cast<double>(whole) / static_cast<double>(discarded_ + start_);
}

void Text::fail_on_line(std::size_t line, std::string_view cause) const {
  fail(fmt::format("line {}: {}", line, cause));
}

void Text::fail_on_cell(std::size_t line, std::size_t column, std::string_view name,
                        std::string_view cell, std::string_view cause) const {
  fail(fmt::format("line {}, column {}{}: {} {}", line, column + 1,
                   name.empty() ? "" : " (" + in_quotes(name) + ")",
                   cell.empty() ? "the cell" : in_quotes(as_utf8(cell.substr(0, 1024))), cause));
}

}  // namespace kinglet::detail::csv
