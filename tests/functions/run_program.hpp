#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "src/base/aligned_buffer.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/runtime/cpu/program.hpp"

namespace kinglet::test {

template <class T>
using Columns = std::vector<std::vector<T>>;

template <class T>
std::vector<T*> pointers_to(Columns<T>& columns) {
  std::vector<T*> pointers;
  for (std::vector<T>& column : columns) pointers.push_back(column.data());
  return pointers;
}

// Runs on scratch full of NaN, and of exactly the size asked for.
template <class T>
void run_on(const detail::Program<T>& program, const std::vector<T*>& inputs,
            const std::vector<T*>& outputs, std::size_t count) {
  detail::AlignedBuffer<T> scratch(program.scratch_size(), std::numeric_limits<T>::quiet_NaN());
  const detail::FlushSubnormals flush;
  program.run(inputs.data(), outputs.data(), count, scratch.data());
}

// A column for each output, from a column of any length for each input.
template <class T>
Columns<T> outputs_of(const detail::Expression& expression, detail::InstructionSet set,
                      Columns<T> inputs) {
  const std::size_t count = inputs.at(0).size();
  const std::size_t padded = (count + 15) / 16 * 16;  // whole vectors
  for (std::vector<T>& column : inputs) column.resize(padded);
  Columns<T> outputs(expression.outputs.size(), std::vector<T>(padded));
  run_on(detail::Program<T>(expression, set), pointers_to(inputs), pointers_to(outputs), padded);
  for (std::vector<T>& column : outputs) column.resize(count);
  return outputs;
}

}  // namespace kinglet::test
