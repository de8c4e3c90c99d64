#include "src/graph/reverse.hpp"

#include <algorithm>
#include <utility>

namespace kinglet::detail {
namespace {

StoredRun parameters_of(const Graph& graph, const Operation& operation) {
  if (const auto* linear = operation.as<op::Linear>()) {
    return {linear->parameters, linear->parameter_count()};
  }
  if (const auto* transpose = operation.as<op::LinearTranspose>()) {
    return {transpose->linear.parameters, transpose->linear.weight_count()};
  }
  if (const auto* output = operation.as<op::WinogradOutput>()) {
    return {output->winograd.conv.parameters, output->winograd.conv.parameter_count()};
  }
  if (const auto* values = operation.as<op::Parameters>()) {
    return {values->first, graph.values[operation.outputs[0]].size};
  }
  if (const auto* norm = operation.as<op::LayerNorm>()) {
    const int tensors = (norm->weights >= 0 ? 1 : 0) + (norm->biases >= 0 ? 1 : 0);
    return {norm->weights >= 0 ? norm->weights : norm->biases, tensors * norm->size};
  }
  if (const auto* norm = operation.as<op::BatchNorm>()) {
    return {norm->parameters, 2 * norm->planes.channels};
  }
  if (const auto* scan = operation.as<op::Scan>())
    return {scan->parameters, scan->parameter_count()};
  const auto* host = operation.as<op::Host>();
  return host != nullptr ? StoredRun{host->parameters, host->parameter_count} : StoredRun{};
}

}  // namespace

ReversePass::ReversePass(Graph& graph, const WantedGradients& wanted)
    : graph_(graph),
      wanted_(wanted),
      varies_(List<bool>::filled(graph.values.size(), false)),
      terms_(List<List<ValueId>>::filled(graph.values.size(), {})),
      done_(wanted.skipped.begin(), wanted.skipped.end()) {
  varies_[graph.input] = wanted.of_input;
  for (const Operation& operation : graph.operations) {
    if (operation.pass != Pass::forward) break;
    ++forward_count_;
    if (operation.is<op::Detach>()) continue;
    const bool varies =
        trains(operation) ||
        std::ranges::any_of(operation.inputs, [&](ValueId value) { return varies_[value]; });
    for (const ValueId output : operation.outputs) varies_[output] = varies;
  }
}

void ReversePass::run(ValueId output_gradient) && {
  if (varies_[graph_.output]) terms_[graph_.output].push_back(output_gradient);
  zero_shared_parameters();
  for (index_ = forward_count_ - 1; index_ >= 0; --index_) {
    dys_ = forward().outputs;
    for (ValueId& value : dys_) value = total_gradient(value, forward().layer);
    if (std::ranges::max(dys_) < 0) continue;
    const StoredRun run = parameters_of(graph_, forward());
    if (wants_parameters()) done_.push_back(run);
    const int first = graph_.operations.size();
    apply_reverse_rule(*this);
    if (!wants_parameters() || !lies_within(shared_, run)) continue;
    for (int index = first; index < graph_.operations.size(); ++index) {
      Operation& appended = graph_.operations[index];
      appended.accumulates = appended.pass == Pass::parameter_gradient;
    }
  }
  if (wanted_.of_input) graph_.input_gradient = total_gradient(graph_.input, 1);
  if (wanted_.of_input && graph_.input_gradient < 0) {  // the output is a constant
    const int size = graph_.values[graph_.input].size;
    const op::Move zeros = op::Move::copy({size}).cut(0, size, size);
    graph_.input_gradient = gradient_like(graph_.input);
    graph_.operations.push_back(
        {zeros, {graph_.input}, {graph_.input_gradient}, 1, Pass::input_gradient});
  }
  zero_the_rest();
}

ValueId ReversePass::save_another() {
  const ValueId value = graph_.values.push_back(graph_.values[forward().outputs[0]]);
  forward().outputs.push_back(value);
  return value;
}

ValueId ReversePass::append(const Primitive& primitive, List<ValueId> inputs, int size) {
  const ValueId output = graph_.values.push_back({size});
  graph_.operations.push_back(
      {primitive, std::move(inputs), {output}, forward().layer, Pass::input_gradient});
  return output;
}

void ReversePass::add_dx(int operand, Operation operation, int spare) {
  if (!wants_dx(operand) && operation.pass != Pass::parameter_gradient) return;
  operation.outputs = {gradient_like(x(operand))};
  if (wants_dx(operand)) terms_[x(operand)].push_back(operation.outputs[0]);
  if (spare > 0) operation.outputs.push_back(graph_.values.push_back({spare}));
  operation.layer = forward().layer;
  if (operation.pass == Pass::forward) operation.pass = Pass::input_gradient;
  graph_.operations.push_back(std::move(operation));
}

void ReversePass::add_dx(const Primitive& primitive, List<ValueId> inputs, int spare) {
  add_dx(0, {primitive, std::move(inputs)}, spare);
}

void ReversePass::pass_dy_to(int operand) {
  if (wants_dx(operand)) terms_[x(operand)].push_back(dy());
}

void ReversePass::add_dxs(const List<int>& operands, const Primitive& primitive,
                          List<ValueId> inputs) {
  Operation operation{primitive, std::move(inputs), {}, forward().layer, Pass::input_gradient};
  for (const int operand : operands) {
    operation.outputs.push_back(gradient_like(x(operand)));
    terms_[x(operand)].push_back(operation.outputs.back());
  }
  graph_.operations.push_back(std::move(operation));
}

void ReversePass::add_parameter_gradient(const Primitive& primitive, List<ValueId> inputs) {
  if (!wants_parameters()) return;
  graph_.operations.push_back(
      {primitive, std::move(inputs), {}, forward().layer, Pass::parameter_gradient});
}

bool ReversePass::trains(const Operation& operation) const {
  const StoredRun run = parameters_of(graph_, operation);
  if (operation.is<op::Parameters>() && run.first >= wanted_.parameter_count) return false;
  return wanted_.parameter_count > 0 && run.count > 0 && !is_frozen(wanted_.skipped, run);
}

ValueId ReversePass::gradient_like(ValueId value) {
  Value gradient = graph_.values[value];
  gradient.gradient_of = value;
  return graph_.values.push_back(gradient);
}

// -1 if it has none. The terms are added in the order of the operations that read the value.
ValueId ReversePass::total_gradient(ValueId value, int layer) {
  const List<ValueId>& terms = terms_[value];
  ValueId total = terms.empty() ? -1 : terms.back();
  for (int index = terms.size() - 2; index >= 0; --index) {
    const ValueId sum = gradient_like(value);
    graph_.operations.push_back(
        {op::Sum{}, {terms[index], total}, {sum}, layer, Pass::input_gradient});
    total = sum;
  }
  return total;
}

// A kernel overwrites its gradient in a batch's first tile, which only a sole writer may do.
void ReversePass::zero_shared_parameters() {
  std::vector<StoredRun> runs;
  for (int index = 0; index < forward_count_; ++index) {
    const Operation& operation = graph_.operations[index];
    if (trains(operation)) runs.push_back(parameters_of(graph_, operation));
  }
  std::ranges::sort(runs);
  for (auto first = runs.begin(), next = first; first != runs.end(); first = next) {
    StoredRun all = *first;
    for (++next; next != runs.end() && next->first < all.end(); ++next) {
      all.count = std::max(all.count, next->end() - all.first);
    }
    if (next - first == 1) continue;
    shared_.push_back(all);
    done_.push_back(all);
    graph_.operations.push_back(
        {op::ZeroGradient{all.first, all.count}, {}, {}, 0, Pass::parameter_gradient});
  }
}

void ReversePass::zero_the_rest() {
  if (wanted_.parameter_count == 0) return;
  done_.push_back({wanted_.parameter_count, 0});
  std::ranges::sort(done_);
  int end = 0;
  for (const StoredRun run : done_) {
    if (run.first > wanted_.parameter_count) break;  // those of Winograd's points
    if (run.first > end) {
      graph_.operations.push_back(
          {op::ZeroGradient{end, run.first - end}, {}, {}, 0, Pass::parameter_gradient});
    }
    end = std::max(end, run.end());
  }
}

void add_gradients(Graph& graph, ValueId output_gradient, const WantedGradients& wanted) {
  ReversePass(graph, wanted).run(output_gradient);
}

}  // namespace kinglet::detail
