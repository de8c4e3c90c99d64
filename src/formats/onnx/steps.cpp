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
      most_nesting_(static_cast<std::size_t>(limits.nesting)),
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
    fail("the activations have more than the limit (--operations) of {} operations",
         most_operations_);
  }
}

std::size_t Steps::add(std::size_t parent, const LayerSpec& spec, Numbers values) {
  if (steps_.size() / most_folding > most_layers_) {
    fail("the network has more than the limit (--layers) of {} layers", most_layers_);
  }
  const Shape input = steps_[parent].output;
  const Inferred result =
      std::visit([&](const auto& one) { return add_to_network(input, one.infer(input)); }, spec);
  if (result.refused) fail("on a sample of {}, {}", join(input, "x"), result.reason->text);
  steps_.push_back({{spec}, std::move(values), result.output, parent, steps_[parent].depth + 1});
  return steps_.size() - 1;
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
      fail("an activation has more than the limit (--operations) of {} operations",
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

std::size_t Steps::add_activation(std::size_t parent, const Expression& function) {
  reserve(static_cast<std::int64_t>(4 * function.nodes.size()));
  const std::size_t step = add(parent, ApplySpec{});
  steps_[step].layer.activation = as_built_in(function, is_double_);
  return step;
}

std::size_t Steps::settle(const PendingValue& pending) {
  if (pending.function == 0) return pending.step;
  if (gives_condition(functions.node(pending.function).op)) {
    fail("it takes the result of a comparison, which only Where, Cast and logic can");
  }
  const auto known = settled_.find({pending.step, pending.function});
  if (known != settled_.end()) return known->second;
  const std::size_t step = add_activation(pending.step, extract(pending.function, 0).value());
  steps_[step].function = pending.function;
  return settled_[{pending.step, pending.function}] = step;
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
  const Integers shape = permuted(pending.shape, order);
  const auto batch_axis = std::size_t(std::ranges::find(order, pending.batch_axis) - order.begin());
  Axes moving = order;
  std::erase_if(moving, [&](std::size_t axis) { return pending.shape[axis] == 1; });
  if (std::ranges::is_sorted(moving)) return {pending.step, shape, pending.function, batch_axis};

  // The batch is no axis of a sample.
  const std::size_t batch =
      pending.shape[pending.batch_axis] == 1 ? pending.batch_axis : order.size();
  Integers sample{1};
  Shape axes;
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    if (axis != batch) sample.push_back(pending.shape[axis]);
    if (order[axis] != batch)
      axes.append(static_cast<int>(order[axis] - (order[axis] > batch ? 1 : 0)));
  }
  return {add(view(pending, sample_shape(sample)), PermuteSpec{axes}), shape, 0, batch_axis};
}

PendingValue Steps::move_axis(const PendingValue& pending, std::size_t from, std::size_t to) {
  Axes order(pending.shape.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::erase(order, from);
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), from);
  PendingValue moved = transpose(pending, order);
  moved.batch_axis = 0;
  return moved;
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
    return PendingValue{add(parent, NormalizeSpec{}, std::move(values)), input.shape};
  };
  if (common_shape(affine.shape, pending.shape) != pending.shape) {
    fail("its constant of shape {} differs between samples, or would repeat its input of shape {}",
         shape_text(affine.shape), shape_text(pending.shape));
  }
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

std::optional<std::vector<std::size_t>> Steps::path(std::size_t start, std::size_t end) const {
  std::vector<std::size_t> found;
  for (; steps_[end].depth > steps_[start].depth; end = steps_[end].parent) found.push_back(end);
  if (end != start) return std::nullopt;
  std::ranges::reverse(found);
  return found;
}

PendingValue Steps::skip_connection(PendingValue first, PendingValue second) {
  const auto refuse = [] {
    fail("it adds two branches that both have layers; in a skip connection, one has none");
  };
  if (steps_[first.step].depth > steps_[second.step].depth) std::swap(first, second);
  const std::size_t start = settle(first);
  std::optional body = path(first.step, view(second, steps_[start].output));
  if (!body || body->empty()) refuse();
  reserve(static_cast<std::int64_t>(body->size()));

  // The skip starts after an activation, with which the body's first one then has to begin.
  if (body->front() == start) {
    body->erase(body->begin());
  } else if (first.function != 0) {
    const std::optional rest = extract(steps_[body->front()].function, first.function);
    if (!rest && functions.node(first.function).op == Operator::negate) {
      fail("it subtracts the input of a branch, but a skip connection can only be added");
    }
    if (!rest) refuse();
    body->front() = add_activation(start, *rest);
  }
  std::size_t nesting = 1;
  for (const std::size_t inner : *body) nesting = std::max(nesting, steps_[inner].nesting + 1);
  if (nesting > most_nesting_) {
    fail("skip connections nest more than {} deep; for a file that you trust, raise --nesting",
         most_nesting_);
  }
  const std::size_t step = add(start, ResidualSpec{});
  steps_[step].body = std::move(*body);
  steps_[step].nesting = nesting;
  return {step, first.shape};
}

StoredModel Steps::finish(const PendingValue& output) {
  const std::size_t last = view(output, sample_shape(output.shape));
  StoredModel model = assemble(*this, path(0, last).value());
  model.is_double = is_double_;
  if (!is_double_) {
    for (double& value : model.values) value = static_cast<float>(value);
  }
  return model;
}

}  // namespace kinglet::detail::onnx_graph
