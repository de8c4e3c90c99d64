#pragma once

#include <cstddef>
#include <vector>

#include "src/graph/plan.hpp"
#include "src/prediction/prepared_weights.hpp"
#include "src/prediction/sample_step.hpp"

namespace kinglet::detail {

// The steps that take one sample through a network. Their memory has the stored values, the
// sample's values, the prepared weights and then scratch.
template <class T>
struct SampleProgram {
  std::vector<SampleStep<T>> steps;
  PreparedWeights weights;
  std::size_t memory_size = 0;
  std::size_t values_size = 0;
  std::size_t state_size = 0;  // of a stream, which lies apart
  int lanes = 1;
};

template <class T>
SampleProgram<T> make_sample_program(const Plan& plan, InstructionSet set);

// Throws, and names the layer, if the network cannot stream.
template <class T>
SampleProgram<T> make_stream_program(const Plan& plan, InstructionSet set);

}  // namespace kinglet::detail
