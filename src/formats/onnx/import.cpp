// Goes through a graph's nodes in order, and hands each to the operator of its name.

#include <algorithm>
#include <array>
#include <cmath>

#include "src/base/quoted.hpp"
#include "src/formats/onnx/call.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/graph/make_plan.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

constexpr std::int64_t oldest_opset = 6;
constexpr std::int64_t newest_opset = 29;

using Values = std::map<std::string, SymbolicValue>;

const KnownOperator& operator_of(const GraphNode& node) {
  static const std::vector<KnownOperator> known = [] {
    std::vector<KnownOperator> all;
    for (const auto list :
         {classifier_operators, constant_operators, elementwise_operators, layer_operators,
          recurrent_operators, reduction_operators, shape_operators, window_operators}) {
      for (KnownOperator& one : list()) all.push_back(std::move(one));
    }
    return all;
  }();
  const std::string domain = node.domain == "ai.onnx" ? "" : node.domain;
  for (const KnownOperator& one : known) {
    if (one.type == node.type && one.domain == domain) return one;
  }
  fail("Kinglet has no such operator{}", domain.empty() ? "" : " in " + quoted_name(domain));
}

template <class Work>
void naming_node(const Graph& graph, std::size_t index, const Work& work) try {
  work(graph.nodes[index]);
} catch (const Error& error) {
  const GraphNode& node = graph.nodes[index];
  const std::string type = quoted_name(node.type);
  fail("node {} {} ({}): {}", index + 1,
       quoted_name(node.name.empty() ? node.outputs[0] : node.name),
       type.substr(1, type.rfind('"') - 1), error.what());
}

// What can be told before any weight is read. Gives the node's outputs empty values.
void declare_node(const GraphNode& node, const Import& import, Values& values) {
  const KnownOperator& known = operator_of(node);
  for (const auto& [name, value] : node.attributes) {
    if (std::ranges::count(known.attributes, name) == 0) {
      fail("attribute {} is not supported", quoted_name(name));
    }
  }
  if (node.inputs.size() > known.most_inputs) {
    fail("it has {} inputs, and at most {} are supported", node.inputs.size(), known.most_inputs);
  }
  const std::size_t usable = std::min(known.outputs, node.outputs.size());
  for (const std::string& name : std::span(node.outputs).subspan(usable)) {
    if (!import.uses.contains(name)) continue;
    fail("only its first {} can be used, not {}", usable == 1 ? "output" : "two outputs",
         quoted_name(name));
  }
  for (const std::string& name : node.inputs) {
    if (!name.empty() && !values.contains(name))
      fail("no earlier node gives {}", quoted_name(name));
  }
  for (const std::string& name : std::span(node.outputs).first(usable)) {
    if (!name.empty() && !values.try_emplace(name).second) {
      fail("its output {} is already defined", quoted_name(name));
    }
  }
}

bool is_recurrent(const GraphNode& node) { return node.type == "LSTM" || node.type == "GRU"; }

// The others take the first axis for the batch's.
bool follows_batch(const GraphNode& node) {
  constexpr std::array types{"Concat", "Gather",  "Identity", "Reshape",
                             "Shape",  "Squeeze", "Transpose"};
  return is_recurrent(node) || std::ranges::count(types, node.type) != 0;
}

void need_batch_first(SymbolicValue& value, const Import& import, const std::string& name) {
  auto* const pending = std::get_if<PendingValue>(&value);
  if (pending != nullptr && std::exchange(pending->batch_axis, 0) != 0 && import.batch != 1) {
    fail("the batch must be the first axis of {}, as it is with batch_first=True",
         quoted_name(name));
  }
}

// A constant is in memory from its first use to its last.
SymbolicValue take(SymbolicValue& value, int& uses_left) {
  if (auto* constant = std::get_if<Constant>(&value)) *constant = fetched(*constant);
  return --uses_left == 0 ? std::exchange(value, {}) : value;
}

// Leaves out the nodes that no output depends on.
std::vector<std::size_t> needed_nodes(const Graph& graph, std::map<std::string, int>& uses) {
  for (const Port& output : graph.outputs) ++uses[output.name];
  std::vector<std::size_t> needed;
  for (std::size_t index = graph.nodes.size(); index-- > 0;) {
    const GraphNode& node = graph.nodes[index];
    if (std::ranges::none_of(node.outputs, [&](const auto& name) { return uses.contains(name); })) {
      continue;
    }
    for (const std::string& name : node.inputs) {
      if (!name.empty()) ++uses[name];
    }
    needed.push_back(index);
  }
  std::ranges::reverse(needed);
  return needed;
}

const Port& checked_input(const Graph& graph) {
  if (graph.inputs.size() != 1)
    fail("it has {} inputs, and a network has one", graph.inputs.size());
  const Port& input = graph.inputs[0];
  const std::string name = quoted_name(input.name);
  const bool is_cast = std::ranges::all_of(graph.nodes, [&](const GraphNode& node) {
    return node.type == "Cast" || node.type == "Scaler" || node.type == "Shape" ||
           std::ranges::count(node.inputs, input.name) == 0;
  });
  if (!is_float_or_double(input.type) && !(is_integer(input.type) && is_cast)) {
    fail("input {} holds {}; it must hold float, double, or integers that go straight to Cast",
         name, type_name(input.type));
  }
  if (!input.shape || input.shape->empty()) fail("input {} has no shape", name);
  for (std::size_t axis = 0; const std::int64_t size : *input.shape) {
    if (size < 1 && (axis > 0 || size != open_size)) {
      fail("axis {} of input {} has no fixed size; only the first, the batch, may be open", axis,
           name);
    }
    ++axis;
  }
  return input;
}

// Values of one byte, and those that tensors share, count as fewer.
std::size_t values_in(const Graph& graph) {
  std::size_t count = 0;
  const auto add = [&](const Tensor& tensor) {
    count += tensor.fetch ? static_cast<std::size_t>(count_of(tensor.shape)) : tensor.values.size();
    if (count > largest_size) fail("its tensors hold more than {} values", largest_size);
  };
  for (const auto& [name, tensor] : graph.initializers) add(*tensor);
  for (const GraphNode& node : graph.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* tensor = std::get_if<Constant>(&attribute)) add(**tensor);
      if (const auto* numbers = std::get_if<Numbers>(&attribute)) count += numbers->size();
    }
  }
  return graph.file_bytes ? std::min<std::size_t>(count, *graph.file_bytes / 2) : count;
}

void check_limits(const StoredModel& model, const FileLimits& limits) {
  const Plan plan = make_plan(model.network);
  if (std::ssize(plan.layers) > limits.layers) {
    fail("it has {} layers, and the limit (--layers) is {}", plan.layers.size(),
         std::int64_t{limits.layers});
  }
  std::int64_t operations = 0;
  for (const PlannedLayer& layer : plan.layers) {
    if (const auto& function = layer.description.activation)
      operations += std::ssize(function->nodes);
  }
  if (operations > limits.operations) {
    fail("its activations have {} operations, and the limit (--operations) is {}", operations,
         std::int64_t{limits.operations});
  }
  check_workspace(plan, model.is_double ? sizeof(double) : sizeof(float), limits);
}

// A classifier's labels are dropped. With nothing else, the scores behind them are the output.
PendingValue only_output(const Graph& graph, const Values& values, Steps& steps) {
  std::vector<PendingValue> results;
  std::vector<PendingValue> labelled;
  for (const Port& output : graph.outputs) {
    const SymbolicValue& value = values.at(output.name);
    if (const auto* pending = std::get_if<PendingValue>(&value)) {
      results.push_back(*pending);
    } else if (const auto* label = std::get_if<Label>(&value)) {
      labelled.push_back(label->scores);
    } else if (labelled.empty() || !std::holds_alternative<Constant>(value)) {
      fail("output {} is not the result of a layer", quoted_name(output.name));
    }
  }
  if (results.empty()) results.swap(labelled);
  if (results.size() != 1) fail("it has {} outputs, and a network has one", results.size());
  const std::size_t last = steps.settle(results[0]);
  const bool is_softmax = std::holds_alternative<SoftmaxSpec>(steps[last].layer.spec);
  for (const PendingValue& scores : labelled) {
    const std::size_t step = steps.settle(scores);
    if (step != last && !(is_softmax && step == steps[last].parent)) {
      fail("its labels are not those of its other output, and a network has one output");
    }
  }
  return results[0];
}

}  // namespace

StoredModel import_graph(const Graph& graph, const FileLimits& limits) {
  if (graph.opset < oldest_opset || graph.opset > newest_opset) {
    fail("it has opset {}, and Kinglet reads {} to {}", graph.opset, oldest_opset, newest_opset);
  }
  const Port& input = checked_input(graph);
  Integers shape = *input.shape;
  // A single axis of fixed size is one sample, not a batch.
  const std::int64_t batch =
      shape.size() > 1 || shape[0] == open_size ? std::exchange(shape[0], 1) : 1;
  const Inferred checked = check_input(sample_shape(shape));
  if (checked.refused) fail("input {}: {}", quoted_name(input.name), checked.reason->text);
  Import import{Steps(checked.output, input.type == ElementType::float64, values_in(graph), limits),
                graph.opset, batch, static_cast<std::size_t>(limits.rank), graph.classes};
  import.is_recurrent = std::ranges::any_of(graph.nodes, is_recurrent);

  Values values(graph.initializers.begin(), graph.initializers.end());
  values[input.name] = PendingValue{0, shape};
  const std::vector<std::size_t> needed = needed_nodes(graph, import.uses);
  for (const std::size_t index : needed) {
    naming_node(graph, index, [&](const GraphNode& node) { declare_node(node, import, values); });
  }
  for (const Port& port : graph.outputs) {
    if (!values.contains(port.name)) fail("no node gives the output {}", quoted_name(port.name));
  }
  std::map<std::string, int> uses_left = import.uses;
  for (const std::size_t index : needed) {
    naming_node(graph, index, [&](const GraphNode& node) {
      const std::string& result = node.outputs[0];
      Call call{
          node, import, {}, graph.outputs.back().name == result && import.uses.at(result) == 1};
      for (const std::string& name : node.inputs) {
        call.inputs.push_back(name.empty() ? SymbolicValue()
                                           : take(values.at(name), uses_left.at(name)));
        if (!follows_batch(node)) need_batch_first(call.inputs.back(), import, name);
      }
      for (; call.output < node.outputs.size(); ++call.output) {
        const std::string& name = node.outputs[call.output];
        if (import.uses.contains(name)) values.at(name) = operator_of(node).read(call);
      }
    });
  }
  for (const Port& port : graph.outputs) need_batch_first(values.at(port.name), import, port.name);

  const PendingValue output = only_output(graph, values, import.steps);
  StoredModel model = import.steps.finish(output);
  check_limits(model, limits);
  if (!import.classes.empty() && std::ssize(import.classes) != output.size()) {
    fail("it names {} classes, but has {} outputs", import.classes.size(), output.size());
  }
  model.classes = std::move(import.classes);
  return model;
}

}  // namespace kinglet::detail::onnx_graph
