#include "tests/io/files.hpp"

#include <unistd.h>
#include <zlib.h>

#include <stdexcept>

namespace kinglet::test {

Bytes operator+(Bytes first, const Bytes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Bytes gzip(Bytes contents) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  Bytes packed(deflateBound(&stream, contents.size()) + 32);
  stream.next_in = contents.data();
  stream.avail_in = static_cast<uInt>(contents.size());
  stream.next_out = packed.data();
  stream.avail_out = static_cast<uInt>(packed.size());
  const int status = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (status != Z_STREAM_END) throw std::runtime_error("deflate failed");
  return packed;
}

Bytes idx_header(unsigned char type, const std::vector<std::uint32_t>& shape) {
  Bytes header{0, 0, type, static_cast<unsigned char>(shape.size())};
  for (const std::uint32_t extent : shape) {
    for (const int shift : {24, 16, 8, 0}) {
      header.push_back(static_cast<unsigned char>(extent >> shift));
    }
  }
  return header;
}

TemporaryFile::TemporaryFile(const Bytes& contents) {
  std::string name = std::filesystem::temp_directory_path() / "kinglet-XXXXXX";
  const int file = mkstemp(name.data());
  if (file < 0) throw std::runtime_error("cannot create " + name);
  const auto written = write(file, contents.data(), contents.size());
  close(file);
  if (written != std::ssize(contents)) throw std::runtime_error("cannot write " + name);
  path_ = name;
}

TemporaryFile::~TemporaryFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace kinglet::test
