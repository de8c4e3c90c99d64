#pragma once

#include <cstdint>
#include <vector>

#include "src/formats/onnx/tensor.hpp"
#include "src/formats/onnx/wire_reader.hpp"

namespace kinglet::detail::onnx_graph {

// A tensor's numbers as they lie in a file.
struct StoredValues {
  enum class Form : std::uint8_t { raw, varints, varints_of_32_bits };

  ElementType type;
  Form form;
  std::vector<ByteRun> runs;

  // Takes no memory, and reads nothing of raw values.
  [[nodiscard]] std::uint64_t count(FileBytes& file) const;
  [[nodiscard]] Numbers read(FileBytes& file) const;
};

}  // namespace kinglet::detail::onnx_graph
