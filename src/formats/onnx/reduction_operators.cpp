// Reductions: those of constants are worked out, and others become a pool over a whole plane.

#include <algorithm>
#include <cmath>

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// How a reduction splits the axes of its input.
struct Reduction {
  Axes order;  // those that stay, then those that go
  Integers shape;
  std::int64_t terms = 1;
};

Reduction reduction_of(const Call& call, const Integers& input) {
  Axes axes = axes_among(input.size(), call.list("axes", 1).value_or(Integers()), "axes");
  if (axes.empty()) {
    call.require("noop_with_empty_axes", 0, 0);
    const std::size_t first = call.node.type == "GlobalAveragePool" ? 2 : 0;
    for (std::size_t axis = first; axis < input.size(); ++axis) axes.push_back(axis);
  }
  std::ranges::sort(axes);
  Reduction reduction;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const bool goes = std::ranges::count(axes, axis) != 0;
    if (goes && call.get_if<Constant>(0) == nullptr) call.keep_batch(axis, "axes");
    if (goes) reduction.terms *= input[axis];
    if (!goes) reduction.order.push_back(axis);
    if (!goes || call.integer("keepdims", 1) != 0)
      reduction.shape.push_back(goes ? 1 : input[axis]);
  }
  reduction.order.insert(reduction.order.end(), axes.begin(), axes.end());
  return reduction;
}

SymbolicValue reduce_constant(const Call& call) {
  const Tensor& input = call.constant(0);
  const std::string& type = call.node.type;
  const Reduction reduction = reduction_of(call, input.shape);
  call.reserve(input.shape);
  const Numbers terms = strided(input.values, permuted(input.shape, reduction.order),
                                permuted(strides_of(input.shape), reduction.order));
  Numbers totals(static_cast<std::size_t>(count_of(reduction.shape)), type == "ReduceProd" ? 1 : 0);
  for (std::size_t i = 0; const double term : terms) {
    double& total = totals[i++ / static_cast<std::size_t>(reduction.terms)];
    total = type == "ReduceProd" ? total * term : total + (type == "ReduceL2" ? term * term : term);
  }
  for (double& total : totals) {
    if (type == "ReduceL2") total = std::sqrt(total);
    if (type == "ReduceMean") total /= static_cast<double>(reduction.terms);
    if (is_integer(input.type)) total = std::trunc(total);
  }
  return make_constant({input.type, reduction.shape, std::move(totals)});
}

// The step whose channels each hold the terms of one result.
std::size_t as_planes(Steps& steps, const PendingValue& pending, const Reduction& reduction) {
  const PendingValue moved = steps.transpose(pending, reduction.order);
  Shape shape = steps.with_channels(moved, count_of(reduction.shape));
  if (shape.rank == 1) shape.append(1);
  return steps.view(moved, shape);
}

SymbolicValue mean(const Call& call) {
  if (call.get_if<Constant>(0) != nullptr && call.node.type == "ReduceMean")
    return reduce_constant(call);
  if (const auto* moment = call.get_if<Moment>(0);
      moment && moment->kind == Moment::Kind::squared) {
    if (reduction_of(call, moment->shape).shape != Integers(moment->shape.size(), 1)) {
      fail("attributes axes and keepdims do not give the variance of a LayerNorm");
    }
    return Moment{Moment::Kind::variance, moment->source, moment->shape};
  }
  const PendingValue& pending = call.pending(0);
  const Reduction reduction = reduction_of(call, pending.shape);
  Steps& steps = call.steps();
  const std::size_t step = steps.add(as_planes(steps, pending, reduction), GlobalAvgPoolSpec{});
  if (count_of(reduction.shape) == 1) {
    const std::size_t source = steps.settle(pending);
    steps[step].mean_of = source;
  }
  return PendingValue{step, reduction.shape};
}

SymbolicValue maximum(const Call& call) {
  const PendingValue& pending = call.pending(0);
  const Reduction reduction = reduction_of(call, pending.shape);
  Steps& steps = call.steps();
  const std::size_t parent = as_planes(steps, pending, reduction);
  const Shape planes = steps[parent].output;
  const PerAxis window = planes.rank == 2 ? PerAxis(planes[1]) : PerAxis(planes[1], planes[2]);
  return PendingValue{steps.add(parent, MaxPoolSpec{{window, window}}), reduction.shape};
}

}  // namespace

std::vector<KnownOperator> reduction_operators() {
  const std::vector<std::string_view> reducing{"axes", "keepdims", "noop_with_empty_axes"};
  return {{"GlobalAveragePool", mean},
          {"ReduceMean", mean, 2, reducing},
          {"ReduceSum", reduce_constant, 2, reducing},
          {"ReduceProd", reduce_constant, 2, reducing},
          {"ReduceL2", reduce_constant, 2, reducing},
          {"ReduceMax", maximum, 2, reducing}};
}

}  // namespace kinglet::detail::onnx_graph
