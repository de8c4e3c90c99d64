// Writes an Lstm or a Gru with the nodes that PyTorch has around ONNX's operator.

#include <algorithm>

#include "src/formats/onnx/graph_writer.hpp"
#include "src/formats/onnx/recurrent_gates.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// For each direction, `sets` tensors of [rows][columns] from `first` on, in ONNX's order of gates.
Numbers reordered(const op::Scan& scan, int directions, const double* first, int sets,
                  int columns) {
  const std::ptrdiff_t size = std::ptrdiff_t{scan.hidden} * columns;
  Numbers values(static_cast<std::size_t>(size * scan.gates() * sets * directions));
  double* to = values.data();
  for (std::ptrdiff_t direction = 0; direction < directions; ++direction) {
    const double* from = first + direction * scan.parameter_count();
    for (int set = 0; set < sets; ++set, to += scan.gates() * size) {
      for (int gate = 0; gate < scan.gates(); ++gate, from += size) {
        std::copy_n(from, size, to + onnx_gates(scan.cell)[std::size_t(gate)] * size);
      }
    }
  }
  return values;
}

}  // namespace

std::string GraphWriter::recurrent(const op::Scan& scan, int directions, const Numbers& stored,
                                   const std::string& x) {
  const auto transposed = [&](const std::string& name, const Integers& order) {
    return node("Transpose", {name}, {{"perm", order}});
  };
  const auto weights = [&](const char* role, int first, int columns) {
    return constant(role, {type,
                           {directions, scan.rows(), columns},
                           reordered(scan, directions, stored.data() + first, 1, columns)});
  };
  Names inputs{
      transposed(x, {2, 0, 1}), weights("weight_ih", scan.input_weights(), scan.inputs),
      weights("weight_hh", scan.hidden_weights(), scan.hidden),
      constant("bias", {type,
                        {directions, 2LL * scan.rows()},
                        reordered(scan, directions, stored.data() + scan.input_biases(), 2, 1)})};
  if (scan.has_initial_state) {
    const std::string one = list("one", {1});
    const std::string sizes =
        node("Concat", {one, node("Shape", {x}, {{"end", std::int64_t{1}}}), one},
             {{"axis", std::int64_t{0}}});
    inputs.emplace_back();  // for the lengths of the sequences
    for (int part = 0; part < scan.state_size(); part += scan.hidden) {
      const Integers shape{directions, 1, scan.hidden};
      const Numbers state =
          strided(stored, shape, {scan.parameter_count(), 0, 1}, scan.initial_state() + part);
      inputs.push_back(node("Expand", {constant("initial_state", {type, shape, state}), sizes}));
    }
  }
  Attributes attributes{{"hidden_size", std::int64_t{scan.hidden}}};
  if (directions == 2) attributes["direction"] = std::string("bidirectional");
  if (scan.cell == Cell::gru) attributes["linear_before_reset"] = std::int64_t{1};
  const std::string y = node(scan.cell == Cell::lstm ? "LSTM" : "GRU", inputs, attributes);
  if (scan.gives_last_step) {
    graph.nodes.back().outputs.push_back(y + "_last");
    return node("Flatten", {transposed(y + "_last", {1, 0, 2})});
  }
  return transposed(node("Reshape", {transposed(y, {0, 2, 1, 3}), list("shape", {0, 0, -1})}),
                    {1, 2, 0});
}

}  // namespace kinglet::detail::onnx_graph
