// The derivative of each primitive. A rule reads the forward input before it writes that input's
// gradient, so that the gradient can take its place.

#include <kinglet/activations.hpp>
#include <vector>

#include "src/base/fail.hpp"
#include "src/expression/builder.hpp"
#include "src/expression/differentiate.hpp"
#include "src/expression/known_activations.hpp"
#include "src/graph/reverse.hpp"
#include "src/graph/scan_frames.hpp"
#include "src/graph/too_large.hpp"

namespace kinglet::detail {
namespace {

void gate(ReversePass& pass, int operand, EpilogueId kind, ValueId factor) {
  pass.add_dx(operand, {.primitive = op::Copy{}, .inputs = {pass.dy(), factor}, .epilogue = kind});
}

void rule(ReversePass& pass, op::Linear linear) {
  pass.add_parameter_gradient(op::WeightSum{linear}, {pass.x(), pass.dy()});
  pass.add_dx(op::LinearTranspose{linear}, {pass.dy()});
}

void rule(ReversePass& pass, op::LinearTranspose transpose) {
  pass.add_parameter_gradient(op::WeightSum{transpose.linear}, {pass.dy(), pass.x()});
  pass.add_dx(transpose.linear, {pass.dy()});
}

void rule(ReversePass& pass, op::WinogradInput input) {
  pass.add_dx(op::WinogradInput{input.winograd, true}, {pass.dy()});
}

void rule(ReversePass& pass, op::WinogradOutput output) {
  pass.add_parameter_gradient(op::WinogradSum{output.winograd}, {pass.dy()});
  pass.add_dx(op::WinogradOutput{output.winograd, true}, {pass.dy()});
}

// The forward pass stores each derivative that cannot be had from its operands or its result.
void rule(ReversePass& pass, op::Map map) {
  const Expression& function = pass.graph().functions[map.function];
  if (function.outputs.size() > 1 || function.input_count > 2) return reverse_whole_map(pass, map);
  if (computes<Tanh>(function)) return gate(pass, 0, EpilogueId::TanhGate, pass.saved());
  if (computes<Sigmoid>(function)) return gate(pass, 0, EpilogueId::SigmoidGate, pass.saved());

  const Expression all = with_derivatives(function, function.input_count);
  std::vector outputs{all.outputs[0]};
  for (int operand = 0; operand < all.input_count; ++operand) {
    if (!pass.wants_dx(operand)) continue;
    const int derivative = all.outputs[static_cast<std::size_t>(operand) + 1];
    const Node& node = all.nodes[static_cast<std::size_t>(derivative)];
    const bool is_operand = node.op == Operator::input;
    if (!is_operand) outputs.push_back(derivative);
    gate(pass, operand, EpilogueId::StoredGate,
         is_operand ? pass.x(node.operands[0]) : pass.save_another());
  }
  pass.forward().primitive = op::Map{
      pass.graph().functions.push_back(ExpressionBuilder(all).finish(all.input_count, outputs))};
}

// A Copy of the forward pass is a ReLU.
void rule(ReversePass& pass, op::Copy /*relu*/) {
  gate(pass, 0, EpilogueId::RectifyGate, pass.saved());
}

void rule(ReversePass& pass, op::CappedRectify /*relu6*/) {
  gate(pass, 0, EpilogueId::RectifyGate, pass.saved());
}

// No gate, since each epilogue is another copy of every kernel.
void rule(ReversePass& pass, op::LeakyRectify leaky) {
  pass.add_dx(op::ScaleByBits{leaky.slope, 1}, {pass.dy(), pass.saved()});
}

void rule(ReversePass& pass, op::Sum /*sum*/) {
  pass.pass_dy_to(0);
  pass.pass_dy_to(1);
}

void rule(ReversePass& pass, op::Move move) {
  move.transposed = !move.transposed;
  pass.add_dx(move, {pass.dy()});
}

void rule(ReversePass& pass, op::Halo halo) {
  halo.transposed = !halo.transposed;
  pass.add_dx(halo, {pass.dy()});
}

void rule(ReversePass& pass, op::JoinStrips join) {
  pass.add_dx(op::JoinStrips{join.strips, true}, {pass.dy()});
}

void rule(ReversePass& pass, op::Concat /*concat*/) {
  const op::Move whole = op::Move::copy({pass.graph().values[pass.dy()].size});
  for (int operand = 0, first = 0; operand < pass.forward().inputs.size(); ++operand) {
    const int size = pass.graph().values[pass.x(operand)].size;
    pass.add_dx(operand, {whole.cut(0, first, size), {pass.dy()}});
    first += size;
  }
}

void rule(ReversePass& pass, op::Parameters parameters) {
  pass.add_parameter_gradient(op::BatchSum{parameters.first}, {pass.dy()});
}

void rule(ReversePass& pass, op::WindowMax pool) {
  pass.add_dx(op::WindowMaxGradient{pool.pooling}, {pass.dy(), pass.saved()});
}

void rule(ReversePass& pass, op::WindowMaxGradient pool) {
  pool.transposed = !pool.transposed;
  pass.add_dx(pool, {pass.dy(), pass.x(1)});
}

void rule(ReversePass& pass, op::WindowSum pool) {
  pool.transposed = !pool.transposed;
  pass.add_dx(pool, {pass.dy()});
}

void rule(ReversePass& pass, op::ScaleByBits scale) { pass.add_dx(scale, {pass.dy(), pass.x(1)}); }

void rule(ReversePass& pass, op::ScaleChannels scale) {
  scale.only_scales = true;
  pass.add_dx(scale, {pass.dy()});
}

void rule(ReversePass& pass, op::Softmax softmax) {
  const ValueId probabilities = softmax.takes_log ? pass.save_another() : pass.saved();
  pass.add_dx(op::SoftmaxGradient{softmax}, {pass.dy(), probabilities});
}

void rule(ReversePass& pass, op::LayerNorm norm) {
  const List<ValueId> inputs{pass.dy(), pass.x(), pass.saved()};
  pass.add_parameter_gradient(op::LayerNormSum{norm}, inputs);
  pass.add_dx(op::LayerNormGradient{norm}, inputs, 2 * norm.rows);
}

void rule(ReversePass& pass, op::BatchNorm norm) {
  const int size = 2 * norm.planes.channels;
  List<ValueId> inputs{pass.dy(), pass.x(), pass.saved()};
  const ValueId shares = pass.append(op::BatchNormShares{norm}, inputs, size);
  pass.add_parameter_gradient(op::BatchSum{norm.parameters}, {shares});
  if (norm.uses_batch) inputs.push_back(shares);
  pass.add_dx(op::BatchNormGradient{norm}, inputs, norm.uses_batch ? size : 0);
}

// The forward pass now keeps a frame for each step.
void rule(ReversePass& pass, op::Scan scan) {
  Graph& graph = pass.graph();
  const ValueId gates = pass.forward().outputs[1];
  const ValueId states = pass.forward().outputs[2];
  graph.values[gates].size = fit_int(1LL * scan.steps * gate_frame(scan), "values for its gates");
  graph.values[states].size = fit_int((scan.steps + 1LL) * state_frame(scan), "values for states");
  const ValueId of_sums =
      pass.append(op::ScanGradient{scan}, {pass.dy(), gates, states}, graph.values[gates].size);
  const ValueId of_start = graph.values.push_back({scan.state_size()});
  graph.operations.back().outputs.push_back(of_start);
  pass.add_parameter_gradient(op::ScanWeightSum{scan}, {of_sums, states});
  if (scan.has_initial_state) {
    pass.add_parameter_gradient(op::BatchSum{scan.initial_state()}, {of_start});
  }
  pass.add_dx(op::ScanInputGradient{scan}, {of_sums});
}

// One call finds both gradients. Naming y keeps the forward call, which may be what refuses x.
void rule(ReversePass& pass, op::Host host) {
  const bool trains = pass.wants_parameters();
  pass.add_dx(0, {.primitive = op::HostGradient{host, trains},
                  .inputs = {pass.dy(), pass.x(), pass.forward().outputs[0]},
                  .pass = trains ? Pass::parameter_gradient : Pass::input_gradient});
}

}  // namespace

void apply_reverse_rule(ReversePass& pass) {
  std::visit(
      [&](const auto& primitive) {
        if constexpr (requires { rule(pass, primitive); }) {
          rule(pass, primitive);
        } else {
          fail("layer {} has an operation that cannot be differentiated", pass.forward().layer);
        }
      },
      pass.forward().primitive);
}

}  // namespace kinglet::detail
