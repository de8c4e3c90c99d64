#pragma once

#include <algorithm>
#include <optional>

#include "src/base/byte_source.hpp"
#include "src/base/encoding.hpp"
#include "src/base/fail.hpp"

namespace kinglet::detail {

// A window on a text file. Whatever the file's form, each line ends in one '\n', and UTF-16, UTF-32
// or the caller's encoding has become UTF-8.
class TextFile {
 public:
  TextFile(const FileOrBytes& file, const FileLimits& file_limits, const std::string& encoding);

  // Whole lines. The view lasts until extend().
  [[nodiscard]] std::string_view lines() const { return {buffer_.data() + start_, end_ - start_}; }

  // The number of the line that holds this byte of the window, from 1.
  [[nodiscard]] std::size_t line_of(const char* byte) const {
    return line_ + static_cast<std::size_t>(std::count(buffer_.data() + start_, byte, '\n'));
  }

  void consume_line(std::size_t bytes) {
    start_ += bytes;
    ++line_;
  }

  // Consumes the window up to the line end that follows `row`.
  void consume_through(std::string_view row) {
    line_ = line_of(row.data() + row.size() + 1);
    start_ = static_cast<std::size_t>(row.data() - buffer_.data()) + row.size() + 1;
  }

  // Adds at least one line to the window, or returns false at the end.
  bool extend();

  // The file's size over the part read so far, or 0 where that is not known.
  [[nodiscard]] double whole_over_read() const {
    const auto left = source_->remaining();
    return left ? static_cast<double>(received_ + *left) / static_cast<double>(received_) : 0;
  }

  template <class... Arguments>
  [[noreturn]] void fail(fmt::format_string<Arguments...> cause, Arguments&&... arguments) const {
    fail_to_read(path_, fmt::format(cause, std::forward<Arguments>(arguments)...));
  }

  const FileLimits limits;

 private:
  void append_chunk();
  void unify_line_ends(std::size_t from);

  std::string path_;
  std::unique_ptr<ByteSource> source_;
  std::string encoding_;
  bool is_encoding_given_;
  std::optional<TextDecoder> decoder_;
  std::string undecoded_;
  std::string buffer_;
  std::size_t start_ = 0, end_ = 0;  // of the window
  std::size_t line_ = 1;
  std::uint64_t received_ = 0;
  bool after_return_ = false;
  bool at_end_ = false;
};

}  // namespace kinglet::detail
