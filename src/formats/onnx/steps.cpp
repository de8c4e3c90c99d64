#include "src/formats/onnx/steps.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "src/base/fail.hpp"
#include "src/base/shape_text.hpp"
#include "src/formats/onnx/functions.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// Steps fold into fewer layers, and traces into fewer operations, but not by this factor. So a
// graph far beyond a limit is refused before it is built.
constexpr std::size_t most_folding = 8;

}  // namespace

Shape sample_shape(const Integers& shape) {
  Shape sample;
  for (std::size_t axis = !shape.empty() && shape[0] == 1 ? 1 : 0; axis < shape.size(); ++axis) {
    if (shape[axis] > largest_size) fail("{}", sample_too_large.text);
    sample.append(static_cast<int>(shape[axis]));
  }
  if (sample.rank > Shape::max_rank) {
    fail("a sample has at most {} dimensions, and this one has {}", Shape::max_rank, sample.rank);
  }
  return sample.rank == 0 ? Shape{1} : sample;
}

Steps::Steps(Shape input, bool is_double, std::size_t given, const FileLimits& limits)
    : steps_{{.layer = {ApplySpec{}}, .output = input}},
      is_double_(is_double),
      allowance_(16 * given + static_cast<std::size_t>(limits.workspace_bytes) / 32),
      most_operations_(static_cast<std::size_t>(limits.operations)),
      most_layers_(static_cast<std::size_t>(limits.layers)) {
  functions.input(0);
}

void Steps::reserve(std::int64_t count) {
  if (static_cast<std::size_t>(count) > allowance_) {
    fail(
        "it would compute {} more values, far more than the file holds; for a file that you "
        "trust, raise --workspace-bytes",
        count);
  }
  allowance_ -= static_cast<std::size_t>(count);
}

void Steps::reserve_operations(std::size_t count) {
  operations_ += count;
  if (operations_ / most_folding > most_operations_) {
    fail(
        "the activations have more than {} operations; for a file that you trust, raise "
        "--operations",
        most_operations_);
  }
}

std::size_t Steps::append(Step step, Shape input, const Inferred& result) {
  if (steps_.size() / most_folding > most_layers_) {
    fail("the network has more than {} layers; for a file that you trust, raise --layers",
         most_layers_);
  }
  if (const Inferred checked = add_to_network(input, result); checked.refused) {
    fail("on a sample of {}, {}", join(input, "x"), checked.reason->text);
  }
  step.output = result.output;
  has_recurrence_ |= step.is<LstmSpec, GruSpec>();
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

std::size_t Steps::add(std::size_t operand, const LayerSpec& spec, Numbers values) {
  const Shape input = steps_[operand].output;
  return append({{spec}, std::move(values), {}, {operand}}, input,
                std::visit([&](const auto& one) { return one.infer(input); }, spec));
}

std::size_t Steps::add_constant(Shape shape, Numbers values) {
  const ConstantSpec spec{shape};
  return append({{spec}, std::move(values)}, shape, spec.infer(shape));
}

std::size_t Steps::add_join(LayerDescription layer, std::vector<std::size_t> operands) {
  reserve(std::ssize(operands));
  List<detail::Tensor> results;
  for (const std::size_t operand : operands) results.push_back({-1, steps_[operand].output});
  const Inferred result = std::holds_alternative<ConcatSpec>(layer.spec)
                              ? ConcatSpec::join({}, results)
                              : BroadcastSpec::join({}, results);
  return append({std::move(layer), {}, {}, std::move(operands)}, results[0].shape, result);
}

std::optional<Expression> Steps::extract(int function, int argument) const {
  std::set<int> needed;
  for (std::vector<int> open{function}; !open.empty();) {
    const int index = open.back();
    open.pop_back();
    if (index == argument || !needed.insert(index).second) continue;
    const Node node = functions.node(index);
    if (node.op == Operator::input) return std::nullopt;
    if (needed.size() > most_operations_) {
      fail(
          "an activation has more than {} operations; for a file that you trust, raise "
          "--operations",
          most_operations_);
    }
    for (const int operand : operands_of(node)) open.push_back(operand);
  }
  ExpressionBuilder builder;
  std::map<int, int> copies{{-1, -1}, {argument, builder.input(0)}};
  for (const int index : needed) {
    const Node node = functions.node(index);
    copies[index] = node.op == Operator::constant
                        ? builder.constant(node.value)
                        : builder.apply(node.op, copies.at(node.operands[0]),
                                        copies.at(node.operands[1]), copies.at(node.operands[2]));
  }
  return builder.finish(1, std::array{copies.at(function)});
}

std::size_t Steps::settle(const PendingValue& pending) {
  if (pending.function == 0) return pending.step;
  const int function = as_number(functions, pending.function);
  const auto known = settled_.find({pending.step, function});
  if (known != settled_.end()) return known->second;
  const Expression activation = extract(function, 0).value_or(Expression{});
  reserve(4 * std::ssize(activation.nodes));
  const std::size_t step = add(pending.step, ApplySpec{});
  steps_[step].layer.activation = as_built_in(activation, is_double_);
  steps_[step].function = function;
  return settled_[{pending.step, function}] = step;
}

void Steps::continue_activation(std::size_t later, std::size_t earlier) {
  const std::optional rest = extract(steps_[later].function, steps_[earlier].function);
  if (!rest) return;
  steps_[later].operands = {earlier};
  steps_[later].layer.activation = as_built_in(*rest, is_double_);
}

std::size_t Steps::view(const PendingValue& pending, Shape shape) {
  const std::size_t step = settle(pending);
  if (steps_[step].output == shape) return step;
  if (shape.size() != pending.size()) {
    fail("its input of shape {} is not one sample of {}", shape_text(pending.shape),
         join(shape, "x"));
  }
  return shape.rank == 1 ? add(step, FlattenSpec{}) : add(step, ReshapeSpec{shape});
}

Shape Steps::with_channels(const PendingValue& pending, std::int64_t channels) {
  if (steps_[pending.step].output[0] == channels) return steps_[pending.step].output;
  if (const Shape own = sample_shape(pending.shape); own[0] == channels) return own;
  if (pending.size() == channels) return sample_shape({1, channels});
  return sample_shape({1, channels, pending.size() / channels});
}

PendingValue Steps::transpose(const PendingValue& pending, const Axes& order) {
  PendingValue result = pending;
  result.shape = permuted(pending.shape, order);
  if (result.batch) {
    result.batch->axis = std::size_t(std::ranges::find(order, result.batch->axis) - order.begin());
  }
  Axes moving = order;
  std::erase_if(moving, [&](std::size_t axis) { return pending.shape[axis] == 1; });
  if (std::ranges::is_sorted(moving)) return result;

  // The batch is no axis of a sample. It comes first, or after a recurrent layer behind time.
  auto batch = std::size_t(std::ranges::find(pending.shape, 1) - pending.shape.begin());
  if (batch > 0 && !has_recurrence_) batch = order.size();
  Integers sample{1};
  Shape axes;
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    if (axis != batch) sample.push_back(pending.shape[axis]);
    if (order[axis] != batch)
      axes.append(static_cast<int>(order[axis] - (order[axis] > batch ? 1 : 0)));
  }
  return result.after(add(view(pending, sample_shape(sample)), PermuteSpec{axes}));
}

PendingValue Steps::move_axis(const PendingValue& pending, std::size_t from, std::size_t to) {
  Axes order(pending.shape.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::erase(order, from);
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), from);
  return transpose(pending, order);
}

PendingValue Steps::normalize(const PendingValue& pending, const Affine& affine) {
  const auto add_layer = [&](const PendingValue& input, const Integers& covered) {
    const std::int64_t channels = count_of(covered);
    reserve(3 * channels);
    Numbers values;
    for (const Numbers* part : {&affine.mean, &affine.scale, &affine.shift}) {
      const Numbers spread = broadcast({.shape = affine.shape, .values = *part}, covered);
      values.insert(values.end(), spread.begin(), spread.end());
    }
    const std::size_t parent = view(input, with_channels(input, channels));
    return input.after(add(parent, NormalizeSpec{}, std::move(values)));
  };
  Axes varying;
  for (std::size_t axis = pending.shape.size() - affine.shape.size();
       const auto size : affine.shape) {
    if (size > 1) varying.push_back(axis);
    ++axis;
  }
  if (varying.size() != 1)
    return add_layer(pending, varying.empty() ? affine.shape : pending.shape);
  return along(pending, varying[0], [&](const PendingValue& moved, std::size_t) {
    return add_layer(moved, affine.shape);
  });
}

}  // namespace kinglet::detail::onnx_graph
