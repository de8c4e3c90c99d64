// Convolution, pooling, and the zero padding before them.

#include <algorithm>

#include "src/base/quoted.hpp"
#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// Of a line or a plane.
PerAxis per_axis_of(std::span<const std::int64_t> values, std::string_view attribute) {
  for (const std::int64_t value : values) {
    // Small enough that two paddings can be added.
    if (value < 0 || value > largest_size / 2) fail("attribute {} holds {}", attribute, value);
  }
  const auto width = static_cast<int>(values.back());
  return values[0] == width ? PerAxis(width) : PerAxis(static_cast<int>(values[0]), width);
}

PerAxis sum(PerAxis first, PerAxis second) {
  return per_axis_of(Integers{first.height + second.height, first.width + second.width}, "pads");
}

// The step whose output is the node's input as [channels] and one or two more axes.
std::size_t image_step(const Call& call) {
  const Integers& shape = call.pending(0).shape;
  if (shape.size() < 3 || shape.size() > 4 || shape[0] != 1) {
    fail("its input has the shape {}, and only 1-D and 2-D windows over one sample are supported",
         shape_text(shape));
  }
  return call.steps().view(call.pending(0), sample_shape(shape));
}

PendingValue flow_of(Steps& steps, std::size_t step) {
  Integers shape{1};
  shape.insert(shape.end(), steps[step].output.begin(), steps[step].output.end());
  return {step, shape};
}

std::string auto_pad(const Call& call) {
  return call.find<std::string>("auto_pad").value_or("NOTSET");
}

// `kernel` is that of the weights, if there are any.
Sliding sliding_of(const Call& call, const Integers& kernel) {
  const Integers& shape = call.pending(0).shape;
  const std::size_t axes = shape.size() - 2;
  const auto list = [&](std::string_view attribute, const Integers& otherwise, std::size_t count) {
    Integers values = call.find<Integers>(attribute).value_or(otherwise);
    if (values.size() != count)
      fail("attribute {} must have {} values, not {}", attribute, count, values.size());
    return values;
  };
  const Integers sizes = list("kernel_shape", kernel, axes);
  const Integers strides = list("strides", Integers(axes, 1), axes);
  const Integers dilations = list("dilations", Integers(axes, 1), axes);
  Integers pads = list("pads", Integers(2 * axes, 0), 2 * axes);
  if (!kernel.empty() && sizes != kernel) {
    fail("attribute kernel_shape is {}, but the weights have {}", shape_text(sizes),
         shape_text(kernel));
  }
  Sliding sliding{per_axis_of(sizes, "kernel_shape"), per_axis_of(strides, "strides"),
                  per_axis_of(dilations, "dilations")};
  if (sliding.stride.least() < 1) fail("attribute strides holds 0");

  const std::string mode = auto_pad(call);
  if (mode != "NOTSET" && pads != Integers(2 * axes, 0))
    fail("attributes auto_pad and pads are both set");
  if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const std::int64_t length = shape[2 + axis];
      const std::int64_t last_start = (length - 1) / strides[axis] * strides[axis];
      const std::int64_t reach = (sizes[axis] - 1) * dilations[axis] + 1;
      const std::int64_t total = std::max<std::int64_t>(last_start + reach - length, 0);
      pads[axis] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
      pads[axes + axis] = total - pads[axis];
    }
  } else if (mode != "NOTSET" && mode != "VALID") {
    fail("attribute auto_pad is {}", quoted_name(mode));
  }
  sliding.pad_before = per_axis_of(std::span(pads).first(axes), "pads");
  sliding.pad_after = per_axis_of(std::span(pads).last(axes), "pads");
  return sliding;
}

// With the padding of a Pad node before it.
Sliding with_padding(Sliding sliding, const Step& pad) {
  const Sliding& more = std::get<ConvSpec>(pad.layer.spec).sliding;
  sliding.pad_before = sum(sliding.pad_before, more.pad_before);
  sliding.pad_after = sum(sliding.pad_after, more.pad_after);
  return sliding;
}

SymbolicValue conv(const Call& call) {
  Steps& steps = call.steps();
  std::size_t parent = image_step(call);
  const Integers& input = call.pending(0).shape;
  const Tensor& weights = call.constant(1);
  const std::int64_t groups = call.integer("group", 1);
  if (weights.shape.size() != input.size() || weights.values.empty() || groups < 1 ||
      input[1] % groups != 0 || weights.shape[1] != input[1] / groups ||
      weights.shape[0] > largest_size) {
    fail("weights of shape {} with attribute group {} do not fit its input of shape {}",
         shape_text(weights.shape), groups, shape_text(input));
  }
  ConvSpec spec{static_cast<int>(weights.shape[0]),
                sliding_of(call, Integers(weights.shape.begin() + 2, weights.shape.end())),
                static_cast<int>(groups), call.has_input(2)};
  call.reserve(weights.shape);
  Numbers values = weights.values;
  if (spec.has_bias) {
    const Numbers biases = broadcast(call.constant(2), {spec.channels});
    values.insert(values.end(), biases.begin(), biases.end());
  }
  if (steps[parent].only_pads) {
    spec.sliding = with_padding(spec.sliding, steps[parent]);
    parent = steps[parent].parent;
  }
  return flow_of(steps, steps.add(parent, spec, std::move(values)));
}

// Before opset 10 had ceil_mode, PyTorch wrote it as more padding at the end.
MaxPoolSpec without_extra_padding(const MaxPoolSpec& given, Shape input) {
  MaxPoolSpec rounded{given.sliding, true};
  rounded.sliding.pad_after = given.sliding.pad_before;
  const Inferred wanted = given.sliding.infer(input, given.ceil_mode);
  const bool is_same = !wanted.refused && rounded.infer(input).output == wanted.output;
  return given.infer(input).refused && is_same ? rounded : given;
}

MaxPoolSpec pool_of(const Call& call, Shape input) {
  MaxPoolSpec spec{sliding_of(call, {}), call.integer("ceil_mode", 0) != 0};
  if (call.integer("count_include_pad", 0) == 0) spec = without_extra_padding(spec, input);
  const Inferred result = spec.infer(input);
  if (result.refused) fail("attributes kernel_shape, dilations and pads: {}", result.reason->text);
  // Runtimes disagree on this.
  if (auto_pad(call) != "NOTSET" &&
      result.output != MaxPoolSpec{spec.sliding}.infer(input).output) {
    fail("attribute ceil_mode is ambiguous together with auto_pad");
  }
  return spec;
}

SymbolicValue max_pool(const Call& call) {
  const std::size_t parent = image_step(call);
  return flow_of(call.steps(),
                 call.steps().add(parent, pool_of(call, call.steps()[parent].output)));
}

SymbolicValue average_pool(const Call& call) {
  Steps& steps = call.steps();
  const std::size_t parent = image_step(call);
  const MaxPoolSpec window = pool_of(call, steps[parent].output);
  if (window.sliding.dilation != PerAxis(1)) fail("attribute dilations must be 1");
  const bool is_padded =
      window.sliding.pad_before != PerAxis(0) || window.sliding.pad_after != PerAxis(0);
  const AvgPoolSpec spec{window.sliding, window.ceil_mode,
                         !is_padded || call.integer("count_include_pad", 0) != 0};
  if (steps[parent].only_pads && spec.counts_padding) {
    const AvgPoolSpec merged{with_padding(spec.sliding, steps[parent]), spec.ceil_mode};
    const std::size_t unpadded = steps[parent].parent;
    if (merged.infer(steps[unpadded].output).output == spec.infer(steps[parent].output).output) {
      return flow_of(steps, steps.add(unpadded, merged));
    }
  }
  return flow_of(steps, steps.add(parent, spec));
}

// A Conv that copies each channel, unless the next node takes the padding over.
SymbolicValue pad(const Call& call) {
  const std::size_t rank = call.pending(0).shape.size();
  const Integers pads = call.list("pads", 1).value_or(Integers());
  if (pads.size() != 2 * rank)
    fail("attribute pads must have {} values, not {}", 2 * rank, pads.size());
  if (pads == Integers(2 * rank, 0)) return call.inputs[0];
  const std::string mode = call.find<std::string>("mode").value_or("constant");
  if (mode != "constant") fail("attribute mode is {}, and only zeros can pad", quoted_name(mode));
  const double value = call.has_input(2) ? call.scalar(2) : call.real("value", 0);
  if (value != 0) fail("attribute value is {}, and only zeros can pad", value);

  Steps& steps = call.steps();
  const std::size_t parent = image_step(call);
  if (pads[0] != 0 || pads[1] != 0 || pads[rank] != 0 || pads[rank + 1] != 0) {
    fail("attribute pads is {}, but the batch and the channels cannot be padded", shape_text(pads));
  }
  const int channels = steps[parent].output[0];
  const Sliding sliding{.pad_before = per_axis_of(std::span(pads).subspan(2, rank - 2), "pads"),
                        .pad_after = per_axis_of(std::span(pads).last(rank - 2), "pads")};
  call.reserve({channels});
  const std::size_t step = steps.add(parent, ConvSpec{channels, sliding, channels, false},
                                     Numbers(static_cast<std::size_t>(channels), 1));
  steps[step].only_pads = true;
  return flow_of(steps, step);
}

}  // namespace

std::vector<KnownOperator> window_operators() {
  const auto sliding_and = [](std::vector<std::string_view> others) {
    others.insert(others.end(), {"auto_pad", "dilations", "kernel_shape", "pads", "strides"});
    return others;
  };
  // `storage_order` only bears on the second output.
  return {{"Conv", conv, 3, sliding_and({"group"})},
          {"MaxPool", max_pool, 1, sliding_and({"ceil_mode", "storage_order"})},
          {"AveragePool", average_pool, 1, sliding_and({"ceil_mode", "count_include_pad"})},
          {"Pad", pad, 3, {"mode", "pads", "value"}}};
}

}  // namespace kinglet::detail::onnx_graph
