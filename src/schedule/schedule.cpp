#include "src/schedule/schedule.hpp"

#include "src/graph/strips.hpp"
#include "src/graph/too_large.hpp"
#include "src/graph/transforms.hpp"
#include "src/graph/winograd.hpp"
#include "src/schedule/emitter.hpp"
#include "src/schedule/memory.hpp"
#include "src/schedule/spacing.hpp"
#include "src/schedule/stages.hpp"
#include "src/schedule/tile_size.hpp"

namespace kinglet::detail {
namespace {

void note_batch_statistics(const Graph& graph, Schedule& schedule) {
  for (const Operation& operation : graph.operations) {
    const auto* norm = operation.as<op::BatchNorm>();
    if (norm == nullptr || !norm->uses_batch) continue;
    schedule.statistics.push_back({norm->running, 2 * norm->planes.channels});
  }
}

void count_weights(const Graph& graph, const Plan& plan, Schedule& schedule) {
  schedule.weight_count = schedule.stored_count = static_cast<int>(plan.stored_count());
  for (const Operation& operation : graph.operations) {
    const auto* input = operation.as<op::WinogradInput>();
    if (input == nullptr || input->transposed) continue;
    schedule.packed_values = schedule.weight_count =
        input->winograd.weights + input->winograd.product().weight_count();
  }
}

}  // namespace

const HostCall* Schedule::first_host_call() const {
  for (const Launch& launch : launches) {
    if (const auto* call = std::get_if<HostCall>(&launch.call)) return call;
  }
  return nullptr;
}

Graph forward_graph(const Plan& plan, const std::optional<LossPlan>& loss, Passes passes,
                    const Machine& machine, FrozenRuns frozen) {
  Graph graph = plan.graph;
  if (passes.batch_statistics) use_batch_statistics(graph, frozen);
  graph.prune();
  pool_before_relu(graph);
  if (machine.strips.count() > 1) {
    // Targets are loaded in the output's strips, but an objective reads its own whole.
    const bool is_elementwise = loss && std::holds_alternative<ElementwiseLossPlan>(*loss);
    cut_into_strips(graph, machine.strips, graph.targets < 0 && (!passes.loss || is_elementwise));
  }
  return graph;
}

Graph graph_for(const Plan& plan, const std::optional<LossPlan>& loss, Passes passes,
                const Machine& machine, FrozenRuns frozen) {
  Graph graph = forward_graph(plan, loss, passes, machine, frozen);
  space_planes(graph, machine);
  std::vector<StoredRun> skipped(frozen.begin(), frozen.end());
  if (machine.winograd_samples > 0 && machine.affords_copies()) {
    use_winograd(graph, machine.winograd_samples, static_cast<int>(plan.stored_count()), skipped);
  }
  add_saved_values(graph);
  if (passes.loss || passes.go_backward()) {
    const ValueId gradient = add_loss(graph, loss, passes);
    add_gradients(graph, gradient,
                  {passes.input_gradient,
                   passes.parameter_gradient ? static_cast<int>(plan.parameter_count) : 0,
                   passes.skips_frozen ? FrozenRuns(skipped) : FrozenRuns{}});
    merge_weight_sums(graph);
    clear_spare_terms(graph);
    graph.output = -1;
    graph.prune();
  }
  fuse_epilogues(graph, [&](const Operation& writer) { return takes_epilogue(writer, machine); });
  return graph;
}

Schedule make_schedule(const Plan& plan, const std::optional<LossPlan>& loss, Passes passes,
                       const Machine& machine, FrozenRuns frozen) {
  const Graph graph = graph_for(plan, loss, passes, machine, frozen);
  const MemoryPlan memory = plan_memory(graph, machine);
  Schedule schedule;
  schedule.constants.assign(graph.constants.begin(), graph.constants.end());
  schedule.inputs = memory.at(graph.input);
  schedule.targets = memory.at(graph.targets);
  schedule.result = memory.at(passes.input_gradient ? graph.input_gradient : graph.output);
  schedule.sample_weight = memory.at(graph.sample_weight);
  schedule.totals = memory.at(graph.totals);
  schedule.lanes_each = machine.strips.count();
  schedule.input_strips = graph.input_strips;
  schedule.output_strips = graph.output_strips;
  schedule.result_strips = passes.input_gradient ? graph.input_strips : graph.output_strips;
  note_batch_statistics(graph, schedule);
  count_weights(graph, plan, schedule);

  choose_tile_size(graph, memory, machine, plan.parameter_count, schedule);

  Emitter emitter(machine, graph, memory, schedule);
  StageFinder stages(graph, memory);
  schedule.gives_gradient = passes.parameter_gradient;
  schedule.is_fused = machine.is_gpu && !schedule.needs_whole_batch() &&
                      suits_one_block(graph, plan.parameter_count);
  const int tile_panels = schedule.tile_panels;
  if (schedule.is_fused) schedule.tile_panels = 1;  // as its block sees it
  for (const Operation& operation : graph.operations) {
    const std::size_t first = schedule.launches.size();
    emitter.emit(operation);
    if (machine.is_gpu)
      stages.add(operation, std::span(schedule.launches).subspan(first), schedule.is_fused);
  }
  // Offsets in the panels' own memory must fit an int too.
  schedule.tile_panels =
      !schedule.is_fused
          ? tile_panels
          : std::min(tile_panels,
                     most_addressed / (schedule.stored_count + schedule.scratch_values + 1));
  if (graph.output_strips.count() > 1) schedule.loss_terms = graph.output_strips.whole.size();
  return schedule;
}

}  // namespace kinglet::detail
