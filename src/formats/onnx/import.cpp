// A graph as a model: its inputs are parts of one sample, and its outputs are joined into one.

#include <algorithm>
#include <span>

#include "src/base/quoted.hpp"
#include "src/formats/onnx/arrange.hpp"
#include "src/formats/onnx/axis_steps.hpp"
#include "src/formats/onnx/inputs.hpp"
#include "src/formats/onnx/moves.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/graph/layer_kinds.hpp"
#include "src/graph/make_plan.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

struct GraphOutput {
  std::string name;
  SymbolicValue value;
};

std::size_t values_in(const Graph& graph) {
  std::size_t count = 0;
  const auto add = [&](const Tensor& tensor) {
    count += tensor.fetch ? static_cast<std::size_t>(count_of(tensor.shape)) : tensor.values.size();
    if (count > largest_size) fail("its tensors hold more than {} values", largest_size);
  };
  for (const auto& [name, tensor] : graph.initializers) add(*tensor);
  for (const auto& [name, function] : graph.functions) count += values_in(*function.body);
  for (const GraphNode& node : graph.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* tensor = std::get_if<Constant>(&attribute)) add(**tensor);
      if (const auto* numbers = std::get_if<Numbers>(&attribute)) count += numbers->size();
      if (const auto* inner = std::get_if<Subgraph>(&attribute)) count += values_in(**inner);
    }
  }
  // Those that tensors share count as fewer.
  return graph.file_bytes ? std::min<std::size_t>(count, *graph.file_bytes) : count;
}

void check_limits(const StoredModel& model, const FileLimits& limits) {
  const Plan plan = make_plan(model.network);
  const auto check = [](std::int64_t count, std::int64_t limit, const char* things,
                        const char* option) {
    if (count <= limit) return;
    fail("it has {} {}, and the limit is {}; for a file that you trust, raise {}", count, things,
         limit, option);
  };
  std::int64_t operations = 0;
  int nesting = 0;
  for (const PlannedLayer& layer : plan.layers) {
    if (const auto& function = layer.description.activation)
      operations += std::ssize(function->nodes);
    if (is_container(layer.description.spec)) nesting = std::max(nesting, layer.depth + 1);
  }
  check(std::ssize(plan.layers), limits.layers, "layers", "--layers");
  check(operations, limits.operations, "operations in its activations", "--operations");
  check(nesting, limits.nesting, "containers inside one another", "--nesting");
  check_workspace(plan, model.is_double ? sizeof(double) : sizeof(float), limits);
}

// Where the outputs are a classifier's scores and labels, leaves only the scores.
void drop_labels(Import& import, std::vector<GraphOutput>& outputs) {
  std::vector<GraphOutput> results;
  std::vector<GraphOutput> labelled;
  for (const auto& [name, value] : outputs) {
    const auto* pending = std::get_if<PendingValue>(&value);
    if (pending == nullptr && labelled.empty()) return;
    if (pending == nullptr) continue;
    const auto label = import.labels.find(key_of(*pending));
    if (label == import.labels.end()) results.push_back({name, value});
    if (label != import.labels.end()) labelled.push_back({name, label->second});
  }
  if (results.empty()) results = labelled;
  if (labelled.empty() || results.size() != 1) return;
  Steps& steps = import.steps;
  const PendingValue& scores = std::get<PendingValue>(results[0].value);
  const std::size_t last = steps.settle(scores);
  for (const GraphOutput& label : labelled) {
    const std::size_t step = steps.settle(std::get<PendingValue>(label.value));
    if (step != last && !(steps[last].is<SoftmaxSpec>() && step == steps[last].operands[0])) return;
  }
  if (import.classes.empty()) {
    steps.reserve(4 * scores.size());
    for (std::int64_t i = 0; i < scores.size(); ++i) import.classes.push_back(std::to_string(i));
  }
  import.has_text_labels = false;
  outputs = std::move(results);
}

// Cuts the inputs from step 0.
NamedValues input_values(Import& import, const BoundInputs& inputs, std::vector<ModelPort>& ports) {
  NamedValues values = inputs.others;
  const PendingValue sample{0, {import.steps[0].output.size()}};
  std::int64_t offset = 0;
  for (const auto& [name, type, shape, batch] : inputs.variable) {
    const std::int64_t size = count_of(shape);
    values[name] = PendingValue{slice_along(import.steps, sample, 0, offset, size).step, shape, 0,
                                type, batch};
    ports.push_back({name, std::size_t(std::exchange(offset, offset + size)), std::size_t(size)});
  }
  return values;
}

// The step that gives all of them.
std::size_t output_step(Import& import, const std::vector<GraphOutput>& outputs,
                        std::vector<ModelPort>& ports) {
  const GraphNode none{"", {"output"}, {}};
  std::vector<PendingValue> parts;
  std::size_t offset = 0;
  for (const auto& [name, value] : outputs) {
    if (std::holds_alternative<Blocked>(value)) fail("output {} has no value", quoted_name(name));
    if (bytes_of(type_of(value)) == 0) {
      fail("output {} holds {}; choose the others with --output", quoted_name(name),
           type_name(type_of(value)));
    }
    const Call call{none, import, {value}};
    const bool is_empty = count_of(call.shape(0)) == 0;
    const auto size = is_empty ? 0 : std::size_t(parts.emplace_back(call.pending(0)).size());
    ports.push_back({name, std::exchange(offset, offset + size), size});
    if (is_empty) continue;
    std::optional batch = parts.back().batch;
    if (!batch || count_of(std::span(parts.back().shape).first(batch->axis)) * batch->outer > 1) {
      call.lose_batch(batch);
    }
  }
  if (parts.empty()) fail("its outputs are empty");
  if (parts.size() == 1) return import.steps.view(parts[0], sample_shape(parts[0].shape));
  for (PendingValue& part : parts) part.shape = {part.size()};
  const PendingValue all = concat_along(import.steps, std::move(parts), 0);
  return import.steps.view(all, sample_shape(all.shape));
}

Shape input_shape_of(const std::vector<GraphInput>& inputs) {
  if (inputs.size() == 1) return sample_shape(inputs[0].shape);
  std::int64_t size = 0;
  for (const GraphInput& input : inputs) size += std::min(count_of(input.shape), largest_size + 1);
  return sample_shape({1, std::max<std::int64_t>(size, 1)});
}

struct Conversion {
  const Graph& graph;
  const FileLimits& limits;
  std::vector<std::string> outputs;
  bool is_chosen;  // by --output

  // `batch` is the count of samples that each input's axis of the batch is taken to hold.
  [[nodiscard]] Import start(const BoundInputs& inputs, std::int64_t batch) const {
    const bool is_double =
        std::ranges::count(inputs.variable, ElementType::float64, &GraphInput::type) > 0;
    const Inferred sample = check_input(input_shape_of(inputs.variable));
    if (sample.refused) fail("its input: {}", sample.reason->text);
    return {Steps(sample.output, is_double, values_in(graph), limits), limits, batch};
  }

  // With one row, a graph that works along an open axis looks like one that does not.
  [[nodiscard]] bool keeps_rows_apart(const BoundInputs& inputs) const {
    constexpr std::int64_t rows = 7;  // few other axes have a multiple of it
    Import import = start(inputs, rows);
    std::vector<ModelPort> ports;
    Obstacles obstacles;
    try {
      interpret(graph, input_values(import, inputs, ports), outputs, import, obstacles);
    } catch (const Error&) {  // a limit, which one row may keep
      return false;
    }
    return obstacles.empty();
  }

  StoredModel run(const BoundInputs& inputs, std::int64_t batch, Obstacles obstacles,
                  std::string& remarks) const {
    if (inputs.variable.empty() && obstacles.empty()) fail("its outputs depend on no input");
    Import import = start(inputs, batch);
    if (!is_chosen) import.classes = graph.classes;
    Ports ports;
    const SymbolicValues values =
        interpret(graph, input_values(import, inputs, ports.inputs), outputs, import, obstacles);
    obstacles.throw_if_any();

    std::vector<GraphOutput> results;
    for (const SymbolicValue& value : values) results.push_back({outputs[results.size()], value});
    const bool is_plain = !is_chosen && graph.inputs.size() == 1;
    if (is_plain) drop_labels(import, results);
    const std::size_t last = output_step(import, results, ports.outputs);
    StoredModel model = assemble(import.steps, arrange(import.steps, last, limits.nesting));
    check_limits(model, limits);
    const std::int64_t size = import.steps[last].output.size();
    if (results.size() == 1 && std::ssize(import.classes) == size) {
      model.classes = std::move(import.classes);
    } else if (results.size() == 1 && is_plain && !import.classes.empty()) {
      fail("it names {} classes, but has {} outputs", import.classes.size(), size);
    }
    if (import.has_text_labels) remarks += "A label that is text is given as its class's index.\n";
    model.ports = std::move(ports);
    return model;
  }
};

// Checks that the graph has them.
std::vector<std::string> output_names(const Graph& graph, const ImportOptions& options) {
  std::vector<std::string> names = options.outputs;
  std::string own;
  for (const GraphPort& port : graph.outputs) {
    if (options.outputs.empty()) names.push_back(port.name);
    own += ' ' + quoted_name(port.name);
  }
  NameCounts known;
  for (const GraphPort& port : graph.inputs) ++known[port.name];
  for (const GraphNode& node : graph.nodes) {
    for (const std::string& name : node.outputs) ++known[name];
  }
  for (const std::string& name : names) {
    if (!name.empty() && (known.contains(name) || graph.initializers.contains(name))) continue;
    if (options.outputs.empty()) fail("no node gives the output {}", quoted_name(name));
    fail("--output names {}, which is no tensor of the graph; its outputs are{}", quoted_name(name),
         own);
  }
  if (names.empty()) fail("it has no outputs; name some with --output");
  return names;
}

}  // namespace

StoredModel import_graph(const Graph& graph, const FileLimits& limits, const ImportOptions& options,
                         std::string* remarks) {
  const Conversion conversion{graph, limits, output_names(graph, options),
                              !options.outputs.empty()};
  Obstacles obstacles;
  if (graph.opset == 0) {
    obstacles.add("its opset", "none is named, as in a file that is cut short; export it again");
  } else if (graph.opset < 1 || graph.opset > newest_opset) {
    obstacles.add(
        fmt::format("opset {}", graph.opset),
        fmt::format("Kinglet reads 1 to {}; export the model with one of those", newest_opset));
  }
  NameCounts uses;
  needed_nodes(graph, conversion.outputs, uses);
  const BoundInputs inputs =
      bind_inputs(graph, options, conversion.is_chosen ? &uses : nullptr, limits, obstacles);
  std::string unread;
  std::string& notes = remarks != nullptr ? *remarks : unread;
  if (inputs.fixed_batch > 1) {
    BoundInputs rows = inputs;
    for (GraphInput& input : rows.variable) {
      input.shape[0] = 1;
      input.batch = BatchPlace{};
    }
    try {
      return conversion.run(rows, inputs.fixed_batch, obstacles, notes);
    } catch (const Error&) {  // any other obstacle is met again
      notes += fmt::format(
          "The graph does not keep the {} rows of its input apart, so one sample is all of them.\n",
          inputs.fixed_batch);
    }
  }
  const auto open = std::ranges::find_if(
      inputs.variable, [](const GraphInput& input) { return input.batch.has_value(); });
  if (remarks != nullptr && open != inputs.variable.end() && !conversion.keeps_rows_apart(inputs)) {
    notes += fmt::format(
        "The open axis of {0} is given the size 1, but the graph seems to work along it. If it is "
        "no batch, pass --shape {0}=SIZES.\n",
        quoted_name(open->name));
  }
  return conversion.run(inputs, 1, obstacles, notes);
}

}  // namespace kinglet::detail::onnx_graph
