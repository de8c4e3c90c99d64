#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace kinglet::detail {

template <class Text>
concept PathText = std::constructible_from<std::string, const Text&>;

template <class Data>
concept ByteRange = !PathText<Data> && requires(const Data& data) {
  std::size(data);
  requires sizeof(*std::data(data)) == 1;
};

// Such as a std::filesystem::path on Windows.
template <class Text>
concept WidePath = !PathText<Text> && requires(const Text& path) { path.u8string(); };

// A parameter that takes a path, or a file's contents in any contiguous range of bytes. The string
// is made and freed in the library: a plug-in that did so would export functions of std::string,
// and libstdc++ could bind to those and keep it from unloading.
class FileOrBytes {
 public:
  template <PathText Text>
  FileOrBytes(const Text& path) : FileOrBytes(Path{text_of(path)}) {}

  template <WidePath Text>
  FileOrBytes(const Text& path) : FileOrBytes(Path{narrow(path.u8string())}) {}

  template <ByteRange Data>
  FileOrBytes(const Data& data)
      : FileOrBytes(std::data(data), std::size(data), "the bytes in memory") {}

  FileOrBytes(const void* start, std::size_t size, std::string_view label);
  FileOrBytes(const FileOrBytes& other);
  FileOrBytes& operator=(const FileOrBytes& other) = default;
  ~FileOrBytes();

  std::string name;  // the path, or what messages call the bytes
  std::span<const char> bytes;
  bool is_in_memory = false;

 private:
  struct Path {
    std::string_view text;
  };
  explicit FileOrBytes(Path path);

  template <PathText Text>
  static auto text_of(const Text& path) {
    if constexpr (std::convertible_to<const Text&, std::string_view>) {
      return std::string_view(path);
    } else {
      return std::string(path);
    }
  }

  static std::string narrow(const auto& text) { return {text.begin(), text.end()}; }
};

}  // namespace kinglet::detail
