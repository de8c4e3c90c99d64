#include "src/formats/onnx/axis_steps.hpp"

#include <algorithm>
#include <span>

#include "src/base/fail.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

int size_before(const PendingValue& x, std::size_t axis) {
  return static_cast<int>(count_of(std::span(x.shape).first(axis)));
}
int size_behind(const PendingValue& x, std::size_t axis) {
  return static_cast<int>(count_of(std::span(x.shape).subspan(axis + 1)));
}

PendingValue resized(const PendingValue& x, std::size_t step, std::size_t axis,
                     std::int64_t length) {
  PendingValue result = x.after(step);
  result.shape[axis] = length;
  return result;
}

// A value as a line or as planes, of whose axes one is the given one.
struct PlaneView {
  PlaneView(const PendingValue& x, std::size_t axis) : shape(sample_shape(x.shape)) {
    const auto from_end = static_cast<int>(x.shape.size() - axis);
    is_height = from_end == 2;
    if (shape.rank <= 3 && from_end < shape.rank) return;
    shape = {size_before(x, axis), static_cast<int>(x.shape[axis])};
    is_height = size_behind(x, axis) > 1;
    if (is_height) shape.append(size_behind(x, axis));
  }

  [[nodiscard]] PerAxis setting(std::int64_t value, int of_other_axis) const {
    if (value > largest_size / 2) fail("{}", sample_too_large.text);
    const auto own = static_cast<int>(value);
    if (shape.rank == 2) return own;
    return is_height ? PerAxis(own, of_other_axis) : PerAxis(of_other_axis, own);
  }

  Shape shape;
  bool is_height;
};

// A step for the same layer with LastStep, if `sequence` is one's result as [time][channels].
template <class Spec>
std::optional<std::size_t> as_last_step(Steps& steps, std::size_t sequence) {
  const Step& layer = steps[steps[sequence].operands[0]];
  const auto* spec = std::get_if<Spec>(&layer.layer.spec);
  if (spec == nullptr || spec->is_bidirectional || spec->gives_last_step) return std::nullopt;
  steps.reserve(std::ssize(layer.values));
  return steps.add(layer.operands[0], Spec{{spec->hidden, spec->has_initial_state, true}},
                   layer.values);
}

// Consecutive values of a step's output.
struct FlatRange {
  std::size_t step;
  int begin;
  int end;
};

// The same values in an operand, if the step only hands them on.
std::optional<FlatRange> source_of(Steps& steps, FlatRange range) {
  const Step& step = steps[range.step];
  const auto* slice = std::get_if<SliceSpec>(&step.layer.spec);
  if (slice != nullptr && slice->axis == 0) {
    const int offset = slice->begin * planes_of(step.output).positions;
    return FlatRange{step.operands[0], offset + range.begin, offset + range.end};
  }
  if (!step.is<FlattenSpec, ReshapeSpec, ConcatSpec>()) return std::nullopt;
  for (const std::size_t operand : step.operands) {
    const auto size = static_cast<int>(steps[operand].output.size());
    if (range.end <= size) return FlatRange{operand, range.begin, range.end};
    if (range.begin < size) break;
    range = {range.step, range.begin - size, range.end - size};
  }
  return std::nullopt;
}

// A step that gives them, in any shape.
std::size_t step_for(Steps& steps, FlatRange range) {
  const auto is_whole = [&] { return range.end - range.begin == steps[range.step].output.size(); };
  while (!is_whole()) {
    const std::optional source = source_of(steps, range);
    if (!source) break;
    range = *source;
  }
  if (is_whole()) return range.step;
  const auto [step, begin, end] = range;
  const Shape shape = steps[step].output;
  const int row = planes_of(shape).positions;
  if (begin % row != 0 || end % row != 0) {
    return steps.add(steps.add(step, FlattenSpec{}), SliceSpec{begin, end});
  }
  const auto* permute = std::get_if<PermuteSpec>(&steps[step].layer.spec);
  if (permute != nullptr && begin == shape.size() - row) {
    if (const auto last = as_last_step<LstmSpec>(steps, step)) return *last;
    if (const auto last = as_last_step<GruSpec>(steps, step)) return *last;
  }
  return steps.add(step, SliceSpec{begin / row, end / row});
}

PendingValue repeat_along(Steps& steps, const PendingValue& x, std::size_t axis,
                          std::int64_t times) {
  if (times == 1) return x;
  const PlaneView planes(x, axis);
  const UpsampleSpec spec{planes.setting(times, 1)};
  return resized(x, steps.add(steps.view(x, planes.shape), spec), axis, x.shape[axis] * times);
}

// Indices at equal distances.
struct IndexRun {
  std::int64_t first;
  std::int64_t distance;
  std::int64_t count;
};

std::vector<IndexRun> runs_of(std::span<const std::int64_t> indices, std::int64_t length) {
  std::vector<IndexRun> runs;
  while (!indices.empty()) {
    IndexRun run{indices[0], indices.size() > 1 ? indices[1] - indices[0] : 1, 1};
    while (run.distance >= 0 && run.count < std::ssize(indices) &&
           run.count * run.distance + run.distance <= length &&
           indices[std::size_t(run.count)] == run.first + run.count * run.distance) {
      ++run.count;
    }
    if (run.distance < 0 || (run.distance > 1 && run.count < 3)) run = {run.first, 1, 1};
    runs.push_back(run);
    indices = indices.subspan(std::size_t(run.count));
  }
  return runs;
}

PendingValue select_run(Steps& steps, const PendingValue& x, std::size_t axis, IndexRun run) {
  const auto [first, distance, count] = run;
  if (distance == 1) return slice_along(steps, x, axis, first, count);
  if (distance == 0) return repeat_along(steps, slice_along(steps, x, axis, first, 1), axis, count);
  // A column of [count][distance].
  const std::int64_t start = std::min(first, x.shape[axis] - count * distance);
  PendingValue rows = slice_along(steps, x, axis, start, count * distance);
  rows.shape = {1, size_before(x, axis) * count, distance, size_behind(x, axis)};
  return resized(x, slice_along(steps, rows, 2, first - start, 1).step, axis, count);
}

}  // namespace

PendingValue slice_along(Steps& steps, const PendingValue& x, std::size_t axis, std::int64_t first,
                         std::int64_t count) {
  if (count == x.shape[axis]) return x;
  const auto begin = static_cast<int>(first);
  const auto end = static_cast<int>(first + count);
  if (size_before(x, axis) == 1) {
    const int row = size_behind(x, axis);
    return resized(x, step_for(steps, {steps.settle(x), begin * row, end * row}), axis, count);
  }
  const Shape shape = sample_shape(x.shape);
  const SliceSpec spec{begin, end, shape.rank - static_cast<int>(x.shape.size() - axis)};
  return resized(x, steps.add(steps.view(x, shape), spec), axis, count);
}

PendingValue pad_along(Steps& steps, const PendingValue& x, std::size_t axis, std::int64_t before,
                       std::int64_t after, Fill fill) {
  const PlaneView planes(x, axis);
  const PaddingSpec spec{planes.setting(before, 0), planes.setting(after, 0), fill};
  return resized(x, steps.add(steps.view(x, planes.shape), spec), axis,
                 before + x.shape[axis] + after);
}

PendingValue concat_along(Steps& steps, std::vector<PendingValue> parts, std::size_t axis) {
  if (parts.size() == 1) return parts[0];
  if (size_before(parts[0], axis) > 1) {
    const std::size_t front = parts[0].shape[0] == 1 ? 1 : 0;
    for (PendingValue& part : parts) part = steps.move_axis(part, axis, front);
    return steps.move_axis(concat_along(steps, std::move(parts), front), front, axis);
  }
  std::int64_t length = 0;
  std::vector<std::size_t> operands;
  std::optional<FlatRange> whole;  // while the parts are neighbouring slices of one value
  for (const PendingValue& part : parts) {
    length += part.shape[axis];
    const std::size_t step = steps.settle(part);
    std::optional range = source_of(steps, {step, 0, static_cast<int>(part.size())});
    if (range && !operands.empty()) {
      const bool follows = whole && whole->step == range->step && whole->end == range->begin;
      range =
          follows ? std::optional(FlatRange{range->step, whole->begin, range->end}) : std::nullopt;
    }
    whole = range;
    Integers rows(part.shape.begin() + static_cast<std::ptrdiff_t>(axis), part.shape.end());
    rows.insert(rows.begin(), 1);
    operands.push_back(steps.view(part, sample_shape(rows)));
  }
  const std::size_t step =
      whole ? step_for(steps, *whole) : steps.add_join({ConcatSpec{}}, std::move(operands));
  return resized(parts[0], step, axis, length);
}

PendingValue select_along(Steps& steps, const PendingValue& x, std::size_t axis,
                          const Integers& indices) {
  const std::int64_t length = x.shape[axis];
  const auto is_other = [&](std::int64_t index) { return index != indices[0]; };
  const auto times =
      static_cast<std::size_t>(std::ranges::find_if(indices, is_other) - indices.begin());
  Integers fewer;
  bool repeats_each = times > 1 && indices.size() % times == 0;
  for (std::size_t i = 0; repeats_each && i < indices.size(); ++i) {
    if (i % times == 0) fewer.push_back(indices[i]);
    repeats_each = indices[i] == fewer.back();
  }
  if (repeats_each) {
    return repeat_along(steps, select_along(steps, x, axis, fewer), axis, std::int64_t(times));
  }
  if (indices.size() > 3 && std::ranges::is_sorted(indices, std::greater{})) {
    Integers mirrored;  // they ascend in a reflection behind the end
    for (const std::int64_t index : indices) mirrored.push_back(2 * (length - 1) - index);
    return select_along(steps, pad_along(steps, x, axis, 0, length - 1, Fill::reflect), axis,
                        mirrored);
  }
  const std::vector runs = runs_of(indices, length);
  if (runs.size() == 1) return select_run(steps, x, axis, runs[0]);
  return steps.along(x, axis, [&](const PendingValue& moved, std::size_t front) {
    std::vector<PendingValue> parts;
    parts.reserve(runs.size());
    for (const IndexRun& run : runs) parts.push_back(select_run(steps, moved, front, run));
    return concat_along(steps, std::move(parts), front);
  });
}

}  // namespace kinglet::detail::onnx_graph
