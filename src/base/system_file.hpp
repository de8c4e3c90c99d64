#pragma once

// The calls for reading a file that Windows spells in another way. They set errno.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <string>

#ifdef _WIN32
#include <filesystem>
#endif

namespace kinglet::detail {

#ifdef _WIN32
// The path is UTF-8, whatever the system's code page.
inline int open_to_read(const std::string& path) {
  try {
    const std::filesystem::path wide(std::u8string(path.begin(), path.end()));
    return _wopen(wide.c_str(), O_RDONLY | O_BINARY | O_NOINHERIT);
  } catch (const std::filesystem::filesystem_error&) {
    errno = EILSEQ;
    return -1;
  }
}

inline ssize_t read_next(int file, std::span<char> out) {
  return ::read(file, out.data(), static_cast<unsigned>(out.size()));
}

inline ssize_t read_at(int file, off_t offset, std::span<char> out) {
  return lseek(file, offset, SEEK_SET) < 0 ? -1 : read_next(file, out);
}
#else
inline int open_to_read(const std::string& path) {
  return open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

inline ssize_t read_next(int file, std::span<char> out) {
  return ::read(file, out.data(), out.size());
}

inline ssize_t read_at(int file, off_t offset, std::span<char> out) {
  return pread(file, out.data(), out.size(), offset);
}
#endif

}  // namespace kinglet::detail
