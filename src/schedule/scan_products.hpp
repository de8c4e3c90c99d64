#pragma once

#include <vector>

#include "src/graph/scan_frames.hpp"

// Which weights take a frame of a Scan's states to which sums in a frame of its gates.
namespace kinglet::detail {

// Some rows of the weights for x or for h, and their biases.
struct ScanFactor {
  int weights;
  int biases;
  int columns;
  int source;  // in a frame of the states
};

// Factors whose products go into the same sums. Their sources follow one another.
struct ScanProduct {
  int rows;
  int target;  // in a frame of the gates
  std::vector<ScanFactor> factors;
};

inline std::vector<ScanProduct> products_of(const op::Scan& scan) {
  const auto of_input = [&](int row) {
    return ScanFactor{scan.input_weights() + row * scan.inputs, scan.input_biases() + row,
                      scan.inputs, 0};
  };
  const auto of_hidden = [&](int row) {
    return ScanFactor{scan.hidden_weights() + row * scan.hidden, scan.hidden_biases() + row,
                      scan.hidden, scan.inputs};
  };
  if (scan.cell == Cell::lstm) return {{scan.rows(), 0, {of_input(0), of_hidden(0)}}};
  const int candidate = 2 * scan.hidden;
  return {{candidate, 0, {of_input(0), of_hidden(0)}},
          {scan.hidden, candidate, {of_input(candidate)}},
          {scan.hidden, candidate + scan.hidden, {of_hidden(candidate)}}};
}

}  // namespace kinglet::detail
