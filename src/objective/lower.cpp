#include "src/objective/lower.hpp"

#include <algorithm>
#include <kinglet/detail/trace.hpp>
#include <utility>

#include "src/graph/too_large.hpp"
#include "src/graph/transforms.hpp"

namespace kinglet::detail {
namespace {

// The fields of a primitive that are offsets among a model's stored values, or -1.
std::vector<int*> offsets_in(Primitive& primitive) {
  const auto of = []<class Kind>(Kind& self) -> std::vector<int*> {
    if constexpr (std::is_same_v<Kind, op::LinearTranspose>) return {&self.linear.parameters};
    if constexpr (std::is_same_v<Kind, op::Parameters>) return {&self.first};
    if constexpr (std::is_same_v<Kind, op::ScaleChannels>) return {&self.fixed};
    if constexpr (std::is_same_v<Kind, op::LayerNorm>) return {&self.weights, &self.biases};
    if constexpr (std::is_same_v<Kind, op::BatchNorm>) return {&self.parameters, &self.running};
    if constexpr (requires { self.parameters; }) return {&self.parameters};
    return {};
  };
  return std::visit(of, primitive);
}

// What small batches cut into strips. Any shape of the right size gives the same results, and a
// model's lets its layers work on the strips. The operations of a derivative have no form for them.
Shape planes_of_input(const Trace& trace) {
  for (const Source& source : trace.sources) {
    const Plan& plan = *source.plan;
    if (!trace.has_derivative && plan.input_size == trace.input_size && plan.input_shape.rank > 1) {
      return plan.input_shape;
    }
  }
  return {};
}

class TraceLowering {
 public:
  TraceLowering(const Trace& written, const std::vector<bool>& trained)
      : written_(written),
        trained_(trained),
        trace_(simplified(written, trained)),
        values_(List<ValueId>::filled(trace_.nodes.size(), -1)) {}

  LoweredObjective run() && {
    lay_out_sources();
    graph_.input = graph_.values.push_back({written_.input_size});
    if (written_.target_size > 0) graph_.targets = graph_.values.push_back({written_.target_size});
    for (const double constant : written_.constants) graph_.constants.push_back(constant);
    const Fusion fusion = fuse_operators(trace_);
    for (const NodeGroup& group : fusion.groups) {
      if (const Application* application = trace_.application_of(group.front())) {
        values_[group.front()] = add(*application);
        continue;
      }
      const List<ValueId> outputs = add_map(group, fusion.sizes[std::size_t(group.front())]);
      for (int index = 0; const int node : group) values_[node] = outputs[index++];
    }
    graph_.output = value_of(trace_.result, written_.result_size);
    std::ranges::sort(layout_.norm_calls, {}, &SourceLayout::NormCall::instance);
    Plan plan{written_.input_size, written_.result_size, std::size_t(parameter_count_),
              std::move(graph_), planes_of_input(written_)};
    plan.fixed_count = static_cast<std::size_t>(stored_count_ - parameter_count_);
    return {std::move(plan), std::move(layout_)};
  }

 private:
  int take(std::size_t count) {
    return std::exchange(stored_count_,
                         fit_int(stored_count_ + static_cast<long long>(count), "stored values"));
  }

  void lay_out_sources() {
    layout_.places.resize(trained_.size());
    for (std::size_t source = 0; source < trained_.size(); ++source) {
      if (!trained_[source]) continue;
      layout_.places[source].parameters = take(written_.sources[source].plan->parameter_count);
    }
    parameter_count_ = stored_count_;
    for (std::size_t source = 0; source < trained_.size(); ++source) {
      const Plan& plan = *written_.sources[source].plan;
      if (!trained_[source]) layout_.places[source].parameters = take(plan.parameter_count);
      layout_.places[source].fixed = take(plan.fixed_count);
    }
  }

  // The action's primitive, with the offsets and the function of the objective's plan.
  Primitive relocated(const Action& action) {
    Primitive primitive = action.primitive;
    if (action.source < 0) return primitive;
    const auto source = static_cast<std::size_t>(action.source);
    const Plan& plan = *written_.sources[source].plan;
    const auto parameter_count = static_cast<int>(plan.parameter_count);
    const SourceLayout::Place place = layout_.places[source];
    for (int* const offset : offsets_in(primitive)) {
      if (*offset < 0) continue;
      *offset += *offset < parameter_count ? place.parameters : place.fixed - parameter_count;
    }
    if (auto* map = std::get_if<op::Map>(&primitive)) {
      map->function = graph_.functions.push_back(plan.graph.functions[map->function]);
    }
    if (auto* norm = std::get_if<op::BatchNorm>(&primitive); norm != nullptr && trained_[source]) {
      const StoredRun running{std::get<op::BatchNorm>(action.primitive).running,
                              2 * norm->planes.channels};
      norm->running = take(static_cast<std::size_t>(running.count));
      layout_.norm_calls.push_back(
          {action.instance, action.source, running, norm->running, norm->momentum});
    }
    return primitive;
  }

  ValueId add(const Application& application) {
    const Action& action = trace_.action_of(application);
    if (action.kind == Action::Kind::input) return graph_.input;
    if (action.kind == Action::Kind::targets) return graph_.targets;
    if (action.kind == Action::Kind::winners) {
      Operation& pool = graph_.operations[graph_.writers()[values_[application.operands.front()]]];
      pool.outputs.push_back(
          graph_.values.push_back(winners_of(pool.as<op::WindowMax>()->pooling)));
      return pool.outputs.back();
    }
    Operation operation{relocated(action), {}, {}, action.layer};
    for (std::size_t index = 0; const int operand : application.operands) {
      operation.inputs.push_back(value_of(operand, action.operand_sizes[index++]));
    }
    operation.outputs = {graph_.values.push_back(action.result)};
    return graph_.operations[graph_.operations.push_back(std::move(operation))].outputs[0];
  }

  List<ValueId> add_map(const NodeGroup& group, int size) {
    std::vector<int> given;
    const Expression function =
        trace_.nodes.extract(group, [&](int node) { return values_[node] >= 0; }, given);
    static const Expression sum = trace_loss([](Traced a, Traced b) { return a + b; });
    Operation operation{op::Sum{}};
    if (function != sum) operation.primitive = op::Map{graph_.functions.push_back(function)};
    for (const int node : given) operation.inputs.push_back(values_[node]);
    while (operation.outputs.size() < std::ssize(group)) {
      operation.outputs.push_back(graph_.values.push_back({size}));
    }
    return graph_.operations[graph_.operations.push_back(std::move(operation))].outputs;
  }

  // A constant has no size of its own, and is written out for each reader.
  ValueId value_of(int node, int size) {
    return values_[node] >= 0 ? values_[node] : add_map({node}, size)[0];
  }

  const Trace& written_;
  const std::vector<bool>& trained_;
  Trace trace_;
  List<ValueId> values_;  // of each node that is stored
  Graph graph_;
  SourceLayout layout_;
  int parameter_count_ = 0;
  int stored_count_ = 0;
};

}  // namespace

LoweredObjective lower(const Trace& trace, const std::vector<bool>& trained) {
  return TraceLowering(trace, trained).run();
}

}  // namespace kinglet::detail
