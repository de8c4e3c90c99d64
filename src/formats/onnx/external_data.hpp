#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>

namespace kinglet::detail::onnx_graph {

// Where a tensor says its bytes are. All three are text from the file.
struct ExternalPlace {
  std::string location;
  std::string offset = "0";
  std::string length = {};  // empty for as many as the tensor needs
};

// Finds tensors in the files in a model's folder, and nowhere else.
class ExternalData {
 public:
  explicit ExternalData(std::filesystem::path model) : model_(std::move(model)) {}

  // The path of a file, and the offset from which it really has that many bytes.
  std::pair<std::string, std::uint64_t> locate(const ExternalPlace& place, std::uint64_t size);
  [[nodiscard]] std::uint64_t bytes_in_use() const { return bytes_in_use_; }

 private:
  [[nodiscard]] std::string resolve(const std::string& location) const;

  std::filesystem::path model_;
  std::map<std::pair<dev_t, ino_t>, std::uint64_t> bytes_claimed_;  // of each file, by any name
  std::uint64_t bytes_in_use_ = 0;
};

}  // namespace kinglet::detail::onnx_graph
