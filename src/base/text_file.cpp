#include "src/base/text_file.hpp"

#include <utility>

namespace kinglet::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t chunk_size = 1 << 16;

// UTF-16 or UTF-32, by the byte order mark or else by where the zero bytes are; or "".
std::string wide_encoding_of(std::string_view head) {
  if (head.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (head.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (head.starts_with("\xff\xfe")) return "UTF-16LE";
  if (head.starts_with("\xfe\xff")) return "UTF-16BE";
  std::size_t zeros[2] = {};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == 0 ? 1U : 0U;
  const auto [few, many] = std::minmax(zeros[0], zeros[1]);
  if (many <= head.size() / 4 || few > many / 8) return "";
  return zeros[0] > zeros[1] ? "UTF-16BE" : "UTF-16LE";
}

}  // namespace

TextFile::TextFile(const FileOrBytes& file, const FileLimits& file_limits,
                   const std::string& encoding)
    : limits(file_limits), path_(file.name), is_encoding_given_(!encoding.empty()) {
  std::string head(256, 0);
  source_ = peek(open_byte_source(file, limits), head);
  if (head.empty()) fail("it is empty");
  refuse_other_formats(path_, head);
  encoding_ = is_encoding_given_ ? encoding : wide_encoding_of(head);
  if (!encoding_.empty()) decoder_.emplace(encoding_);
  extend();
  while (lines().starts_with("\xef\xbb\xbf")) start_ += 3;
}

bool TextFile::extend() {
  buffer_.erase(0, start_);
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
      fail("line {}: it holds a zero byte, so it is not text, or needs another .format.encoding",
           line_of(&added[zero]));
    }
    const std::size_t first_end = std::min(added.find('\n'), added.size());
    if (std::cmp_greater(from + first_end - end_, std::int64_t{limits.line_bytes})) {
      fail("line {}: it is longer than the {} bytes of FileLimits::line_bytes",
           line_of(&buffer_[end_]), std::int64_t{limits.line_bytes});
    }
    if (first_end < added.size()) end_ = from + added.rfind('\n') + 1;
  }
  return end_ != before;
}

void TextFile::append_chunk() {
  std::string& bytes = decoder_ ? undecoded_ : buffer_;
  const std::size_t from = bytes.size();
  bytes.resize(from + chunk_size);
  const std::size_t received = source_->read(as_unsigned(bytes).subspan(from));
  bytes.resize(from + received);
  received_ += received;
  at_end_ = received < chunk_size;
  std::string_view rest = undecoded_;
  while (decoder_ && !decoder_->decode(rest, at_end_, buffer_)) {
    // Windows leaves half of a surrogate pair where it cuts a text short.
    if (is_encoding_given_ || !encoding_.starts_with("UTF-16") || rest.size() < 4) {
      fail("line {}: it is cut short, or is not {}; set .format.encoding to the file's",
           line_of(&buffer_[buffer_.size()]), encoding_);
    }
    buffer_ += "\xef\xbf\xbd";
    rest.remove_prefix(2);
  }
  undecoded_.erase(0, undecoded_.size() - rest.size());
}

void TextFile::unify_line_ends(std::size_t from) {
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

}  // namespace kinglet::detail
