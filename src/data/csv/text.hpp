#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "src/base/byte_source.hpp"
#include "src/data/csv/encoding.hpp"

namespace kinglet::detail::csv {

// A window on a text file. Whatever the file's form, each line ends in one '\n', and UTF-16 and
// UTF-32 have become UTF-8.
class Text {
 public:
  Text(const FileOrBytes& file, const FileLimits& limits);

  // Whole lines. The view lasts until extend().
  [[nodiscard]] std::string_view lines() const { return {buffer_.data() + start_, end_ - start_}; }

  // The number of the first of them, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }

  void consume(std::size_t bytes, std::size_t lines) {
    start_ += bytes;
    line_ += lines;
  }

  // Adds at least one line to the window, or returns false at the end.
  bool extend();

  // The file's size over the part consumed, where that is known.
  [[nodiscard]] std::optional<double> whole_over_consumed() const;

  [[noreturn]] void fail(std::string_view cause) const { fail_to_read(path_, cause); }
  [[noreturn]] void fail_on_line(std::size_t line, std::string_view cause) const;

  // `column` counts from 0, and `name` may be empty.
  [[noreturn]] void fail_on_cell(std::size_t line, std::size_t column, std::string_view name,
                                 std::string_view cell, std::string_view cause) const;

  [[nodiscard]] const FileLimits& limits() const { return limits_; }

 private:
  void append_chunk();
  void unify_line_ends(std::size_t from);
  [[nodiscard]] std::size_t line_at(std::size_t position) const;

  std::string path_;
  FileLimits limits_;
  std::unique_ptr<ByteSource> source_;
  Encoding encoding_;
  std::string undecoded_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t line_ = 1;
  std::uint64_t discarded_ = 0;
  bool after_return_ = false;
  bool at_end_ = false;
};

}  // namespace kinglet::detail::csv
