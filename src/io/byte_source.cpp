#include "src/io/byte_source.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <limits>
#include <new>
#include <system_error>
#include <utility>
#include <vector>

#include "src/fail.hpp"

namespace kinglet::detail {
namespace {

constexpr std::array<unsigned char, 2> gzip_magic{0x1f, 0x8b};

class FileSource final : public ByteSource {
 public:
  explicit FileSource(std::string path) : path_(std::move(path)) {
    file_.reset(std::fopen(path_.c_str(), "rb"));
    struct stat status{};
    if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail_with_errno();
    if (S_ISDIR(status.st_mode)) fail_to_read(path_, "it is a folder, not a file");
    if (S_ISREG(status.st_mode)) remaining_ = static_cast<std::uint64_t>(status.st_size);
    // A pipe cannot be rewound, so the first bytes are kept for read().
    unread_head_ = std::span(head_).first(read_file(head_));
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_gzip() const { return head_ == gzip_magic; }
  [[nodiscard]] std::optional<std::uint64_t> remaining() const override { return remaining_; }

  std::size_t read(std::span<unsigned char> bytes) override {
    std::size_t count = std::min(bytes.size(), unread_head_.size());
    std::copy_n(unread_head_.begin(), count, bytes.begin());
    unread_head_ = unread_head_.subspan(count);
    count += read_file(bytes.subspan(count));
    if (remaining_) *remaining_ -= std::min<std::uint64_t>(*remaining_, count);
    return count;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::size_t read_file(std::span<unsigned char> bytes) {
    if (bytes.empty()) return 0;
    const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
    if (std::ferror(file_.get()) != 0) fail_with_errno();
    return count;
  }

  [[noreturn]] void fail_with_errno() const {
    fail_to_read(path_, std::generic_category().message(errno));
  }

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
  std::optional<std::uint64_t> remaining_;
  std::array<unsigned char, gzip_magic.size()> head_{};
  std::span<const unsigned char> unread_head_;
};

// Built on inflate, since gzread accepts a file whose trailer is cut short.
class GzipSource final : public ByteSource {
 public:
  explicit GzipSource(std::unique_ptr<FileSource> file) : file_(std::move(file)) {
    constexpr int gzip_format = 16;
    check(inflateInit2(&stream_, gzip_format + MAX_WBITS));
  }
  GzipSource(const GzipSource&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  // The length in the trailer is only a claim, and only of the last member.
  [[nodiscard]] std::optional<std::uint64_t> remaining() const override { return std::nullopt; }

  std::size_t read(std::span<unsigned char> bytes) override {
    std::size_t count = 0;
    while (count < bytes.size() && (inside_member_ || start_next_member())) {
      count += inflate_into(bytes.subspan(count));
    }
    return count;
  }

 private:
  bool has_input() {
    if (stream_.avail_in == 0) {
      stream_.next_in = input_.data();
      stream_.avail_in = static_cast<uInt>(file_->read(input_));
    }
    return stream_.avail_in != 0;
  }

  // A gzip file is a series of members. Like gzip itself, this skips zeros that pad them.
  bool start_next_member() {
    while (has_input() && *stream_.next_in == 0) {
      ++stream_.next_in;
      --stream_.avail_in;
    }
    if (!has_input()) return false;
    if (*stream_.next_in != gzip_magic[0]) {
      fail_to_read(file_->path(), "other bytes follow the end of its gzip data");
    }
    check(inflateReset(&stream_));
    inside_member_ = true;
    return true;
  }

  std::size_t inflate_into(std::span<unsigned char> bytes) {
    if (!has_input()) fail_to_read(file_->path(), "its gzip data is cut short");
    const std::size_t room = std::min<std::size_t>(bytes.size(), std::numeric_limits<uInt>::max());
    stream_.next_out = bytes.data();
    stream_.avail_out = static_cast<uInt>(room);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    check(status);
    inside_member_ = status != Z_STREAM_END;
    return room - stream_.avail_out;
  }

  void check(int status) const {
    if (status == Z_OK || status == Z_STREAM_END) return;
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    const char* cause = stream_.msg != nullptr ? stream_.msg : zError(status);
    fail_to_read(file_->path(), fmt::format("its gzip data is corrupt ({})", cause));
  }

  std::unique_ptr<FileSource> file_;
  std::vector<unsigned char> input_ = std::vector<unsigned char>(1 << 16);
  z_stream stream_{};
  bool inside_member_ = true;
};

}  // namespace

std::unique_ptr<ByteSource> open_byte_source(const std::string& path) {
  auto file = std::make_unique<FileSource>(path);
  if (file->is_gzip()) return std::make_unique<GzipSource>(std::move(file));
  return file;
}

void fail_to_read(std::string_view path, std::string_view cause) {
  fail("cannot read \"{}\": {}", path, cause);
}

}  // namespace kinglet::detail
