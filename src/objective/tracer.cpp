#include "src/objective/tracer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/fingerprint.hpp"
#include "src/graph/too_large.hpp"

namespace kinglet::detail {
namespace {

thread_local Tracer* innermost = nullptr;

std::string label_of(const Graph& graph, int index) {
  Fingerprint function;
  if (const auto* map = graph.operations[index].as<op::Map>()) {
    for (const Node& node : graph.functions[map->function].nodes) function.add(node.op, node.value);
  }
  return fmt::format("operation {} {}", index, function.value);
}

op::Move repetition(AroundAxis axis) {
  return op::Move::copy({axis.outer, 1, axis.inner}).repeated(1, axis.length);
}

}  // namespace

Tracer::Tracer(Trace& trace, bool is_double)
    : trace_(trace),
      is_double_(is_double),
      recording_(trace.nodes),
      outer_(std::exchange(innermost, this)) {}

Tracer::~Tracer() { innermost = outer_; }

bool Tracer::is_active() { return innermost != nullptr; }

Tracer& Tracer::current() {
  if (!is_active()) {
    fail(
        "a traced value was made or used outside the function of an Objective; that is traced "
        "once, in the constructor, and cannot keep values beyond it or hand them to another "
        "thread");
  }
  return *innermost;
}

std::vector<Traced> Tracer::arguments(std::span<const int> sizes) {
  trace_.input_size = sizes.empty() ? 1 : sizes.front();
  if (sizes.empty()) return {};
  trace_.target_size =
      fit_int(std::accumulate(sizes.begin() + 1, sizes.end(), 0LL), "values in its arguments");
  std::vector all{
      apply({.label = "input", .result = {sizes.front()}, .kind = Action::Kind::input})};
  const Traced targets =
      apply({.label = "targets", .result = {trace_.target_size}, .kind = Action::Kind::targets});
  for (int first = 0; const int size : sizes.subspan(1)) {
    all.push_back(slice({targets, trace_.target_size}, std::exchange(first, first + size), size));
  }
  return all;
}

Traced Tracer::call(const Source& source, bool is_double, AnyVector input) {
  if (is_double != is_double_) {
    fail(
        "Objective: it works in {0}, but calls a Model or a Variable of {1}; use a "
        "BasicObjective<{1}, ...>, or make them all {0}",
        is_double_ ? "double" : "float", is_double ? "double" : "float");
  }
  std::vector<Source>& sources = trace_.sources;
  const auto number =
      static_cast<int>(std::ranges::find(sources, source.plan, &Source::plan) - sources.begin());
  if (number == std::ssize(sources)) sources.push_back(source);

  const Graph& graph = source.plan->graph;
  auto values = List<AnyVector>::filled(graph.values.size(), {});
  if (graph.input >= 0) values[graph.input] = input;
  for (int index = 0; index < graph.operations.size(); ++index) {
    const Operation& operation = graph.operations[index];
    const Value result = graph.values[operation.outputs[0]];
    Action action{label_of(graph, index), number, 0, operation.primitive, result, {},
                  operation.layer};
    if (operation.is<op::RandomMask, op::BatchNorm>()) action.instance = trace_.new_instance();
    if (auto* mask = std::get_if<op::RandomMask>(&action.primitive)) mask->stream = action.instance;
    std::vector<AnyVector> operands;
    for (const ValueId value : operation.inputs) operands.push_back(values[value]);
    values[operation.outputs[0]] = {apply(std::move(action), operands), result.size};
  }
  return values[graph.output].elements;
}

Traced Tracer::apply(Action action, std::span<const AnyVector> operands) {
  std::vector<int> nodes;
  for (const AnyVector& operand : operands) {
    nodes.push_back(node_of(operand.elements));
    action.operand_sizes.push_back(operand.size);
  }
  return value_of(trace_.apply(trace_.add_action(std::move(action)), std::move(nodes)));
}

Traced Tracer::move(const op::Move& how, Traced x) {
  const auto from = static_cast<int>((how.transposed ? how.output : how.input).size());
  const auto to = static_cast<int>((how.transposed ? how.input : how.output).size());
  std::string label = fmt::format("move {} to {} {}", fmt::join(how.input, "x"),
                                  fmt::join(how.output, "x"), how.transposed);
  bool changes_nothing = true;
  for (int axis = 0; axis < how.input.rank; ++axis) {
    label += fmt::format(" {} {} {}", how.axes[axis].source, how.axes[axis].offset,
                         how.axes[axis].repeat);
    changes_nothing = changes_nothing && how.keeps(axis);
  }
  if (changes_nothing) return x;
  return apply({.label = label, .primitive = how, .result = {to}}, {x, from});
}

Traced Tracer::slice(AnyVector vector, int first, int size) {
  return move(op::Move::copy({vector.size}).cut(0, first, size), vector.elements);
}

Traced Tracer::concat(std::span<const AnyVector> parts) {
  if (parts.size() == 1) return parts.front().elements;
  Action action{.label = "concat", .primitive = op::Concat{}};
  for (const AnyVector& part : parts) {
    action.label += fmt::format(" {}", part.size);
    action.result.size += part.size;
  }
  return apply(std::move(action), parts);
}

Traced Tracer::repeat(Traced x, AroundAxis axis) { return move(repetition(axis), x); }

Traced Tracer::sum(Traced x, AroundAxis axis) {
  op::Move how = repetition(axis);
  how.transposed = true;
  return move(how, x);
}

Traced Tracer::max(Traced x, AroundAxis axis) {
  const auto [outer, length, inner] = axis;
  const Pooling pooling{{outer, {length, inner}}, {outer, {1, inner}}, {{length, 1}, {}, {}}};
  return apply({.label = fmt::format("max {} {} {}", outer, length, inner),
                .primitive = op::WindowMax{pooling},
                .result = {outer * inner}},
               {x, outer * length * inner});
}

Traced Tracer::detach(AnyVector vector) {
  return apply({.label = fmt::format("detach {}", vector.size),
                .primitive = op::Detach{},
                .result = {vector.size}},
               vector);
}

Traced Tracer::constants(std::string label, std::span<const double> values) {
  const std::size_t known = trace_.actions.size();
  const Traced result =
      apply({.label = std::move(label),
             .primitive = op::Constants{fit_int(std::ssize(trace_.constants), "constants")},
             .result = {static_cast<int>(values.size())}});
  if (trace_.actions.size() > known) {
    trace_.constants.insert(trace_.constants.end(), values.begin(), values.end());
  }
  return result;
}

Traced Tracer::stored_values(int source, int first, int count) {
  return apply({.label = fmt::format("stored {} {}", first, count),
                .source = source,
                .primitive = op::Parameters{first},
                .result = {count}});
}

}  // namespace kinglet::detail
