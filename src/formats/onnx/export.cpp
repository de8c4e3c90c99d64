// Writes each primitive of a network's graph as the few operators that every runtime has.

#include <algorithm>
#include <span>

#include "src/base/fail.hpp"
#include "src/formats/onnx/graph_writer.hpp"
#include "src/formats/onnx/window_attributes.hpp"
#include "src/graph/make_plan.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

Integers sizes_of(Shape shape) { return {shape.begin(), shape.end()}; }

Integers after_batch(std::int64_t batch, Shape shape) {
  Integers sizes = sizes_of(shape);
  sizes.insert(sizes.begin(), batch);
  return sizes;
}

// A value of the plan's graph has only a size. This is the tensor that holds it.
struct Written {
  std::string name;
  Shape shape;
};

class Exporter : GraphWriter {
 public:
  explicit Exporter(const StoredModel& model)
      : GraphWriter{model.is_double ? ElementType::float64 : ElementType::float32},
        model_(model),
        plan_(make_plan(model.network)) {}

  Graph finish() && {
    graph.opset = 17;  // the first with LayerNormalization
    graph.inputs = {{"input", type, after_batch(open_size, plan_.input_shape)}};
    graph.outputs = {{"output", type, after_batch(open_size, plan_.output_shape)}};
    graph.classes = model_.classes;
    plan_.graph.prune();
    written_[plan_.graph.input] = {"input", plan_.input_shape};
    for (std::span rest(plan_.graph.operations.begin(), plan_.graph.operations.end());
         !rest.empty();) {
      const auto end = std::find_if(rest.begin() + 1, rest.end(), [&](const Operation& next) {
        return next.layer != rest[0].layer || (next.is<op::Map>() && next.inputs.size() == 1);
      });
      add_layer({rest.begin(), end});
      rest = {end, rest.end()};
    }
    const std::string last = view(plan_.graph.output, plan_.output_shape);
    if (graph.nodes.empty() || graph.nodes.back().outputs[0] != last) node("Identity", {last});
    graph.nodes.back().outputs[0] = "output";
    return std::move(graph);
  }

 private:
  // The operations of a layer up to its activation, or from there on.
  void add_layer(std::span<const Operation> operations) {
    layer_ = &plan_.layers[std::size_t(operations[0].layer - 1)];
    if (!operations[0].is<op::Map>()) {
      // The one that reads the layer's input.
      operation_ = operations[0].inputs.empty() ? &operations.back() : &operations.front();
      const Written whole = std::visit([&](const auto& spec) { return this->as_whole(spec); },
                                       layer_->description.spec);
      written_[operations.back().outputs[0]] = whole;
      if (!whole.name.empty()) return;
    }
    for (const Operation& operation : operations) {
      operation_ = &operation;
      written_[operation.outputs[0]] = std::visit(
          [&](const auto& primitive) { return this->add(primitive); }, operation.primitive);
    }
  }

  // The layers that are one operator to ONNX, but not one primitive that says as much.
  static Written as_whole(const auto& /*spec*/) { return {}; }
  Written as_whole(const ConvSpec& spec) {
    return spec.fill == Fill::zeros ? whole_conv("Conv", spec, {}) : Written{};
  }
  Written as_whole(const ConvTransposeSpec& spec) {
    // ONNX Runtime computes wrong values with an output_padding of a whole stride.
    const PerAxis& stride = spec.sliding.stride;
    if (spec.output_pad.height >= stride.height || spec.output_pad.width >= stride.width) return {};
    return whole_conv("ConvTranspose", spec,
                      {{"output_padding", per_axis({spec.output_pad.on(3, 0)}, layer_->input)}});
  }
  Written as_whole(const GlobalAvgPoolSpec& /*spec*/) {
    return {node("Flatten", {node("GlobalAveragePool", {operand(layer_->input)})}), layer_->output};
  }
  Written as_whole(const PReluSpec& /*spec*/) {
    const Shape shape = layer_->input;
    return {node("PRelu",
                 {operand(shape), per_channel("slope", int(layer_->tensors[0].offset), shape)}),
            shape};
  }
  template <Cell Kind>
  Written as_whole(const CellSpec<Kind>& spec) {
    return {recurrent(*operation_->as<op::Scan>(), spec.directions(), model_.values,
                      operand(layer_->input)),
            layer_->output};
  }
  Written whole_conv(const char* operation, const auto& spec, Attributes attributes) {
    const Shape input = layer_->input;
    attributes.merge(window_attributes(spec.sliding.pooling(input, layer_->output), input));
    attributes["group"] = std::int64_t{spec.groups};
    Names inputs{operand(input)};
    for (const ParameterTensor& tensor : layer_->tensors) {
      inputs.push_back(stored(tensor.name, int(tensor.offset), sizes_of(tensor.shape)));
    }
    return {node(operation, inputs, attributes), layer_->output};
  }

  Written add(const op::Linear& linear, bool transposed = false) {
    const bool is_dense = linear.input.plane == Extent{} && linear.groups == 1;
    const Shape from =
        is_dense ? Shape{linear.input.channels} : shape_of(linear.input, linear.input);
    const Shape to =
        is_dense ? Shape{linear.output.channels} : shape_of(linear.output, linear.input);
    Names inputs{
        operand(transposed ? to : from),
        stored("weight", linear.parameters,
               is_dense ? Integers{to[0], from[0]} : sizes_of(filter_shape(linear, from.rank)))};
    if (linear.has_bias && !transposed) {
      inputs.push_back(stored("bias", linear.parameters + linear.weight_count(), {to[0]}));
    }
    if (is_dense)
      return {node("Gemm", inputs, {{"transB", flag(!transposed)}}), transposed ? from : to};
    Attributes attributes =
        window_attributes({.input = {}, .output = {}, .window = linear.window}, from);
    attributes["group"] = std::int64_t{linear.groups};
    if (!transposed) return {node("Conv", inputs, attributes), to};
    attributes["output_padding"] =
        per_axis({uncovered({linear.input, linear.output, linear.window})}, from);
    return {node("ConvTranspose", inputs, attributes), from};
  }
  Written add(const op::LinearTranspose& transpose) { return add(transpose.linear, true); }

  Written add(const op::WindowMax& max) {
    // ONNX Runtime takes a Pad of +0 for the pool's own padding, which never is the maximum.
    const auto before =
        std::ranges::find(graph.nodes, written_[operation_->inputs[0]].name, &GraphNode::name);
    if (before != graph.nodes.end() && before->type == "Pad")
      before->inputs = {before->inputs[0], before->inputs[1], number(-0.0)};
    return add_pool("MaxPool", max.pooling, {});
  }
  Written add(const op::WindowSum& sum) {
    const bool counts_padding = sum.pooling.counts_padding || !sum.averages;
    Written mean =
        add_pool("AveragePool", sum.pooling, {{"count_include_pad", flag(counts_padding)}});
    if (sum.averages) return mean;
    return {node("Mul", {mean.name, number(sum.pooling.window.kernel.area())}), mean.shape};
  }
  Written add_pool(const char* operation, const Pooling& pooling, Attributes attributes) {
    const Shape input = shape_of(pooling.input, pooling.input);
    attributes.merge(window_attributes(pooling, input));
    if (const Extent rest = uncovered(pooling); rest.height < 0 || rest.width < 0) {
      attributes["ceil_mode"] = flag(true);
      graph.opset = 22;  // the first to drop a window that would start in the padding
    }
    return {node(operation, {operand(input)}, attributes), shape_of(pooling.output, pooling.input)};
  }

  Written add(const op::Map& map) {
    return {call(plan_.graph.functions[map.function], operands()), result_shape()};
  }
  Written add(const op::Sum& /*sum*/) { return {node("Add", operands()), result_shape()}; }
  Written add(const op::Move& how) { return {move(how, operand(how.input)), how.output}; }
  Written add(const op::Concat& /*concat*/) {
    Shape shape = result_shape();
    const int row = planes_of(shape).positions;
    const auto is_rows = [&](ValueId value) { return size_of(value) % row == 0; };
    if (!std::ranges::all_of(operation_->inputs, is_rows)) shape = {int(shape.size())};
    Names inputs;
    for (Shape part = shape; const ValueId value : operation_->inputs) {
      part.dimensions[0] = size_of(value) / planes_of(shape).positions;
      inputs.push_back(view(value, part));
    }
    return {node("Concat", inputs, {{"axis", std::int64_t{1}}}), shape};
  }
  Written add(const op::Parameters& parameters) {
    const int size = size_of(operation_->outputs[0]);
    const std::string batch = node("Shape", {"input"}, {{"end", std::int64_t{1}}});
    const std::string sizes =
        node("Concat", {batch, list("size", {size})}, {{"axis", std::int64_t{0}}});
    return {node("Expand", {stored("parameters", parameters.first, {size}), sizes}), {size}};
  }

  // A mask is written as the ratio of its Dropout, unless ONNX has no such ratio.
  Written add(const op::RandomMask& mask) {
    return {static_cast<float>(mask.probability) < 1 ? number(mask.probability) : "", {}};
  }
  Written add(const op::ScaleByBits& scale) {
    if (!scale.is_dropout) refuse();
    const std::string x = operand(result_shape());
    const std::string& ratio = written_[operation_->inputs[1]].name;
    return {ratio.empty() ? x : node("Dropout", {x, ratio}), result_shape()};
  }

  Written add(const op::ScaleChannels& scale) {
    const Shape shape = shape_of(scale.planes);
    std::string x = node("Sub", {operand(shape), per_channel("mean", scale.means(), shape)});
    x = node("Mul", {x, per_channel("scale", scale.scales(), shape)});
    return {node("Add", {x, per_channel("shift", scale.shifts(), shape)}), shape};
  }
  Written add(const op::Softmax& softmax) {
    const Shape shape = shape_of(softmax.planes);
    return {node(softmax.takes_log ? "LogSoftmax" : "Softmax", {operand(shape)},
                 {{"axis", std::int64_t{1}}}),
            shape};
  }
  Written add(const op::LayerNorm& norm) {
    const Shape shape = norm.rows == 1 ? result_shape() : Shape{norm.rows, norm.size};
    const Integers row = norm.rows == 1 ? sizes_of(shape) : Integers{norm.size};
    Names inputs{operand(shape),
                 norm.weights >= 0
                     ? stored("weight", norm.weights, row)
                     : constant("ones", {type, row, Numbers(std::size_t(norm.size), 1)})};
    if (norm.biases >= 0) inputs.push_back(stored("bias", norm.biases, row));
    const std::int64_t axis = norm.rows == 1 ? 1 : 2;
    return {node("LayerNormalization", inputs, {{"axis", axis}, {"epsilon", norm.epsilon}}), shape};
  }
  Written add(const op::BatchNorm& norm) {
    const Shape shape = shape_of(norm.planes);
    const int count = shape[0];
    const Names inputs{operand(shape), stored("weight", norm.parameters, {count}),
                       stored("bias", norm.parameters + count, {count}),
                       stored("running_mean", norm.running, {count}),
                       stored("running_var", norm.running + count, {count})};
    return {node("BatchNormalization", inputs, {{"epsilon", norm.epsilon}}), shape};
  }

  static Written add(const op::Host& host) {
    fail("the layer {} is a user's own, which ONNX cannot hold", host.code.name);
  }
  [[nodiscard]] Written add(const auto& /*primitive_of_training*/) const { refuse(); }
  [[noreturn]] void refuse() const { fail("ONNX cannot hold an operation of {}", layer_->name); }

  static std::int64_t flag(bool value) { return value ? 1 : 0; }

  // Of the shapes that an operation allows, these choose the layer's own, which needs no Reshape.
  [[nodiscard]] Shape result_shape() const {
    const int size = size_of(operation_->outputs[0]);
    return layer_->output.size() == size ? layer_->output : Shape{size};
  }
  [[nodiscard]] Shape shape_of(Planes planes) const {
    return result_shape()[0] == planes.channels ? result_shape()
                                                : Shape{planes.channels, planes.positions};
  }
  [[nodiscard]] Shape shape_of(Image image, Image input) const {
    if (layer_->input.rank == 2 && input.plane.height == 1)
      return {image.channels, image.plane.width};
    return {image.channels, image.plane.height, image.plane.width};
  }

  [[nodiscard]] int size_of(ValueId value) const { return plan_.graph.values[value].size; }

  std::string view(ValueId value, Shape shape) {
    Written& tensor = written_.at(value);
    if (tensor.shape == shape) return tensor.name;
    tensor = {shape.rank == 1
                  ? node("Flatten", {tensor.name})
                  : node("Reshape", {tensor.name, list("shape", after_batch(0, shape))}),
              shape};
    return tensor.name;
  }
  std::string operand(Shape shape) { return view(operation_->inputs[0], shape); }
  Names operands() {
    Names names;
    for (const ValueId value : operation_->inputs) names.push_back(view(value, result_shape()));
    return names;
  }

  std::string stored(std::string_view role, int offset, const Integers& shape) {
    const auto first = model_.values.begin() + offset;
    const auto last = first + count_of(shape);
    return constant(role, {.type = type, .shape = shape, .values = {}, .fetch = [first, last] {
                             return Numbers(first, last);
                           }});
  }
  std::string per_channel(std::string_view role, int offset, Shape sample) {
    Integers shape(static_cast<std::size_t>(sample.rank), 1);
    shape[0] = sample[0];
    return stored(role, offset, shape);
  }

  const StoredModel& model_;
  Plan plan_;
  std::map<ValueId, Written> written_;
  // What is being written.
  const PlannedLayer* layer_ = nullptr;
  const Operation* operation_ = nullptr;
};

}  // namespace

Graph export_graph(const StoredModel& model) { return Exporter(model).finish(); }

}  // namespace kinglet::detail::onnx_graph
