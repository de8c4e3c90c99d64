#pragma once

#include <array>
#include <kinglet/detail/graph/scan.hpp>

namespace kinglet::detail::onnx_graph {

// For each of a cell's gates, in the layers' order, its place in ONNX's: i o f c, and z r h.
constexpr std::array<int, 4> onnx_gates(Cell cell) {
  return cell == Cell::lstm ? std::array{0, 2, 3, 1} : std::array{1, 0, 2, 3};
}

}  // namespace kinglet::detail::onnx_graph
