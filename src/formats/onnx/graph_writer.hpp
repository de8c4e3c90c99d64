#pragma once

#include <fmt/format.h>

#include <kinglet/detail/expression.hpp>
#include <string>
#include <utility>
#include <vector>

#include "src/formats/onnx/graph.hpp"

namespace kinglet::detail::onnx_graph {

using Names = std::vector<std::string>;

// Adds nodes and initializers to a graph. Each function returns the name of its result.
struct GraphWriter {
  ElementType type;
  Graph graph = {};

  std::string node(const std::string& operation, Names inputs, Attributes attributes = {}) {
    std::string name = fmt::format("{}_{}", operation, graph.nodes.size() + 1);
    graph.nodes.push_back({operation, std::move(inputs), {name}, std::move(attributes), name});
    return name;
  }

  std::string constant(std::string_view role, Tensor tensor) {
    std::string name = fmt::format("{}_{}", role, graph.initializers.size() + 1);
    graph.initializers[name] = std::make_shared<const Tensor>(std::move(tensor));
    return name;
  }
  std::string number(double value) { return constant("number", {type, {}, {value}}); }
  std::string list(std::string_view role, const Integers& values) {
    return constant(role,
                    {ElementType::int64, {std::ssize(values)}, {values.begin(), values.end()}});
  }

  // The arguments have one shape.
  std::string call(const Expression& function, const Names& arguments);
  // `x` has the shape of the Move's input.
  std::string move(const op::Move& how, std::string x);
  // A layer whose first direction is `scan`, with the weights that `stored` has for it.
  std::string recurrent(const op::Scan& scan, int directions, const Numbers& stored,
                        const std::string& x);
};

}  // namespace kinglet::detail::onnx_graph
