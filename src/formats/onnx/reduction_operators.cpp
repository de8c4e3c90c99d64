// Five reductions are worked out or become layers, and the others are written with those.

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

enum class Fold { sum, mean, max, min, product };

// How a reduction splits the axes of its input.
struct AxisSplit {
  AxisSplit(const Integers& input, const Axes& axes) : shape(input) {
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
      if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
    }
    order.insert(order.end(), axes.begin(), axes.end());
    for (const std::size_t axis : axes) terms *= std::exchange(shape[axis], 1);
  }

  Axes order;      // those that stay, then those that go
  Integers shape;  // with 1 for those that go
  std::int64_t terms = 1;
};

SymbolicValue fold_constant(const Call& call, const Tensor& x, const Axes& axes, Fold fold) {
  const AxisSplit split(x.shape, axes);
  call.reserve(x.shape);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double starts[] = {0, 0, -infinity, infinity, 1};
  Numbers totals(static_cast<std::size_t>(count_of(split.shape)), starts[static_cast<int>(fold)]);
  const Numbers terms =
      strided(x.values, permuted(x.shape, split.order), permuted(strides_of(x.shape), split.order));
  for (std::size_t i = 0; const double term : terms) {
    double& total = totals[i++ / static_cast<std::size_t>(split.terms)];
    total = fold == Fold::product ? total * term
            : fold == Fold::max   ? std::max(total, term)
            : fold == Fold::min   ? std::min(total, term)
                                  : total + term;
  }
  for (double& total : totals) total /= fold == Fold::mean ? static_cast<double>(split.terms) : 1;
  return make_constant({x.type, split.shape, std::move(totals)});
}

// The step whose channels each hold the terms of one result.
std::size_t as_planes(Steps& steps, const PendingValue& x, const AxisSplit& split, int most_axes) {
  const PendingValue moved = steps.transpose(x, split.order);
  Shape shape = steps.with_channels(moved, count_of(split.shape));
  if (shape.rank == 1 || shape.rank > most_axes) shape = {shape[0], static_cast<int>(split.terms)};
  return steps.view(moved, shape);
}

// Multiplies one half of an axis by the other, again and again.
SymbolicValue product_along(const Call& call, SymbolicValue x, std::size_t axis) {
  for (std::int64_t length = call.shape_of(x)[axis]; length > 1; length -= length / 2) {
    const std::int64_t half = length / 2;
    const SymbolicValue pairs =
        call("Mul", {sliced(call, x, axis, 0, half), sliced(call, x, axis, half, half)});
    x = joined(call, {pairs, sliced(call, x, axis, 2 * half, length % 2)}, axis);
  }
  return x;
}

// The axes stay, with a size of 1.
SymbolicValue folded(const Call& call, SymbolicValue value, const Axes& axes, Fold fold) {
  if (const auto* x = std::get_if<Constant>(&value)) return fold_constant(call, **x, axes, fold);
  const PendingValue x = std::get<PendingValue>(value);
  for (const std::size_t axis : axes) Call::keep_samples_apart(x, axis, axis);
  Steps& steps = call.steps();
  const AxisSplit split(x.shape, axes);
  if (fold == Fold::mean) {
    const std::size_t mean =
        steps.add(as_planes(steps, x, split, Shape::max_rank), GlobalAvgPoolSpec{});
    const std::size_t source = steps.settle(x);
    if (count_of(split.shape) == 1) steps[mean].mean_of = source;
    return x.after(mean, split.shape);
  }
  if (fold == Fold::max) {
    const std::size_t planes = as_planes(steps, x, split, 3);
    const Shape shape = steps[planes].output;
    const PerAxis window = shape.rank == 2 ? PerAxis(shape[1]) : PerAxis(shape[1], shape[2]);
    return x.after(steps.add(planes, MaxPoolSpec{{window, window}}), split.shape);
  }
  if (fold == Fold::product || split.terms == 1) {
    for (const std::size_t axis : axes) value = product_along(call, value, axis);
    return value;
  }
  const Shape shape = sample_shape(x.shape);
  ReduceSpec spec{fold == Fold::sum ? Reduction::sum : Reduction::min};
  for (const std::size_t axis : axes) {
    if (x.shape[axis] > 1) spec.axes.append(shape.rank - static_cast<int>(x.shape.size() - axis));
  }
  return x.after(steps.add(steps.view(x, shape), spec), split.shape);
}

SymbolicValue retyped(const SymbolicValue& value, ElementType type) {
  if (const auto* x = std::get_if<Constant>(&value)) {
    return make_constant({type, (*x)->shape, (*x)->values});
  }
  PendingValue x = std::get<PendingValue>(value);
  x.type = type;
  return x;
}

SymbolicValue reduced(const Call& call, std::string_view kind, const SymbolicValue& x,
                      const Axes& axes) {
  const auto sum_of = [&](const SymbolicValue& terms) {
    return folded(call, terms, axes, Fold::sum);
  };
  if (kind == "Mean") return folded(call, x, axes, Fold::mean);
  if (kind == "Max") return folded(call, x, axes, Fold::max);
  if (kind == "Min") return folded(call, x, axes, Fold::min);
  if (kind == "Prod") return folded(call, x, axes, Fold::product);
  if (kind == "Sum") return sum_of(x);
  if (kind == "L1") return sum_of(call("Abs", {x}));
  if (kind == "SumSquare") return sum_of(call("Mul", {x, x}));
  if (kind == "L2") return call("Sqrt", {sum_of(call("Mul", {x, x}))});
  if (kind == "LogSum") return call("Log", {sum_of(x)});
  // LogSumExp, about a largest value that is kept finite.
  constexpr double bound = std::numeric_limits<float>::max();
  const SymbolicValue largest =
      call("Clip", {folded(call, x, axes, Fold::max), make_number(-bound), make_number(bound)});
  return call("Add", {call("Log", {sum_of(call("Exp", {call("Sub", {x, largest})}))}), largest});
}

SymbolicValue reduce(const Call& call) {
  const std::string_view type = call.node.type;
  const bool is_pool = type.starts_with("Global");
  const std::string_view kind = !is_pool                      ? type.substr(6)
                                : type == "GlobalMaxPool"     ? "Max"
                                : type == "GlobalAveragePool" ? "Mean"
                                                              : "L2";
  call.require("p", 2, 2);
  const std::size_t rank = call.shape(0).size();
  Axes axes = axes_among(rank, call.list("axes", 1).value_or(Integers()), "axes");
  if (axes.empty() && call.integer("noop_with_empty_axes", 0) == 0) {
    for (std::size_t axis = is_pool ? 2 : 0; axis < rank; ++axis) axes.push_back(axis);
  }
  std::ranges::sort(axes);
  const ElementType own = type_of(call.value(0));
  // So that nothing is rounded on the way. A pool would multiply by a rounded reciprocal.
  const bool divides = kind == "Mean" && is_integer(own);
  SymbolicValue result =
      reduced(call, divides ? "Sum" : kind, retyped(call.value(0), ElementType::float64), axes);
  if (divides) {
    const auto terms = static_cast<double>(AxisSplit(call.shape(0), axes).terms);
    result = call("Div", {result, make_number(terms)});
  }
  const bool has_fraction = kind == "Mean" || kind == "L2" || kind.starts_with("Log");
  result = is_integer(own) && has_fraction ? call("CastLike", {result, call.value(0)})
                                           : retyped(result, own);
  if (call.integer("keepdims", 1) == 0) return without_axes(call, result, axes);
  const auto* pending = std::get_if<PendingValue>(&result);
  return pending != nullptr && kind == "Mean" ? follow_layer_norm(call, *pending) : result;
}

}  // namespace

std::vector<KnownOperator> reduction_operators() {
  std::vector<KnownOperator> known{
      {"GlobalAveragePool", reduce}, {"GlobalMaxPool", reduce}, {"GlobalLpPool", reduce, 1, {"p"}}};
  for (const char* type :
       {"ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum", "ReduceL1", "ReduceL2",
        "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp"}) {
    known.push_back({type, reduce, 2, {"axes", "keepdims", "noop_with_empty_axes"}});
  }
  return known;
}

}  // namespace kinglet::detail::onnx_graph
