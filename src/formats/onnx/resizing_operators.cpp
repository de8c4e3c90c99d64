// Operators that lengthen axes: by padding, repeating or interpolating.

#include <algorithm>
#include <array>
#include <cmath>

#include "src/formats/onnx/axis_steps.hpp"
#include "src/formats/onnx/moves.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// The axes that a list of settings speaks of: those given, or else all.
Axes listed_axes(const Call& call, const std::optional<Integers>& given) {
  Integers all;
  while (all.size() < call.shape(0).size()) all.push_back(std::ssize(all));
  return axes_among(all.size(), given.value_or(all), "axes");
}

SymbolicValue expand(const Call& call) {
  const std::optional shape = call.list("shape", 1);
  if (!shape) fail("input 2 is missing");
  count_of(*shape);
  return expanded(call, call.value(0), *shape);
}

SymbolicValue tile(const Call& call) {
  const Integers shape = call.shape(0);
  const Integers repeats = call.list("repeats", 1).value_or(Integers());
  if (repeats.size() != shape.size()) fail("input 2 must have one count for each axis");
  SymbolicValue x = call.value(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (repeats[axis] == 1) continue;
    Integers sizes = call.shape_of(x);
    sizes[axis] = count_of(std::array{sizes[axis], repeats[axis]});
    x = reshaped(call, sliced(call, with_axes(call, x, {axis}), axis, 0, repeats[axis], 0), sizes);
  }
  return x;
}

// However far beyond the ends the place is.
std::int64_t padding_source(std::int64_t place, std::int64_t length, Fill fill) {
  if (fill == Fill::edge || length == 1) return std::clamp<std::int64_t>(place, 0, length - 1);
  const std::int64_t period = fill == Fill::circular ? length : 2 * (length - 1);
  const std::int64_t phase = (place % period + period) % period;
  return phase < length ? phase : period - phase;
}

bool has_padding_layer(std::int64_t width, std::int64_t length, Fill fill) {
  return (fill != Fill::reflect || width < length) && (fill != Fill::circular || width <= length);
}

// `value` is what a constant padding holds, unless that is 0.
SymbolicValue padded(const Call& call, const SymbolicValue& x, std::size_t axis,
                     std::int64_t before, std::int64_t after, Fill fill,
                     const std::optional<SymbolicValue>& value) {
  Integers shape = call.shape_of(x);
  const std::int64_t length = shape[axis];
  if (std::holds_alternative<PendingValue>(x) && !value &&
      has_padding_layer(std::max(before, after), length, fill)) {
    PendingValue source = std::get<PendingValue>(x);
    if (source.batch && source.batch->axis == axis) call.lose_batch(source.batch);
    return pad_along(call.steps(), source, axis, before, after, fill);
  }
  if (fill == Fill::zeros) {
    const auto filler = [&](std::int64_t width) {
      shape[axis] = width;
      return expanded(call, value.value_or(make_number(0, type_of(x))), shape);
    };
    return joined(call, {filler(before), x, filler(after)}, axis);
  }
  if (length == 0) fail("it pads an empty axis with its values");
  call.reserve({before + length + after});
  Integers indices;
  for (std::int64_t place = -before; place < length + after; ++place) {
    indices.push_back(padding_source(place, length, fill));
  }
  return selected(call, x, axis, indices);
}

SymbolicValue pad(const Call& call) {
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Fill fill = mode == "reflect" ? Fill::reflect
                    : mode == "edge"  ? Fill::edge
                    : mode == "wrap"  ? Fill::circular
                                      : Fill::zeros;
  const Integers shape = call.shape(0);
  const std::size_t rank = shape.size();
  const Axes axes = listed_axes(call, call.list("axes", 3));
  const Integers given = call.list("pads", 1).value_or(Integers());
  if (given.size() != 2 * axes.size()) {
    fail("attribute pads must have {} values, not {}", 2 * axes.size(), given.size());
  }
  Integers pads(2 * rank, 0);
  SymbolicValue x = call.value(0);
  bool is_of_planes = (rank == 3 || rank == 4) && call.get_if<PendingValue>(0) != nullptr;
  for (std::size_t i = 0; const std::size_t axis : axes) {
    const auto within = [](std::int64_t n) { return std::clamp(n, -largest_size, largest_size); };
    const std::int64_t before = within(given[i]);
    const std::int64_t after = within(given[axes.size() + i++]);
    const std::int64_t first = std::max<std::int64_t>(-before, 0);
    const std::int64_t kept = shape[axis] - first - std::max<std::int64_t>(-after, 0);
    if (kept < 0) fail("attribute pads cuts more than there is from axis {}", axis);
    x = sliced(call, x, axis, first, kept);
    pads[axis] = std::max<std::int64_t>(before, 0);
    pads[rank + axis] = std::max<std::int64_t>(after, 0);
    const std::int64_t width = std::max(pads[axis], pads[rank + axis]);
    is_of_planes &= (axis >= 2 || width == 0) && has_padding_layer(width, kept, fill);
  }
  if (pads == Integers(2 * rank, 0)) return x;

  std::optional<SymbolicValue> value =
      call.has_input(2) ? reshaped(call, call.value(2), {}) : make_number(call.real("value", 0));
  const auto* number = std::get_if<Constant>(&*value);
  if (fill != Fill::zeros || (number != nullptr && (*number)->values[0] == 0)) value.reset();
  if (const auto* image = std::get_if<PendingValue>(&x);
      is_of_planes && !value && image != nullptr && image->shape[0] == 1 &&
      image->batch.value_or(BatchPlace{}).axis == 0) {
    return pad_planes(call, *image, pads, fill);
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (pads[axis] + pads[rank + axis] == 0) continue;
    x = padded(call, x, axis, pads[axis], pads[rank + axis], fill, value);
  }
  return x;
}

// How a Resize finds its outputs. It computes in float as ONNX Runtime does, which settles ties.
struct Resampling {
  explicit Resampling(const Call& call)
      : is_linear(call.choice("mode", {"nearest", "linear"}) == "linear"),
        is_old(call.node.type == "Upsample" || call.opset < 11),
        mapping(call.choice("coordinate_transformation_mode",
                            {is_old ? "asymmetric" : "half_pixel", "pytorch_half_pixel",
                             "align_corners", "asymmetric", "tf_half_pixel_for_nn"})),
        rounding(call.choice("nearest_mode",
                             {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})) {
    call.require("antialias", 0, 0);
    static_cast<void>(call.choice("keep_aspect_ratio_policy", {"stretch"}));
  }

  [[nodiscard]] float source(float place, float scale, float from, float to) const {
    if (mapping == "asymmetric") return place / scale;
    if (mapping == "tf_half_pixel_for_nn") return (place + 0.5F) / scale;
    if (mapping == "align_corners") return to > 1 ? place * (from - 1) / (to - 1) : 0;
    return mapping == "half_pixel" || to > 1 ? (place + 0.5F) / scale - 0.5F : 0;
  }
  [[nodiscard]] float rounded(float place, float scale) const {
    if (is_old ? scale < 1 : rounding == "ceil") return std::ceil(place);
    if (is_old || rounding == "floor") return std::floor(place);
    return rounding == "round_prefer_ceil" ? std::floor(place + 0.5F) : std::ceil(place - 0.5F);
  }

  [[nodiscard]] SymbolicValue along(const Call& call, const SymbolicValue& x, std::size_t axis,
                                    float scale, std::int64_t to) const {
    const Integers shape = call.shape_of(x);
    const std::int64_t from = shape[axis];
    if (from == to && scale == 1) return x;
    if (from == 0) fail("axis {} is empty", axis);
    Tensor weights{ElementType::float32, {is_linear ? from : 1, to}, {}};
    call.reserve(weights.shape);
    weights.values.resize(std::size_t(count_of(weights.shape)));
    Integers indices;
    for (std::int64_t i = 0; i < to; ++i) {
      float place = source(float(i), scale, float(from), float(to));
      place = std::clamp(is_linear ? place : rounded(place, scale), 0.0F, float(from - 1));
      const std::int64_t low = indices.emplace_back(std::min(std::int64_t(place), from - 1));
      if (!is_linear) continue;
      weights.values[std::size_t(low * to + i)] += 1 - (place - float(low));
      weights.values[std::size_t(std::min(low + 1, from - 1) * to + i)] += place - float(low);
    }
    if (!is_linear) return selected(call, x, axis, indices);
    Axes swapped = listed_axes(call, std::nullopt);
    std::swap(swapped[axis], swapped.back());
    const Constant matrix = make_constant(std::move(weights));
    return transposed(call, call("MatMul", {transposed(call, x, swapped), matrix}), swapped);
  }

  bool is_linear;
  bool is_old;
  std::string_view mapping;
  std::string_view rounding;
};

SymbolicValue resize(const Call& call) {
  const Resampling resampling(call);
  const Integers shape = call.shape(0);
  const Axes axes = listed_axes(call, call.find<Integers>("axes"));
  const std::size_t scales_input = resampling.is_old ? 1 : 2;
  const Numbers scales = call.has_input(scales_input)
                             ? call.constant(scales_input).values
                             : call.find<Numbers>("scales").value_or(Numbers());
  const Integers sizes = call.list("sizes", 3).value_or(Integers());
  if ((sizes.empty() ? scales.size() : sizes.size()) != axes.size()) {
    fail("it needs a scale or a size for each of {} axes", axes.size());
  }
  SymbolicValue x = call.value(0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto from = static_cast<float>(shape[axes[i]]);
    const float scale = sizes.empty() ? float(scales[i]) : float(sizes[i]) / from;
    const double to = sizes.empty() ? std::floor(scale * from) : double(sizes[i]);
    if (!(to >= 1 && to <= double{largest_size}))
      fail("axis {} would have {} positions", axes[i], to);
    // Runtimes disagree on this.
    if (resampling.mapping == "align_corners" && sizes.empty() && to != scale * from) {
      fail(
          "align_corners is ambiguous with a scale that gives no whole size; export it with sizes");
    }
    x = resampling.along(call, x, axes[i], scale, static_cast<std::int64_t>(to));
  }
  return x;
}

}  // namespace

std::vector<KnownOperator> resizing_operators() {
  // The last three of Resize only bear on modes that are refused.
  return {
      {"Expand", expand, 2},
      {"Tile", tile, 2},
      {"Pad", pad, 4, {"mode", "pads", "value"}},
      {"Upsample", resize, 2, {"mode", "scales"}},
      {"Resize",
       resize,
       4,
       {"mode", "coordinate_transformation_mode", "nearest_mode", "antialias", "axes",
        "keep_aspect_ratio_policy", "cubic_coeff_a", "exclude_outside", "extrapolation_value"}}};
}

}  // namespace kinglet::detail::onnx_graph
