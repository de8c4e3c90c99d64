#include "src/formats/onnx/external_data.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>

#include "src/base/fail.hpp"
#include "src/base/quoted.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

namespace fs = std::filesystem;

std::uint64_t byte_count(const std::string& text, std::string_view key) {
  std::uint64_t count = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, count);
  if (result.ec != std::errc() || result.ptr != end) {
    fail("the {} of its external data, {}, is not a count of bytes", key, quoted_name(text));
  }
  return count;
}

}  // namespace

std::string ExternalData::resolve(const std::string& location) const {
  constexpr std::size_t longest_path = 4096;
  const std::string name = quoted_name(location);
  const auto refuse_place = [&] {
    fail("its external data {} is outside the model's folder", name);
  };
  if (location.size() > longest_path) fail("its external data {} has too long a name", name);
  const fs::path relative = location;
  if (relative.has_root_path() ||
      std::find(relative.begin(), relative.end(), "..") != relative.end() ||
      location.find('\0') != std::string::npos) {
    refuse_place();
  }
  try {
    const fs::path folder = fs::canonical(fs::absolute(model_).parent_path());
    const fs::path path = fs::canonical(folder / relative);  // follows every link
    if (std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first !=
        folder.end()) {
      refuse_place();
    }
    return path.string();
  } catch (const fs::filesystem_error& error) {
    fail("its external data {} cannot be read: {}", name, error.code().message());
  }
}

std::pair<std::string, std::uint64_t> ExternalData::locate(const ExternalPlace& place,
                                                           std::uint64_t size) {
  const std::string name = quoted_name(place.location);
  const std::string path = resolve(place.location);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    fail("its external data {} is not a regular file", name);
  }
  const std::uint64_t length = place.length.empty() ? size : byte_count(place.length, "length");
  if (length != size)
    fail("it needs {} bytes, but its external data has a length of {}", size, length);
  const std::uint64_t offset = byte_count(place.offset, "offset");
  const auto there = static_cast<std::uint64_t>(status.st_size);
  if (offset > there || size > there - offset) {
    fail("it needs {} bytes from offset {}, but {} has {}", size, offset, name, there);
  }
  // Or many tensors could make a small file fill the memory. Some writers do share equal tensors.
  constexpr std::uint64_t most_repeats = 8;
  std::uint64_t& claimed = bytes_claimed_[{status.st_dev, status.st_ino}];
  bytes_in_use_ += std::min(claimed + size, there) - std::min(claimed, there);
  claimed += size;
  if (claimed > most_repeats * there) {
    fail("the tensors read the {} bytes of {} more than {} times over", there, name, most_repeats);
  }
  return {path, offset};
}

}  // namespace kinglet::detail::onnx_graph
