#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kinglet::test {

using Bytes = std::vector<unsigned char>;

Bytes operator+(Bytes first, const Bytes& second);

inline Bytes bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

// One gzip member.
Bytes gzip(Bytes contents);

Bytes idx_header(unsigned char type, const std::vector<std::uint32_t>& shape);

// A file that is removed with this object. Its name has no extension to give its format away.
class TemporaryFile {
 public:
  explicit TemporaryFile(const Bytes& contents);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace kinglet::test
