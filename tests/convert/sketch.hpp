#pragma once

#include "src/expression/known_activations.hpp"
#include "src/formats/onnx/graph.hpp"
#include "tests/convert/models.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {

namespace graphs = detail::onnx_graph;
using graphs::Integers;

// A graph under construction. Its input is "x", and its output that of the last node.
struct Sketch {
  graphs::Graph graph;
  graphs::ImportOptions options;

  explicit Sketch(const Integers& input, std::int64_t opset = 17)
      : graph{opset, {{"x", graphs::ElementType::float32, input}}, {}, {}} {}

  std::string operator()(const std::string& type, std::vector<std::string> inputs,
                         graphs::Attributes attributes = {}) {
    const bool is_ml = type == "Scaler" || type == "ZipMap" || type == "ArrayFeatureExtractor";
    std::string name = "n" + std::to_string(graph.nodes.size() + 1);
    graph.nodes.push_back(
        {type, std::move(inputs), {name}, std::move(attributes), name, is_ml ? "ai.onnx.ml" : ""});
    graph.outputs = {{name}};
    return name;
  }

  std::string tensor(graphs::Tensor given) {
    std::string name = "c" + std::to_string(graph.initializers.size());
    graph.initializers[name] = std::make_shared<const graphs::Tensor>(std::move(given));
    return name;
  }
  std::string reals(const Integers& shape, const Values& values) {
    return tensor({graphs::ElementType::float32, shape, values});
  }
  std::string number(double value) { return reals({}, {static_cast<float>(value)}); }
  std::string weights(const Integers& shape) {
    return reals(shape, scattered(static_cast<std::size_t>(graphs::count_of(shape))));
  }
  std::string list(const Values& values) {
    return tensor({graphs::ElementType::int64, {std::ssize(values)}, values});
  }

  [[nodiscard]] detail::StoredModel model() const {
    return graphs::import_graph(graph, {}, options);
  }
  [[nodiscard]] Values run(const Values& inputs) const { return outputs_of(model(), inputs); }
  [[nodiscard]] std::string refusal() const {
    return error_from([&] { graphs::import_graph(graph, {}, options); });
  }

  // Such as "Dense<3>+Relu Softmax".
  [[nodiscard]] std::string layers() const {
    std::string text;
    for (const detail::PlannedLayer& layer : detail::make_plan(model().network).layers) {
      text += (text.empty() ? "" : " ") + std::string(static_cast<std::size_t>(layer.depth), '>') +
              layer.name;
      if (const auto& function = layer.description.activation) {
        text += "+" + detail::built_in_name(*function).value_or("functor");
      }
    }
    return text;
  }
};

inline constexpr std::int64_t batch = graphs::open_size;

}  // namespace kinglet::test
