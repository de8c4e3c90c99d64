#include "src/cli/onnx/external_data.hpp"

#include <algorithm>
#include <charconv>

#include "src/cli/convert/quoted.hpp"
#include "src/fail.hpp"
#include "src/model_file/file_bytes.hpp"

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

ExternalData::ExternalData(const fs::path& model) : folder_(fs::absolute(model).parent_path()) {}

std::string ExternalData::read(const ExternalPlace& place, std::uint64_t size) {
  const std::string name = quoted_name(place.location);
  const auto refuse_place = [&] {
    fail("its external data {} is outside the model's folder", name);
  };
  const fs::path relative = place.location;
  if (relative.has_root_path() ||
      std::find(relative.begin(), relative.end(), "..") != relative.end() ||
      place.location.find('\0') != std::string::npos) {
    refuse_place();
  }
  std::error_code error;
  const fs::path path = fs::canonical(folder_ / relative, error);  // follows every link
  if (error) fail("its external data {} cannot be read: {}", name, error.message());
  const fs::path folder = fs::canonical(folder_);
  if (std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first != folder.end()) {
    refuse_place();
  }
  if (!fs::is_regular_file(path)) fail("its external data {} is not a regular file", name);

  if (!place.length.empty() && byte_count(place.length, "length") != size) {
    fail("it needs {} bytes, but its external data has a length of {}", size, place.length);
  }
  FileBytes file(path.string());
  const std::uint64_t offset = byte_count(place.offset, "offset");
  const std::uint64_t there = file.available(0);
  if (offset > there || size > there - offset) {
    fail("it needs {} bytes from offset {}, but {} has {}", size, offset, name, there);
  }
  // Or many tensors could make a small file fill the memory. Some writers do share equal tensors.
  constexpr std::uint64_t most_repeats = 8;
  bytes_read_[path] += size;
  if (bytes_read_[path] > most_repeats * there) {
    fail("the tensors read the {} bytes of {} more than {} times over", there, name, most_repeats);
  }
  std::string bytes(size, '\0');
  file.read(offset, bytes);
  return bytes;
}

}  // namespace kinglet::detail::onnx_graph
