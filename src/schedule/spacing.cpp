#include "src/schedule/spacing.hpp"

#include <numeric>
#include <utility>

namespace kinglet::detail {
namespace {

constexpr int gap = 5;  // odd, and wider than most kernels

// Whether a group's channels would overfill their sets of an L1 cache.
bool is_crowded(Image image, int groups, const Machine& machine) {
  const int way_features = machine.features_in_cache_way();
  const int places = way_features / std::gcd(way_features, image.plane.area());
  return image.plane.area() >= 6 * gap && places < way_features / 2 &&
         image.channels / groups > places * Machine::l1_ways / 2;
}

// These run over the gaps too, so all their operands have to be spaced alike.
bool is_elementwise(const Operation& operation) { return operation.is<op::Map, op::Sum>(); }

// The planes that an operation takes its input and its output for; 0 if they must be close.
std::pair<int, int> planes_in(const Operation& operation) {
  if (const auto* linear = operation.as<op::Linear>()) {
    return {linear->input.channels, linear->output.channels};
  }
  if (const auto* transpose = operation.as<op::LinearTranspose>()) {
    return {transpose->linear.output.channels, transpose->linear.input.channels};
  }
  if (const auto* scan = operation.as<op::Scan>()) {
    return {scan->inputs, scan->gives_last_step ? 0 : scan->hidden};
  }
  int planes = 0;
  if (const auto* pool = operation.as<op::WindowMax>()) planes = pool->pooling.input.channels;
  if (const auto* pool = operation.as<op::WindowSum>()) planes = pool->pooling.input.channels;
  if (const auto* norm = operation.as<op::BatchNorm>()) planes = norm->planes.channels;
  if (const auto* halo = operation.as<op::Halo>()) planes = halo->strips.whole.channels;
  if (const auto* join = operation.as<op::JoinStrips>()) planes = join->strips.whole.channels;
  if (const auto* move = operation.as<op::Move>()) planes = move->keeps(0) ? move->input[0] : 0;
  return {planes, planes};
}

// Values that element-wise operations link, by one of them.
List<ValueId> families_of(const Graph& graph) {
  List<ValueId> heads;
  while (heads.size() < graph.values.size()) heads.push_back(heads.size());
  const auto head_of = [&](ValueId value) {
    while (heads[value] != value) value = heads[value] = heads[heads[value]];
    return value;
  };
  for (const Operation& operation : graph.operations) {
    if (!is_elementwise(operation)) continue;
    for (const ValueId value : operation.inputs) heads[head_of(value)] = operation.outputs[0];
    for (const ValueId value : operation.outputs) heads[value] = operation.outputs[0];
  }
  for (ValueId value = 0; value < heads.size(); ++value) heads[value] = head_of(value);
  return heads;
}

void choose_gaps(Graph& graph, const Machine& machine) {
  const List<ValueId> heads = families_of(graph);
  const auto consider = [&](ValueId value, Image image, int groups) {
    Value& head = graph.values[heads[value]];
    if (head.gap > 0 || !is_crowded(image, groups, machine)) return;
    head.planes = image.channels;
    head.gap = gap;
  };
  for (const Operation& operation : graph.operations) {
    if (const auto* linear = operation.as<op::Linear>()) {
      consider(operation.inputs[0], linear->input, linear->groups);
      consider(operation.outputs[0], linear->output, linear->groups);
    } else if (const auto* transpose = operation.as<op::LinearTranspose>()) {
      consider(operation.inputs[0], transpose->linear.output, transpose->linear.groups);
      consider(operation.outputs[0], transpose->linear.input, transpose->linear.groups);
    }
  }
  for (ValueId value = 0; value < heads.size(); ++value) {
    graph.values[value] = graph.values[heads[value]];
  }
}

class Copier {
 public:
  explicit Copier(Graph& graph) : graph_(graph) {}

  // A value that holds the same as `spaced`, in a layout that fits that many planes.
  ValueId to_read(ValueId spaced, int planes, int layer) {
    const ValueId close = stand_in(spaced, planes);
    if (close != spaced) copy(spaced, close, spaced, layer);
    return close;
  }

  // `write(value)` adds whatever writes the value that is to become `spaced`.
  template <class Write>
  void write(ValueId spaced, int planes, int layer, const Write& write) {
    const ValueId close = stand_in(spaced, planes);
    write(close);
    if (close != spaced) copy(close, spaced, spaced, layer);
  }

 private:
  ValueId stand_in(ValueId spaced, int planes) {
    const Value value = graph_.values[spaced];
    return value.gap == 0 || value.planes == planes ? spaced
                                                    : graph_.values.push_back({value.size});
  }

  void copy(ValueId from, ValueId to, ValueId spaced, int layer) {
    const Value value = graph_.values[spaced];
    const op::Move move = op::Move::copy({value.planes, value.size / value.planes});
    graph_.operations.push_back({move, {from}, {to}, layer});
  }

  Graph& graph_;
};

}  // namespace

void space_planes(Graph& graph, const Machine& machine) {
  if (!machine.affords_copies()) return;
  choose_gaps(graph, machine);
  Copier copier(graph);
  List<Operation> operations = std::exchange(graph.operations, {});
  int layer = operations.empty() ? 0 : operations[0].layer;
  for (ValueId* const given : {&graph.input, &graph.targets}) {
    if (*given >= 0) copier.write(*given, 0, layer, [&](ValueId value) { *given = value; });
  }
  for (Operation& operation : operations) {
    layer = operation.layer;
    if (is_elementwise(operation)) {
      graph.operations.push_back(std::move(operation));
      continue;
    }
    const std::pair<int, int> planes = planes_in(operation);
    for (ValueId& value : operation.inputs) value = copier.to_read(value, planes.first, layer);
    copier.write(operation.outputs[0], planes.second, layer, [&](ValueId value) {
      operation.outputs[0] = value;
      graph.operations.push_back(operation);
    });
  }
  graph.output = copier.to_read(graph.output, 0, layer);
}

}  // namespace kinglet::detail
