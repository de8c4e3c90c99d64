#pragma once

#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {

// An LSTM, GRU or RNN node, whose inputs have the right shapes.
struct Recurrence {
  std::int64_t gates = 1;  // 4, 3 or 1
  std::int64_t directions = 1;
  bool is_reversed = false;
  bool is_as_in_pytorch = false;
  std::vector<std::string> activations = {};
  std::int64_t hidden = 1;
  PendingValue x = {};         // [time][batch][channels]
  SymbolicValues states = {};  // h, and an LSTM's c, as [direction][batch][hidden]
};

// Its outputs, from layers for each step of time.
SymbolicValues written_out(const Call& call, const Recurrence& cell);

}  // namespace kinglet::detail::onnx_graph
