#include "src/formats/safetensors/architecture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <kinglet/activations.hpp>
#include <limits>
#include <variant>

#include "src/base/fail.hpp"
#include "src/base/shape_text.hpp"
#include "src/base/text.hpp"
#include "src/expression/builder.hpp"
#include "src/expression/known_activations.hpp"
#include "src/formats/safetensors/activation_json.hpp"
#include "src/formats/safetensors/spec_json.hpp"
#include "src/graph/layer_kinds.hpp"
#include "src/graph/spelling.hpp"

namespace kinglet::detail {
namespace {

// The node of its result. A builder holds each node once, whichever way round the operands of a
// commutative operation stand, so functions that differ only in that get the same node.
int add_function(const Expression& function, ExpressionBuilder& builder) {
  std::vector<int> copies;
  for (const Node& node : function.nodes) {
    std::array operands{-1, -1, -1};
    std::ranges::transform(operands_of(node), operands.begin(),
                           [&](int index) { return copies[static_cast<std::size_t>(index)]; });
    if (node.op == Operator::input) {
      copies.push_back(builder.input(node.operands[0]));
    } else if (node.op == Operator::constant) {
      constexpr double only_nan = std::numeric_limits<double>::quiet_NaN();  // in a file
      copies.push_back(builder.constant(std::isnan(node.value) ? only_nan : node.value));
    } else {
      copies.push_back(builder.apply(node.op, operands[0], operands[1], operands[2]));
    }
  }
  return copies[static_cast<std::size_t>(function.outputs.at(0))];
}

// A layer without its activation, or that activation.
struct Module {
  const LayerDescription* layer;
  bool is_activation;
  int number;  // of the layer
  std::size_t depth;
  const LayerDescription* container;  // null at the top

  [[nodiscard]] std::string json() const {
    return is_activation ? json_text(activation_json(*layer->activation))
                         : settings_json(layer->spec);
  }

  [[nodiscard]] std::string name() const {
    if (is_activation) return built_in_name(*layer->activation).value_or("a functor");
    return printable(name_of(layer->spec));
  }

  [[nodiscard]] bool is_softmax() const {
    return depth == 0 && !is_activation && std::holds_alternative<SoftmaxSpec>(layer->spec);
  }

  bool operator==(const Module& other) const {
    if (depth != other.depth || is_activation != other.is_activation) return false;
    if (!is_activation) return json() == other.json();
    ExpressionBuilder builder;
    const int ours = add_function(*layer->activation, builder);
    return ours == add_function(*other.layer->activation, builder);
  }
};

void add_modules(const std::vector<LayerDescription>& layers, const LayerDescription* container,
                 std::size_t outer_depth, int& count, std::vector<Module>& modules) {
  static const LayerDescription implied_block{BlockSpec{}};
  for (const LayerDescription& layer : layers) {
    const int number = ++count;
    std::size_t depth = outer_depth;
    // Without its Block, a branch's activation would look like the next branch.
    if (container != nullptr && has_branches(container->spec) && !is_plain_block(layer)) {
      modules.push_back({&implied_block, false, number, depth++, container});
    }
    if (!std::holds_alternative<ApplySpec>(layer.spec)) {
      modules.push_back({&layer, false, number, depth, container});
    }
    add_modules(layer.body, &layer, depth + 1, count, modules);
    if (layer.activation && !computes<Identity>(*layer.activation)) {
      modules.push_back({&layer, true, number, depth, container});
    }
  }
}

std::vector<Module> modules_of(const NetworkDescription& network) {
  std::vector<Module> modules;
  int count = 0;
  add_modules(network.layers, nullptr, 0, count, modules);
  return modules;
}

[[noreturn]] void fail_to_match(const std::string& saved, const std::string& wanted) {
  fail(
      "it was saved from another network, with {} where this one has {}; to take its weights all "
      "the same, load it into a Model with {{.check_architecture = false}}",
      saved, wanted);
}

std::string describe_module(const Module& module, bool in_full) {
  std::string place;
  if (module.container != nullptr) {
    const std::string name = name_of(module.container->spec);
    place = (name.starts_with('A') ? ", in an " : ", in a ") + name;
  }
  return fmt::format("{} (layer {}{}){}", module.name(), module.number, place,
                     in_full ? ' ' + printable(module.json(), 400) : "");
}

// Values that no graph shows: tables of where a window reads, and the padding of its rows.
struct ExtraValues {
  double operator()(const op::Linear& linear) const { return linear.fan_in(); }
  double operator()(const op::LinearTranspose& transpose) const {
    return transpose.linear.fan_in();
  }
  double operator()(const auto& primitive) const {
    if constexpr (requires { primitive.pooling; }) {
      const Window& window = primitive.pooling.window;
      const Image& output = primitive.pooling.output;
      const double reach = (output.plane.width - 1.0) * window.stride.width +
                           (window.kernel.width - 1.0) * window.dilation.width + 1;
      const double row_padding = std::max(0.0, reach - primitive.pooling.input.plane.width);
      return static_cast<double>(window.kernel.height) * window.kernel.width * output.plane.area() +
             row_padding * output.channels * output.plane.height;
    } else {
      return 0;
    }
  }
};

}  // namespace

NetworkDescription network_of(const Plan& plan) {
  NetworkDescription network{plan.input_shape, {}};
  for (const PlannedLayer& layer : plan.layers) {
    if (layer.depth == 0) network.layers.push_back(layer.description);
  }
  return network;
}

void check_same_network(const NetworkDescription& saved, const NetworkDescription& wanted) {
  if (saved.input != wanted.input) {
    fail_to_match(fmt::format("Input<{}>", join(saved.input, ", ")),
                  fmt::format("Input<{}>", join(wanted.input, ", ")));
  }
  const std::vector<Module> theirs = modules_of(saved);
  const std::vector<Module> ours = modules_of(wanted);
  const auto [their, our] = std::mismatch(theirs.begin(), theirs.end(), ours.begin(), ours.end());
  const auto their_rest = theirs.end() - their;
  const auto our_rest = ours.end() - our;
  if (their_rest + our_rest == 0) return;
  if (their_rest + our_rest == 1 && (our_rest == 1 ? our : their)->is_softmax()) return;
  const bool look_alike = their_rest > 0 && our_rest > 0 && their->name() == our->name();
  fail_to_match(their_rest > 0 ? describe_module(*their, look_alike) : "no more layers",
                our_rest > 0 ? describe_module(*our, look_alike) : "no more layers");
}

std::string outline_of(const NetworkDescription& network) {
  std::string text = fmt::format("Input<{}>\n", join(network.input, ", "));
  for (const Module& module : modules_of(network)) {
    text += std::string(2 * module.depth, ' ') + module.name() + '\n';
  }
  return text;
}

void check_workspace(const Plan& plan, std::size_t bytes_per_value, const FileLimits& limits) {
  double values = plan.input_size;
  std::vector<double> written(plan.layers.size());  // by each layer
  for (const Operation& operation : plan.graph.operations) {
    values += std::visit(ExtraValues{}, operation.primitive);
    const Value& result = plan.graph.values[operation.outputs[0]];
    const bool is_in_place = operation.is<op::Map>() && operation.inputs.size() == 1;
    if (!is_in_place && !result.is_mask) written[std::size_t(operation.layer - 1)] += result.size;
  }
  for (std::size_t i = 0; i < written.size(); ++i) {
    values += std::max(written[i], static_cast<double>(plan.layers[i].output.size()));
  }
  const double bytes = values * static_cast<double>(bytes_per_value);
  const std::int64_t limit = limits.workspace_bytes;
  if (bytes <= static_cast<double>(limit)) return;
  fail("its network needs {:.0f} bytes for one sample, more than the {} of FileLimits::{}", bytes,
       limit, "workspace_bytes");
}

}  // namespace kinglet::detail
