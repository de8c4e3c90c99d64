// The form of each primitive that can work on strips.

#include <algorithm>
#include <kinglet/detail/sliding.hpp>
#include <limits>

#include "src/expression/known_activations.hpp"
#include "src/graph/padding.hpp"
#include "src/graph/positions.hpp"
#include "src/graph/strips.hpp"

namespace kinglet::detail {
namespace {

using MaybeCut = std::optional<Cut>;
constexpr double below_all = -std::numeric_limits<double>::infinity();

bool fits(Extent a, Extent b) { return a.height <= b.height && a.width <= b.width; }

// What that many positions of a window cover.
Extent span_of(const Window& window, Extent positions) {
  return (positions - Extent{}) * window.stride + (window.kernel - Extent{}) * window.dilation +
         Extent{};
}

// The strips of a window's results, and what it slides over for each.
struct Slid {
  Strips result;
  ValueId source;
  Image patch;
};

// Every strip has to start at a whole number of strides.
std::optional<Slid> slide(StripPass& pass, const MaybeCut& x, const Window& window, Extent before,
                          Image output, double fill = 0) {
  if (!x) return {};
  const Strips& strips = x->strips;
  const auto result = pass.covering(output, strips.each / window.stride);
  if (!result || (strips.each % window.stride) * (strips.grid - Extent{}) != Extent{0, 0})
    return {};
  const Extent size = span_of(window, result->each);
  if (before == Extent{0, 0} && fits(size, strips.each) &&
      fits(span_of(window, output.plane), strips.whole.plane)) {
    return Slid{*result, x->id, strips.part()};
  }
  return Slid{
      *result, pass.halo(*x, Extent{0, 0} - before, size, fill), {strips.whole.channels, size}};
}

MaybeCut in_strips(StripPass& pass, op::Linear linear) {
  const ValueId x = pass.operation().inputs[0];
  const Unpadded source = without_padding(x, linear.input, pass.writer_of(x));
  const auto slid = slide(pass, pass.cut_of(source.value, {linear.input.channels, source.plane}),
                          linear.window, source.before, linear.output);
  if (!slid) return {};
  linear.counted_flops = linear.flops() / slid->result.count();
  linear.input = slid->patch;
  linear.output = slid->result.part();
  return pass.append(linear, {slid->source}, slid->result);
}

// A ConvTranspose, of which `output` is the part from `first` on. Neighbours' results overlap.
MaybeCut transposed(StripPass& pass, const Operation& operation, Extent first, Image output) {
  op::Linear linear = operation.as<op::LinearTranspose>()->linear;
  const MaybeCut x = pass.cut_of(operation.inputs[0], linear.output);
  const auto result =
      x ? pass.covering(output, x->strips.each * linear.window.stride) : std::nullopt;
  if (!x || !result) return {};
  linear.counted_flops = linear.flops() / result->count();
  linear.output = x->strips.part();
  linear.input.plane = span_of(linear.window, x->strips.each);
  const ValueId patch =
      pass.append(op::LinearTranspose{linear}, {pass.cleared(*x).id}, linear.input.size());
  return pass.append(op::Halo{*result, Extent{0, 0} - first, linear.input.plane, 0, true}, {patch},
                     *result);
}

MaybeCut in_strips(StripPass& pass, const op::LinearTranspose& transpose) {
  return transposed(pass, pass.operation(), {0, 0}, transpose.linear.input);
}

// Slices of channels, upsampling and broadcasts stay in their lane. A shift in the plane is a Halo.
MaybeCut in_strips(StripPass& pass, op::Move move) {
  const int rank = move.input.rank;
  for (int axis = 0; axis < rank; ++axis) {
    if (move.axes[axis].source != axis || rank == 1 || rank > 3) return {};
  }
  const Image input = image_of(move.input);
  const Image output = image_of(move.output);
  const op::Move::Axis down = rank == 3 ? move.axes[1] : op::Move::Axis{};
  const Extent first{down.offset, move.axes[rank - 1].offset};
  const Extent repeat{down.repeat, move.axes[rank - 1].repeat};
  const bool shifts = move.keeps(0) && move.fill == Fill::zeros && repeat == Extent{};

  const Operation* writer = pass.writer_of(pass.operation().inputs[0]);
  const auto* transpose = writer != nullptr ? writer->as<op::LinearTranspose>() : nullptr;
  if (shifts && transpose != nullptr && transpose->linear.input == input) {
    return transposed(pass, *writer, first, output);
  }
  const MaybeCut x = pass.cut_of(pass.operation().inputs[0], input);
  const auto result = x ? pass.covering(output, x->strips.each * repeat) : std::nullopt;
  if (!x || !result) return {};
  if (shifts) return Cut{pass.halo(*x, first, result->each), *result};
  if (first != Extent{0, 0} || output.plane != input.plane * repeat) return {};
  for (int axis = 1; axis < rank; ++axis) {
    move.input.dimensions[axis] = axis + 1 < rank ? x->strips.each.height : x->strips.each.width;
    move.output.dimensions[axis] = move.input[axis] * move.axes[axis].repeat;
  }
  return pass.append(move, {x->id}, *result);
}

// Over each strip, and then over those.
template <class Pool>
std::optional<ValueId> pool_each_strip(StripPass& pass, Pool& pool, double fill) {
  const Pooling whole = pool.pooling;
  const MaybeCut x = pass.cut_of(pass.operation().inputs[0]);
  if (!x || x->strips.whole.channels != whole.input.channels || whole.output.plane != Extent{} ||
      whole.window.kernel != whole.input.plane || whole.before != Extent{0, 0} ||
      whole.window.dilation != Extent{}) {
    return {};
  }
  const Strips& strips = x->strips;
  const Strips results{{whole.input.channels, strips.grid}, strips.grid, {}};
  pool.pooling = {strips.part(), whole.output, {strips.each, {}, {}}};
  const Cut each = pass.append(pool, {pass.cleared(*x, fill).id}, results);
  pool.pooling = {results.whole, whole.output, {strips.grid, {}, {}}};
  return pass.append(op::JoinStrips{results}, {each.id}, results.whole.size());
}

template <class Pool>
MaybeCut pool_windows(StripPass& pass, Pool pool, double fill) {
  const Pooling whole = pool.pooling;
  const auto slid = slide(pass, pass.cut_of(pass.operation().inputs[0], whole.input), whole.window,
                          whole.before, whole.output, fill);
  if (!slid) return {};
  pool.pooling = {slid->patch, slid->result.part(), whole.window};
  const Cut result = pass.append(pool, {slid->source}, slid->result);
  const bool has_fill = fill != 0 && slid->source != pass.cut_of(pass.operation().inputs[0])->id;
  return has_fill ? pass.cleared(result) : result;
}

MaybeCut in_strips(StripPass& pass, op::WindowMax pool) {
  // Of equal values, the first in the plane has to win, so the strips must be in that order.
  const MaybeCut x = pass.cut_of(pass.operation().inputs[0]);
  if (x && (x->strips.grid.width == 1 || x->strips.each.height == 1)) {
    if (const auto largest = pool_each_strip(pass, pool, below_all)) {
      pass.finish_whole(pool, {*largest});
      return {};
    }
  }
  return pool_windows(pass, pool, below_all);
}

MaybeCut in_strips(StripPass& pass, op::WindowSum pool) {
  const Pooling whole = pool.pooling;
  op::WindowSum sum{whole, false};
  if (const auto sums = pool_each_strip(pass, sum, 0)) {
    const double share = pool.averages ? 1.0 / whole.input.plane.area() : 1;
    const Expression scale = trace_activation([share](Traced total) { return total * share; });
    pass.finish_whole(op::Map{pass.graph().functions.push_back(scale)},
                      {pass.append(sum, {*sums}, whole.output.size())});
    return {};
  }
  const Extent counted =
      whole.counts_padding ? whole.before + whole.input.plane + whole.after : whole.input.plane;
  const bool counts_alike = fits(span_of(whole.window, whole.output.plane), counted) &&
                            (whole.counts_padding || whole.before == Extent{0, 0});
  return counts_alike ? pool_windows(pass, pool, 0) : std::nullopt;
}

// An operand in those strips. One that is the same all over each plane, or random, is made anew.
MaybeCut operand_in(StripPass& pass, ValueId value, Strips strips) {
  strips.whole.channels = pass.graph().values[value].size / strips.whole.plane.area();
  if (strips.whole.size() != pass.graph().values[value].size) return {};
  if (MaybeCut cut = pass.cut_of(value, strips.whole)) {
    return cut->strips == strips ? cut : std::nullopt;
  }
  const Operation* writer = pass.writer_of(value);
  if (const auto* mask = writer != nullptr ? writer->as<op::RandomMask>() : nullptr) {
    return pass.append(op::RandomMask{mask->probability, mask->stream, strips}, {}, strips);
  }
  const auto* move = writer != nullptr ? writer->as<op::Move>() : nullptr;
  if (move == nullptr || !move->keeps(0) || move->input.size() != strips.whole.channels) return {};
  for (int axis = 1; axis < move->output.rank; ++axis) {
    if (move->axes[axis].offset != 0 || move->axes[axis].repeat < move->output[axis]) return {};
  }
  if (move->output[0] != strips.whole.channels) return {};
  return pass.append(op::Move::copy({move->output[0], 1}).repeated(1, strips.each.area()),
                     {pass.whole(writer->inputs[0])}, strips);
}

// For what treats each position alone. Unless `is_tame`, it may make NaN of a spare position, in
// its result or its gradient.
MaybeCut by_position(StripPass& pass, const Primitive& primitive, bool is_tame = true) {
  const Operation& operation = pass.operation();
  MaybeCut lead;
  for (const ValueId value : operation.inputs) lead = lead ? lead : pass.cut_of(value);
  if (!lead || operation.outputs.size() > 1) return {};
  List<ValueId> inputs;
  for (const ValueId value : operation.inputs) {
    const MaybeCut operand = operand_in(pass, value, lead->strips);
    if (!operand) return {};
    inputs.push_back(is_tame ? operand->id : pass.cleared(*operand).id);
  }
  Strips strips = lead->strips;
  strips.whole.channels =
      pass.graph().values[operation.outputs[0]].size / strips.whole.plane.area();
  const Cut result = pass.append(primitive, inputs, strips);
  return is_tame ? result : pass.cleared(result);
}

MaybeCut in_strips(StripPass& pass, op::Map map) {
  const auto name = built_in_name(pass.graph().functions[map.function]);
  return by_position(pass, map, name && name != "Exp" && !name->starts_with("Pow"));
}
MaybeCut in_strips(StripPass& pass, op::Sum sum) { return by_position(pass, sum); }
MaybeCut in_strips(StripPass& pass, op::Concat concat) { return by_position(pass, concat); }
MaybeCut in_strips(StripPass& pass, op::ScaleByBits scale) { return by_position(pass, scale); }

// Softmax, ScaleChannels and BatchNorm.
template <class ByChannel>
  requires requires(ByChannel primitive) { primitive.planes; }
MaybeCut in_strips(StripPass& pass, ByChannel primitive) {
  const MaybeCut x = pass.cut_of(pass.operation().inputs[0]);
  if (!x || x->strips.whole.channels != primitive.planes.channels) return {};
  primitive.planes.positions = x->strips.each.area();
  if constexpr (std::is_same_v<ByChannel, op::BatchNorm>) {
    primitive.strips = x->strips;
    // Its gradient reaches the spare positions too.
    if (primitive.uses_batch) return pass.append(primitive, {pass.cleared(*x).id}, x->strips);
  }
  return by_position(pass, primitive);
}

}  // namespace

std::optional<Cut> apply_strip_rule(StripPass& pass) {
  return std::visit(
      [&](const auto& primitive) -> MaybeCut {
        if constexpr (requires { in_strips(pass, primitive); }) {
          return in_strips(pass, primitive);
        } else {
          return {};
        }
      },
      pass.operation().primitive);
}

}  // namespace kinglet::detail
