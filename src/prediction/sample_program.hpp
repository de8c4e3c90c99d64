#pragma once

#include <cstddef>
#include <vector>

#include "src/prediction/sample_step.hpp"

namespace kinglet::detail {

// Some outputs of a layer, to be laid side by side: their biases, then their weights for each term.
struct PackedBlock {
  std::ptrdiff_t target = 0;
  int width = 0;
  int outputs = 0;  // the rest of the width stays zero
  int terms = 0;
  int weights = 0;
  int biases = -1;
};

// The steps that take one sample through a network. Their memory starts with the stored values.
template <class T>
struct SampleProgram {
  std::vector<SampleStep<T>> steps;
  std::vector<PackedBlock> packed;
  std::size_t memory_size = 0;
};

template <class T>
SampleProgram<T> make_sample_program(const Plan& plan, InstructionSet set);

}  // namespace kinglet::detail
