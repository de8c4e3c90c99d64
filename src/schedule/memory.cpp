#include "src/schedule/memory.hpp"

#include <kinglet/detail/graph/arena.hpp>

#include "src/graph/too_large.hpp"

namespace kinglet::detail {
namespace {

// Whether the kernels read each element of that operand before they write the same element of that
// output, and no other.
bool may_overwrite(const Operation& operation, int output, int operand) {
  if (const auto* map = operation.as<op::Map>()) return !map->is_of_sample;
  if (output > 0 || operation.is<op::WinogradInput>()) return false;  // its blocks overlap
  if (operation.is<op::ScanGradient>()) return operand == 1;
  const bool has_gate =
      operation.epilogue != EpilogueId::Plain && operation.epilogue != EpilogueId::Rectify;
  if (has_gate && operand == operation.inputs.size() - 1) return true;
  if (operation.is<op::Sum, op::SquaredError, op::SoftmaxGradient, op::LayerNormGradient,
                   op::BatchNormGradient>()) {
    return operand < 2;
  }
  return operand == 0 &&
         operation.is<op::Copy, op::LeakyRectify, op::CappedRectify, op::ScaleByBits,
                      op::ScaleChannels, op::LayerNorm, op::BatchNorm>();
}

class Planner {
 public:
  Planner(const Graph& graph, const Machine& machine)
      : graph_(graph), machine_(machine), reads_left_(graph.read_counts()) {
    plan_.places = List<Features>::filled(graph.values.size(), {});
  }

  MemoryPlan run() && {
    for (const ValueId value : graph_.given()) place(value);
    // It outlasts the backward pass, so it must not split the place that a gradient will want.
    if (graph_.totals >= 0) place(graph_.totals);
    for (const Operation& operation : graph_.operations) add(operation);
    plan_.features = static_cast<int>(features_.size());
    plan_.masks = static_cast<int>(masks_.size());
    return std::move(plan_);
  }

 private:
  void add(const Operation& operation) {
    List<ValueId> dying;
    for (const ValueId value : operation.inputs) {
      if (--reads_left_[value] == 0) dying.push_back(value);
    }
    for (int index = 0; index < operation.outputs.size(); ++index) {
      const ValueId output = operation.outputs[index];
      if (output == graph_.totals) continue;
      const int heir = overwritten(operation, index, dying);
      if (heir < 0) {
        place(output);
      } else {
        plan_.places[output] = plan_.places[dying[heir]];
        dying.erase(heir);
      }
    }
    for (const ValueId value : operation.outputs) {
      if (reads_left_[value] == 0) dying.push_back(value);
    }
    for (const ValueId value : dying) {
      arena_of(value).give_back(plan_.places[value].first, plan_.places[value].size);
    }
  }

  // The index of a dying operand whose place the output can take, or -1. Its own value is best.
  [[nodiscard]] int overwritten(const Operation& operation, int output,
                                const List<ValueId>& dying) const {
    const Value& result = graph_.values[operation.outputs[output]];
    int best = -1;
    for (int index = 0; index < dying.size(); ++index) {
      const Value& value = graph_.values[dying[index]];
      bool fits = value.is_mask == result.is_mask && value.size == result.size &&
                  value.planes == result.planes && value.gap == result.gap;
      for (int operand = 0; fits && operand < operation.inputs.size(); ++operand) {
        fits =
            operation.inputs[operand] != dying[index] || may_overwrite(operation, output, operand);
      }
      if (fits && (best < 0 || dying[index] == result.gradient_of)) best = index;
    }
    return best;
  }

  // A gradient prefers the place of its value, whose cache lines are still warm.
  void place(ValueId id) {
    const Value& value = graph_.values[id];
    const Features own = plan_.at(value.gradient_of);
    const std::int64_t first = arena_of(id).take(value.extent(), own.size > 0 ? own.first : -1);
    fit_int(features_.size() * machine_.panel_width(), "values for one panel of samples");
    fit_int(masks_.size() * machine_.vectors * machine_.mask_bytes, "bytes of masks");
    plan_.places[id] = {static_cast<int>(first), static_cast<int>(value.extent())};
  }

  Arena& arena_of(ValueId value) { return graph_.values[value].is_mask ? masks_ : features_; }

  const Graph& graph_;
  const Machine& machine_;
  List<int> reads_left_;
  Arena features_;
  Arena masks_;
  MemoryPlan plan_;
};

}  // namespace

MemoryPlan plan_memory(const Graph& graph, const Machine& machine) {
  return Planner(graph, machine).run();
}

}  // namespace kinglet::detail
