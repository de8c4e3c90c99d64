#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

namespace kinglet::detail {

template <class Text>
concept PathText = std::constructible_from<std::string, const Text&>;

template <class Data>
concept ByteRange = !PathText<Data> && requires(const Data& data) {
  std::size(data);
  requires sizeof(*std::data(data)) == 1;
};

// A parameter that takes a path, or a file's contents in any contiguous range of bytes.
struct FileOrBytes {
  template <PathText Text>
  FileOrBytes(const Text& path) : name(path) {}

  template <ByteRange Data>
  FileOrBytes(const Data& data)
      : FileOrBytes(std::data(data), std::size(data), "the bytes in memory") {}

  FileOrBytes(const void* start, std::size_t size, std::string label)
      : name(std::move(label)), bytes(static_cast<const char*>(start), size), is_in_memory(true) {}

  std::string name;  // the path, or what messages call the bytes
  std::span<const char> bytes;
  bool is_in_memory = false;
};

}  // namespace kinglet::detail
