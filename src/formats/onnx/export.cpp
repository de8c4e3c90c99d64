// Writes each layer as the few operators that every runtime has.

#include <algorithm>
#include <array>
#include <kinglet/activations.hpp>

#include "src/base/fail.hpp"
#include "src/expression/builder.hpp"
#include "src/expression/known_activations.hpp"
#include "src/formats/onnx/graph.hpp"
#include "src/graph/make_plan.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

using Names = std::vector<std::string>;

Integers sizes_of(Shape shape) { return {shape.begin(), shape.end()}; }

Integers after_batch(std::int64_t batch, Shape shape) {
  Integers sizes = sizes_of(shape);
  sizes.insert(sizes.begin(), batch);
  return sizes;
}

Attributes window_attributes(const Sliding& sliding, Shape input) {
  const auto list = [&](std::initializer_list<PerAxis> settings) {
    Integers values;
    for (const PerAxis& setting : settings) {
      if (input.rank == 3) values.push_back(setting.height);
      values.push_back(setting.width);
    }
    return values;
  };
  Attributes attributes{{"kernel_shape", list({sliding.kernel})},
                        {"strides", list({sliding.stride})},
                        {"pads", list({sliding.pad_before, sliding.pad_after})}};
  if (list({sliding.dilation}) != list({1})) attributes["dilations"] = list({sliding.dilation});
  return attributes;
}

// For the operators of an expression that ONNX has as they are.
const char* type_of(Operator op) {
  using enum Operator;
  static const std::map<Operator, const char*> types{{add, "Add"},
                                                     {subtract, "Sub"},
                                                     {multiply, "Mul"},
                                                     {divide, "Div"},
                                                     {negate, "Neg"},
                                                     {less, "Less"},
                                                     {less_equal, "LessOrEqual"},
                                                     {equal, "Equal"},
                                                     {both, "And"},
                                                     {either, "Or"},
                                                     {invert, "Not"},
                                                     {select, "Where"},
                                                     {min, "Min"},
                                                     {max, "Max"},
                                                     {abs, "Abs"},
                                                     {sign, "Sign"},
                                                     {sqrt, "Sqrt"},
                                                     {exp, "Exp"},
                                                     {log, "Log"},
                                                     {tanh, "Tanh"},
                                                     {sigmoid, "Sigmoid"},
                                                     {erf, "Erf"},
                                                     {sin, "Sin"},
                                                     {cos, "Cos"},
                                                     {pow, "Pow"}};
  return types.at(op);
}

class Exporter {
 public:
  explicit Exporter(const StoredModel& model)
      : model_(model),
        plan_(make_plan(model.network)),
        type_(model.is_double ? ElementType::float64 : ElementType::float32) {}

  Graph finish() && {
    graph_.opset = 17;  // the first with LayerNormalization
    graph_.inputs = {{"input", type_, after_batch(open_size, plan_.input_shape)}};
    graph_.outputs = {{"output", type_, after_batch(open_size, plan_.output_shape)}};
    graph_.classes = model_.classes;
    const std::string last = add_layers(0, plan_.layers.size(), "input");
    if (graph_.nodes.empty() || graph_.nodes.back().outputs[0] != last) node("Identity", {last});
    graph_.nodes.back().outputs[0] = "output";
    return std::move(graph_);
  }

 private:
  std::string node(const std::string& type, Names inputs, Attributes attributes = {}) {
    std::string name = fmt::format("{}_{}", type, graph_.nodes.size() + 1);
    graph_.nodes.push_back({type, std::move(inputs), {name}, std::move(attributes), name});
    return name;
  }

  std::string constant(std::string_view role, Tensor tensor) {
    std::string name = fmt::format("{}_{}", role, graph_.initializers.size() + 1);
    graph_.initializers[name] = std::make_shared<const Tensor>(std::move(tensor));
    return name;
  }

  std::string number(double value) { return constant("number", {type_, {}, {value}}); }

  std::string stored(const ParameterTensor& tensor, Integers shape) {
    const auto first = model_.values.begin() + static_cast<std::ptrdiff_t>(tensor.offset);
    const auto last = first + tensor.shape.size();
    return constant(tensor.name, {.type = type_,
                                  .shape = std::move(shape),
                                  .values = {},
                                  .fetch = [first, last] { return Numbers(first, last); }});
  }

  Names with_parameters(const std::string& x, const PlannedLayer& layer) {
    Names inputs{x};
    for (const ParameterTensor& tensor : layer.tensors)
      inputs.push_back(stored(tensor, sizes_of(tensor.shape)));
    return inputs;
  }

  std::string add_layers(std::size_t begin, std::size_t end, std::string x) {
    while (begin < end) {
      const PlannedLayer& layer = plan_.layers[begin++];
      x = std::visit([&](const auto& spec) { return this->add(spec, layer, x); },
                     layer.description.spec);
      if (std::holds_alternative<ResidualSpec>(layer.description.spec)) {
        const std::size_t inner_end = begin + static_cast<std::size_t>(layer.inner_count);
        x = node("Add", {x, add_layers(std::exchange(begin, inner_end), inner_end, x)});
      }
      if (layer.description.activation) x = add_activation(*layer.description.activation, x);
    }
    return x;
  }

  std::string add_activation(const Expression& function, const std::string& x) {
    if (computes<Relu>(function)) return node("Relu", {x});
    if (computes<Relu6>(function)) return node("Clip", {x, number(0), number(6)});
    if (!model_.is_double) {  // attributes are floats, and runtimes lack these in double
      if (computes<Elu>(function)) return node("Elu", {x});
      if (computes<Softplus>(function)) return node("Softplus", {x});
      if (const auto slope = leaky_slope(function))
        return node("LeakyRelu", {x}, {{"alpha", *slope}});
    }
    Names names;
    for (const Node& step : function.nodes) {
      Names operands;
      for (const int operand : operands_of(step))
        operands.push_back(names[static_cast<std::size_t>(operand)]);
      names.push_back(step.op == Operator::input ? x : add_operation(step, operands));
    }
    const std::string& result = names[static_cast<std::size_t>(function.outputs[0])];
    if (std::ranges::count(names, x) != 0) return result;
    return node("Where", {node("Less", {x, x}), x, result});  // a constant, in the shape of x
  }

  std::string add_operation(const Node& step, const Names& operands) {
    if (step.op == Operator::constant) return number(step.value);
    if (step.op == Operator::expm1) return node("Sub", {node("Exp", operands), number(1)});
    if (step.op == Operator::log1p) return node("Log", {node("Add", {operands[0], number(1)})});
    return node(type_of(step.op), operands);
  }

  std::string add_pool(const char* type, const MaxPoolSpec& spec, const PlannedLayer& layer,
                       const std::string& x, Attributes attributes) {
    attributes.merge(window_attributes(spec.sliding, layer.input));
    if (layer.output != MaxPoolSpec{spec.sliding}.infer(layer.input).output) {
      attributes["ceil_mode"] = std::int64_t{1};
      graph_.opset = 22;  // the first to drop a window that would start in the padding
    }
    return node(type, {x}, std::move(attributes));
  }

  using Layer = const PlannedLayer&;
  using Name = const std::string&;

  std::string add(const DenseSpec& /*spec*/, Layer layer, Name x) {
    return node("Gemm", with_parameters(x, layer), {{"transB", std::int64_t{1}}});
  }
  std::string add(const ConvSpec& spec, Layer layer, Name x) {
    Attributes attributes = window_attributes(spec.sliding, layer.input);
    attributes["group"] = std::int64_t{spec.groups};
    return node("Conv", with_parameters(x, layer), std::move(attributes));
  }
  std::string add(const MaxPoolSpec& spec, Layer layer, Name x) {
    return add_pool("MaxPool", spec, layer, x, {});
  }
  std::string add(const AvgPoolSpec& spec, Layer layer, Name x) {
    return add_pool("AveragePool", {spec.sliding, spec.ceil_mode}, layer, x,
                    {{"count_include_pad", std::int64_t{spec.counts_padding ? 1 : 0}}});
  }
  std::string add(const GlobalAvgPoolSpec& /*spec*/, Layer /*layer*/, Name x) {
    return node("Flatten", {node("GlobalAveragePool", {x})});
  }
  std::string add(const FlattenSpec& /*spec*/, Layer /*layer*/, Name x) {
    return node("Flatten", {x});
  }
  std::string add(const ReshapeSpec& /*spec*/, Layer layer, Name x) {
    Numbers sizes{0};
    sizes.insert(sizes.end(), layer.output.begin(), layer.output.end());
    return node("Reshape",
                {x, constant("shape", {ElementType::int64, {std::ssize(sizes)}, sizes})});
  }
  std::string add(const PermuteSpec& spec, Layer /*layer*/, Name x) {
    Integers order = after_batch(-1, spec.axes);
    for (std::int64_t& axis : order) ++axis;
    return node("Transpose", {x}, {{"perm", order}});
  }
  std::string add(const DropoutSpec& spec, Layer /*layer*/, Name x) {
    if (static_cast<float>(spec.probability) >= 1) return x;  // ONNX has no such ratio
    return node("Dropout", {x, number(spec.probability)});
  }
  std::string add(const SoftmaxSpec& spec, Layer /*layer*/, Name x) {
    return node(spec.takes_log ? "LogSoftmax" : "Softmax", {x}, {{"axis", std::int64_t{1}}});
  }
  std::string add(const LayerNormSpec& spec, Layer layer, Name x) {
    return node("LayerNormalization", with_parameters(x, layer),
                {{"axis", std::int64_t{1}}, {"epsilon", spec.epsilon}});
  }
  std::string add(const NormalizeSpec& /*spec*/, Layer layer, Name x) {
    Integers shape(static_cast<std::size_t>(layer.input.rank), 1);
    shape[0] = layer.input[0];
    const std::string centred = node("Sub", {x, stored(layer.fixed[0], shape)});
    const std::string scaled = node("Mul", {centred, stored(layer.fixed[1], shape)});
    return node("Add", {scaled, stored(layer.fixed[2], shape)});
  }
  static std::string add(const ApplySpec& /*spec*/, Layer /*layer*/, Name x) { return x; }
  static std::string add(const ResidualSpec& /*spec*/, Layer /*layer*/, Name x) { return x; }
  static std::string add(const CustomSpec& spec, Layer /*layer*/, Name /*x*/) {
    fail("the layer {} is a user's own, which ONNX cannot hold", spec.name);
  }

  const StoredModel& model_;
  Plan plan_;
  ElementType type_;
  Graph graph_;
};

}  // namespace

Graph export_graph(const StoredModel& model) { return Exporter(model).finish(); }

}  // namespace kinglet::detail::onnx_graph
