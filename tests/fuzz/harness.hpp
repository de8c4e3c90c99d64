#pragma once

// What the fuzz targets share.

#include <fcntl.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <kinglet/error.hpp>
#include <optional>
#include <string>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" {
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed);
}
// NOLINTEND(readability-identifier-naming)

namespace kinglet::fuzz {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

// The result, or nothing after an Error. Any other exception ends the run as a finding.
template <class Work>
auto unless_refused(const Work& work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    require(!message.empty() && message.size() < 20'000, "a message is short enough to read");
    return std::nullopt;
  }
}

// A file in a temporary folder of its own, for the readers that take a path.
class ScratchFile {
 public:
  ScratchFile() {
    require(mkdtemp(folder_.data()) != nullptr, "there is a temporary folder");
    descriptor_ = open(path().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    close(descriptor_);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path(std::string_view name = "input") const {
    return folder_ + '/' + std::string(name);
  }

  [[nodiscard]] std::string holding(std::string_view contents) const {
    require(pwrite(descriptor_, contents.data(), contents.size(), 0) == std::ssize(contents) &&
                ftruncate(descriptor_, std::ssize(contents)) == 0,
            "the temporary file can be written");
    return path();
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "kinglet-fuzz-XXXXXX";
  int descriptor_ = -1;
};

// Sizes at which arithmetic goes wrong, and small ones that make other valid networks.
template <class Random>
std::int64_t awkward_number(Random& random) {
  const auto near = static_cast<std::int64_t>(random() % 3) - 1;
  switch (random() % 8) {
    case 0:
      return (std::int64_t{1} << random() % 32) + near;
    case 1:
      return (std::int64_t{1} << random() % 63) * (near < 0 ? -1 : 1) + near;
    case 2:
      return static_cast<std::int64_t>(random() % 70);
    default:
      return static_cast<std::int64_t>(random() % 5) + near;
  }
}

}  // namespace kinglet::fuzz
