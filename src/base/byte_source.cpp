#include "src/base/byte_source.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "src/base/decompression.hpp"
#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

using namespace std::string_view_literals;

class FileSource final : public ByteSource {
 public:
  explicit FileSource(std::string path) : path_(std::move(path)) {
    if (path_.find_first_of("\0\n"sv) != std::string::npos && !exists()) {
      fail("a string is taken as a path; pass a file's contents as a std::span or a std::vector");
    }
    file_.reset(std::fopen(path_.c_str(), "rb"));
    struct stat status{};
    if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail_with_errno();
    if (S_ISDIR(status.st_mode)) fail_to_read(path_, "it is a folder, not a file");
    if (S_ISREG(status.st_mode)) remaining_ = static_cast<std::uint64_t>(status.st_size);
  }

  [[nodiscard]] std::optional<std::uint64_t> remaining() const override { return remaining_; }

  std::size_t read(std::span<unsigned char> bytes) override {
    if (bytes.empty()) return 0;
    const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
    if (std::ferror(file_.get()) != 0) fail_with_errno();
    if (remaining_) *remaining_ -= std::min<std::uint64_t>(*remaining_, count);
    return count;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  [[nodiscard]] bool exists() const {
    struct stat status{};
    return path_.find('\0') == std::string::npos && stat(path_.c_str(), &status) == 0;
  }

  [[noreturn]] void fail_with_errno() const {
    fail_to_read(path_, std::generic_category().message(errno));
  }

  std::string path_;
  std::unique_ptr<std::FILE, Close> file_;
  std::optional<std::uint64_t> remaining_;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::span<const char> bytes) : left_(bytes) {}

  [[nodiscard]] std::optional<std::uint64_t> remaining() const override { return left_.size(); }

  std::size_t read(std::span<unsigned char> bytes) override {
    const std::size_t count = std::min(bytes.size(), left_.size());
    std::copy_n(left_.begin(), count, reinterpret_cast<char*>(bytes.data()));
    left_ = left_.subspan(count);
    return count;
  }

 private:
  std::span<const char> left_;
};

// A pipe cannot be rewound, so the bytes that were looked at are kept.
class PeekedSource final : public ByteSource {
 public:
  PeekedSource(std::string head, std::unique_ptr<ByteSource> rest)
      : kept_(std::move(head)), head_(kept_), rest_(std::move(rest)) {}

  [[nodiscard]] std::optional<std::uint64_t> remaining() const override {
    const auto rest = rest_->remaining();
    return rest ? std::optional(*head_.remaining() + *rest) : std::nullopt;
  }

  std::size_t read(std::span<unsigned char> bytes) override {
    const std::size_t count = head_.read(bytes);
    return count + rest_->read(bytes.subspan(count));
  }

 private:
  std::string kept_;
  MemorySource head_;
  std::unique_ptr<ByteSource> rest_;
};

}  // namespace

std::unique_ptr<ByteSource> open_raw_source(const FileOrBytes& file) {
  if (file.is_in_memory) return std::make_unique<MemorySource>(file.bytes);
  return std::make_unique<FileSource>(file.name);
}

std::unique_ptr<ByteSource> peek(std::unique_ptr<ByteSource> source, std::string& head) {
  head.resize(source->read(as_unsigned(head)));
  return std::make_unique<PeekedSource>(head, std::move(source));
}

std::unique_ptr<ByteSource> open_byte_source(const FileOrBytes& file, const FileLimits& limits) {
  std::string head(4, 0);
  auto source = peek(open_raw_source(file), head);
  // Two bytes could be chance. The third names deflate, and the fourth has three reserved bits.
  constexpr auto gzip_start = "\x1f\x8b\x08"sv;
  const bool is_gzip = head.size() == 4 ? head.starts_with(gzip_start) && (head[3] & 0xe0) == 0
                                        : head.size() >= 2 && gzip_start.starts_with(head);
  if (!is_gzip) return source;
  OpenDecompressor reopen;
  // Each opening of /dev/fd/N shares one position on macOS.
  if (source->remaining() && !file.name.starts_with("/dev/")) {
    reopen = [file] { return open_gzip(file.name, open_raw_source(file)); };
  }
  return limit_expansion(file.name, open_gzip(file.name, std::move(source)), reopen, limits);
}

void refuse_other_formats(std::string_view path, std::string_view head) {
  constexpr std::pair<std::string_view, std::string_view> formats[] = {
      {"\x93NUMPY", "an .npy file; use read_npy"},
      {"PK\x03\x04", "a zip archive; use read_npz for .npz, and save a spreadsheet as CSV"},
      {"\xd0\xcf\x11\xe0", "an Office document; save it as CSV"},
      {"\x89HDF", "an HDF5 file; export it as .npy or CSV"},
      {"MATLAB 5.0 MAT", "a MAT-file; export it with writematrix"},
      {"MATLAB 7.3 MAT", "a MAT-file; export it with writematrix"},
      {"PAR1\x15", "a Parquet file; export it as .npy or CSV"},
      {"BZh91AY", "compressed with bzip2; unpack it, or use gzip"},
      {"\xfd\x37zXZ", "compressed with xz; unpack it, or use gzip"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"},
      {"version https://git-lfs", "a Git LFS pointer; fetch the file with git lfs pull"}};
  for (const auto& [start, what] : formats) {
    if (head.starts_with(start)) fail_to_read(path, fmt::format("it is {}", what));
  }
}

}  // namespace kinglet::detail
