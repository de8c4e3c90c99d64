#pragma once

#include <kinglet/detail/graph/graph.hpp>
#include <kinglet/detail/graph/walk.hpp>
#include <kinglet/detail/sample/bypass_dropout.hpp>
#include <kinglet/detail/sample/timeline.hpp>
#include <utility>
#include <variant>

// Turns the graph of a window into that of one frame. Padding and slices of time become a note, on
// each operation that reads them, of how far back it reads.
namespace kinglet::detail::sample {

template <class Function>
class Framing {
 public:
  Progress progress{Shape{}};  // if it is refused, the graph is of no more use
  List<Past> pasts;            // of each operation

  // `layers` is the network's count of them.
  constexpr Framing(BasicGraph<Function>& graph, Shape input, Shape output, int layers)
      : pasts(List<Past>::filled(graph.operations.size(), {})),
        graph_(graph),
        lines_(List<Timeline>::filled(graph.values.size(), {.verdict = stream_shape})),
        window_(input[1]) {
    sample::bypass_dropout(graph);
    if (input.rank == 2) lines_[graph.input] = {window_, window_, graph.input};
    graph.values[graph.input].size = input[0];
    for (int index = 0; index < graph.operations.size(); ++index) {
      frame(graph.operations[index], pasts[index]);
    }
    const Timeline& last = lines_[graph.output];
    if (last.verdict.refused) {
      progress = {last.verdict, last.layer};
    } else if (output != Shape{channels_of(graph.output), last.length} || last.is_transposed) {
      progress = {stream_shape, layers};
    } else if (last.valid < last.length) {
      progress = {stream_loses_frames, last.layer};
    }
    graph.output = operand(graph.output);
  }

 private:
  [[nodiscard]] constexpr int channels_of(ValueId value) const { return graph_.values[value].size; }
  [[nodiscard]] constexpr ValueId operand(ValueId value) const {
    return lines_[value].lag.frames == 0 ? lines_[value].root : value;
  }

  constexpr void frame(Operation& operation, Past& past) {
    const ValueId y = operation.outputs[0];
    Timeline line{1, largest_size, y, {}, false, true, Shape{}, operation.layer};
    Inferred verdict = Shape{};
    for (bool is_first = true; const ValueId value : operation.inputs) {
      const Timeline& x = lines_[value];
      if (x.verdict.refused) return static_cast<void>(lines_[y] = x);
      if (!is_first && (x.length != line.length || x.is_transposed != line.is_transposed)) {
        verdict = stream_loses_frames;
      }
      is_first = false;
      line.length = x.length;
      line.valid = x.valid < line.valid ? x.valid : line.valid;
      line.is_transposed = x.is_transposed;
      line.is_constant = line.is_constant && x.is_constant;
    }
    if (!verdict.refused) verdict = frame(operation, line, past);
    line.verdict = verdict;
    if (!line.is_constant && line.valid > line.length) line.valid = line.length;
    lines_[y] = line;
    if (verdict.refused) return;
    graph_.values[y].size /= line.length;
    for (ValueId& value : operation.inputs) value = operand(value);
  }

  template <class Kind>
  static constexpr Kind* as(Operation& operation) {
    return operation.is<Kind>() ? &std::get<Kind>(operation.primitive) : nullptr;
  }

  // `line` starts as what an element-wise operation would give.
  constexpr Inferred frame(Operation& operation, Timeline& line, Past& past) {
    if (operation.is<op::Map, op::Sum, op::Parameters>()) return Shape{};
    if (operation.is<op::Move>()) return frame_move(operation, line, past);
    if (auto* norm = as<op::LayerNorm>(operation)) {
      const bool is_time_first = line.is_transposed || norm->size == 1;
      return check(is_time_first && std::exchange(norm->rows, 1) == line.length);
    }
    if (operation.is<op::LinearTranspose, op::Host>()) return stream_layer_kind;
    if (line.is_transposed) return stream_loses_frames;
    if (auto* linear = as<op::Linear>(operation)) {
      if (linear->input.plane.height != 1) return stream_loses_frames;
      return slide(operation, line, past, linear->window, linear->input, linear->output);
    }
    if (auto* pool = as<op::WindowMax>(operation)) {
      return frame_pool(operation, line, past, pool->pooling, true);
    }
    if (auto* pool = as<op::WindowSum>(operation)) {
      return frame_pool(operation, line, past, pool->pooling, !pool->pooling.counts_padding);
    }
    if (auto* scan = as<op::Scan>(operation)) {
      if (scan->is_reversed) return stream_looks_ahead;
      line.is_constant = false;
      return check(!scan->gives_last_step && scan->steps == line.length);
    }
    if (auto* norm = as<op::BatchNorm>(operation)) return frame_planes(norm->planes, line);
    if (auto* scale = as<op::ScaleChannels>(operation)) return frame_planes(scale->planes, line);
    if (auto* softmax = as<op::Softmax>(operation)) return frame_planes(softmax->planes, line);
    return check(operation.is<op::Concat>());
  }

  static constexpr Inferred check(bool keeps_frames) {
    return keeps_frames ? Inferred(Shape{}) : Inferred(stream_loses_frames);
  }

  static constexpr Inferred frame_planes(Planes& planes, const Timeline& line) {
    const bool is_whole = planes.positions % line.length == 0;
    planes.positions /= line.length;
    return check(is_whole);
  }

  // Makes the operation read the root of its operand, `frames` further back than that does. Unlike
  // paddings do not add up, so there it reads the delayed value itself.
  constexpr Inferred reach_back(Operation& operation, Past& past, int frames, bool repeats_edge) {
    const Timeline& x = lines_[operation.inputs[0]];
    past = {0, frames > 0 ? repeats_edge : x.lag.repeats_edge};
    if (x.lag.frames > 0 && x.lag.repeats_edge == past.repeats_edge) {
      past.frames = x.lag.frames;
      operation.inputs[0] = x.root;
    }
    if (frames > longest_past - past.frames) return stream_past_too_long;
    past.frames += frames;
    return past.frames < 0 ? Inferred(stream_looks_ahead) : Inferred(Shape{});
  }

  constexpr Inferred slide(Operation& operation, Timeline& line, Past& past, const Window& window,
                           Image& input, Image& output, Past padding = {}) {
    if (input.plane.width != line.length || window.stride.width != 1) return stream_loses_frames;
    const std::int64_t reach = (window.kernel.width - 1LL) * window.dilation.width;
    const Inferred verdict = reach_back(operation, past, padding.frames, padding.repeats_edge);
    if (verdict.refused) return verdict;
    if (reach > past.frames) {
      return output.plane.width == 1 && past.frames == 0 ? stream_loses_frames : stream_looks_ahead;
    }
    line.length = output.plane.width;
    line.valid += padding.frames - reach;
    line.is_constant = false;
    input.plane.width = output.plane.width = 1;
    return verdict;
  }

  // A pool that leaves its own padding out is causal only over two frames, where repeating the
  // edge does the same.
  constexpr Inferred frame_pool(Operation& operation, Timeline& line, Past& past, Pooling& pool,
                                bool leaves_padding_out) {
    const Past padding{std::exchange(pool.before.width, 0), leaves_padding_out};
    pool.after.width = 0;
    const bool is_along_time = pool.input.plane.height == 1 && pool.window.kernel.height == 1;
    const Inferred verdict =
        slide(operation, line, past, pool.window, pool.input, pool.output, padding);
    if (verdict.refused) return verdict;
    if (is_along_time) return check(pool.output.plane.height == 1 && pool.before.height == 0);
    return check(past.frames == 0 && pool.output.plane.height == 1 && pool.before.height == 0 &&
                 pool.window.kernel.height == pool.input.plane.height);
  }

  constexpr Inferred frame_move(Operation& operation, Timeline& line, Past& past) {
    op::Move& move = std::get<op::Move>(operation.primitive);
    const ValueId x = operation.inputs[0];
    const int time = move.input.rank - 1;
    if (move.input.rank == 2 && move.axes[0].source == 1) {
      const bool goes_back = line.is_transposed || move.input == Shape{line.length, 1};
      line.is_transposed = !goes_back && channels_of(x) > 1;
      line.root = operand(x);
      return check(move.input[goes_back ? 0 : 1] == line.length);
    }
    const op::Move::Axis axis = move.axes[time];
    if (line.is_transposed || move.input[time] != line.length || axis.source != time) {
      return stream_loses_frames;
    }
    if (move.keeps(time) || (line.is_constant && axis.repeat > 1)) {
      line.length = move.output[time];
      move.input.dimensions[time] = move.output.dimensions[time] = move.axes[time].repeat = 1;
      return Shape{};
    }
    for (int other = 0; other < time; ++other) {
      if (!move.keeps(other)) return stream_loses_frames;
    }
    if (axis.repeat != 1) return stream_loses_frames;
    if (axis.offset < 0 && move.fill != Fill::zeros && move.fill != Fill::edge) {
      return stream_looks_ahead;
    }

    const ValueId y = operation.outputs[0];
    const bool is_warm_up = y == graph_.output && axis.offset > 0 && move.output[time] < window_;
    const Inferred verdict =
        reach_back(operation, past, is_warm_up ? 0 : -axis.offset, move.fill == Fill::edge);
    line.valid -= axis.offset;
    line.length = move.output[time];
    line.root = operand(operation.inputs[0]);
    line.lag = past;
    line.is_constant = false;
    const Image frame{channels_of(x), {}};
    operation.primitive = Primitive(op::WindowSum{{frame, frame, {}}, false});
    return verdict;
  }

  BasicGraph<Function>& graph_;
  List<Timeline> lines_;  // of each value
  int window_;
};

}  // namespace kinglet::detail::sample
