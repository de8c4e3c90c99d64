#include "src/formats/onnx/windows.hpp"

#include <algorithm>

namespace kinglet::detail::onnx_graph {
namespace {

PerAxis sum(PerAxis first, PerAxis second) {
  return per_axis_of(Integers{first.height + second.height, first.width + second.width}, "pads");
}

void check_window_axes(std::size_t axes) {
  if (axes != 1 && axes != 2)
    fail("only 1-D and 2-D windows are supported, and its own have {} axes", axes);
}

}  // namespace

PerAxis per_axis_of(std::span<const std::int64_t> values, std::string_view attribute) {
  for (const std::int64_t value : values) {
    // Small enough that two paddings can be added.
    if (value < 0 || value > largest_size / 2) fail("attribute {} holds {}", attribute, value);
  }
  const auto width = static_cast<int>(values.back());
  return values[0] == width ? PerAxis(width) : PerAxis(static_cast<int>(values[0]), width);
}

PendingValue images_of(const Call& call) {
  if (const std::optional kernel = call.find<Integers>("kernel_shape"))
    check_window_axes(kernel->size());
  PendingValue x = call.pending(0);
  check_window_axes(std::max<std::size_t>(x.shape.size(), 2) - 2);
  Call::keep_samples_apart(x, 1, x.shape.size());
  return x;
}

std::string_view auto_pad(const Call& call) {
  return call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

Integers window_list(const Call& call, std::string_view attribute, const Integers& otherwise,
                     std::size_t count) {
  Integers values = call.find<Integers>(attribute).value_or(otherwise);
  if (values.size() != count)
    fail("attribute {} must have {} values, not {}", attribute, count, values.size());
  return values;
}

void share_padding(const Call& call, Integers& pads, std::size_t axis, std::int64_t total) {
  pads[axis] = auto_pad(call) == "SAME_UPPER" ? total / 2 : total - total / 2;
  pads[pads.size() / 2 + axis] = total - pads[axis];
}

void set_padding(Sliding& sliding, std::span<const std::int64_t> pads) {
  sliding.pad_before = per_axis_of(pads.first(pads.size() / 2), "pads");
  sliding.pad_after = per_axis_of(pads.last(pads.size() / 2), "pads");
}

Sliding sliding_of(const Call& call, const Integers& kernel) {
  const Integers shape = call.shape(0);
  const std::size_t axes = shape.size() - 2;
  const Integers sizes = window_list(call, "kernel_shape", kernel, axes);
  const Integers strides = window_list(call, "strides", Integers(axes, 1), axes);
  const Integers dilations = window_list(call, "dilations", Integers(axes, 1), axes);
  Integers pads = window_list(call, "pads", Integers(2 * axes, 0), 2 * axes);
  if (!kernel.empty() && sizes != kernel) {
    fail("attribute kernel_shape is {}, but the weights have {}", shape_text(sizes),
         shape_text(kernel));
  }
  Sliding sliding{per_axis_of(sizes, "kernel_shape"), per_axis_of(strides, "strides"),
                  per_axis_of(dilations, "dilations")};
  if (sliding.stride.least() < 1) fail("attribute strides holds 0");

  const std::string_view mode = auto_pad(call);
  if (mode != "NOTSET" && pads != Integers(2 * axes, 0))
    fail("attributes auto_pad and pads are both set");
  if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const std::int64_t length = shape[2 + axis];
      const std::int64_t last_start = (length - 1) / strides[axis] * strides[axis];
      const std::int64_t reach = (sizes[axis] - 1) * dilations[axis] + 1;
      share_padding(call, pads, axis, std::max<std::int64_t>(last_start + reach - length, 0));
    }
  }
  set_padding(sliding, pads);
  return sliding;
}

Sliding with_padding(Sliding sliding, const Step& pad) {
  const Sliding& more = std::get<ConvSpec>(pad.layer.spec).sliding;
  sliding.pad_before = sum(sliding.pad_before, more.pad_before);
  sliding.pad_after = sum(sliding.pad_after, more.pad_after);
  return sliding;
}

}  // namespace kinglet::detail::onnx_graph
