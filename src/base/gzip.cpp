#include <zlib.h>

#include <algorithm>
#include <limits>
#include <new>
#include <utility>
#include <vector>

#include "src/base/decompression.hpp"
#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

// Built on inflate, since gzread accepts a file whose trailer is cut short.
class GzipSource final : public Decompressor {
 public:
  GzipSource(std::string path, std::unique_ptr<ByteSource> file)
      : path_(std::move(path)), file_(std::move(file)) {
    constexpr int gzip_format = 16;
    check(inflateInit2(&stream_, gzip_format + MAX_WBITS));
  }
  GzipSource(const GzipSource&) = delete;
  GzipSource& operator=(const GzipSource&) = delete;
  ~GzipSource() override { inflateEnd(&stream_); }

  [[nodiscard]] std::uint64_t consumed() const override { return fetched_ - stream_.avail_in; }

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
      fetched_ += stream_.avail_in;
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
    if (*stream_.next_in != 0x1f) {
      fail_to_read(path_, "other bytes follow the end of its gzip data");
    }
    check(inflateReset(&stream_));
    inside_member_ = true;
    return true;
  }

  std::size_t inflate_into(std::span<unsigned char> bytes) {
    if (!has_input()) fail_to_read(path_, "its gzip data is cut short");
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
    fail_to_read(path_, fmt::format("its gzip data is corrupt ({})", cause));
  }

  std::string path_;
  std::unique_ptr<ByteSource> file_;
  std::uint64_t fetched_ = 0;
  std::vector<unsigned char> input_ = std::vector<unsigned char>(1 << 16);
  z_stream stream_{};
  bool inside_member_ = true;
};

}  // namespace

std::unique_ptr<Decompressor> open_gzip(std::string path, std::unique_ptr<ByteSource> compressed) {
  return std::make_unique<GzipSource>(std::move(path), std::move(compressed));
}

}  // namespace kinglet::detail
