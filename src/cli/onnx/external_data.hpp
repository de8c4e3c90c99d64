#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace kinglet::detail::onnx_graph {

// Where a tensor says its bytes are. All three are text from the file.
struct ExternalPlace {
  std::string location;
  std::string offset = "0";
  std::string length = {};  // empty for as many as the tensor needs
};

// Reads tensors from the files in a model's folder, and from nowhere else.
class ExternalData {
 public:
  explicit ExternalData(const std::filesystem::path& model);

  std::string read(const ExternalPlace& place, std::uint64_t size);

 private:
  std::filesystem::path folder_;
  std::map<std::filesystem::path, std::uint64_t> bytes_read_;
};

}  // namespace kinglet::detail::onnx_graph
