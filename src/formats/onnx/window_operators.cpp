// Convolutions, pools, and the padding before them.

#include <algorithm>
#include <span>

#include "src/formats/onnx/windows.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

// The weights and then the biases of a Conv or a ConvTranspose.
Numbers filter_values(const Call& call, int channels) {
  call.reserve(call.constant(1).shape);
  Numbers values = call.constant(1).values;
  if (!call.has_input(2)) return values;
  const Numbers biases = broadcast(call.constant(2), {channels});
  values.insert(values.end(), biases.begin(), biases.end());
  return values;
}

// The shape of the weights, whose axis `own` goes with the input's channels.
const Integers& filter_sizes(const Call& call, const PendingValue& x, std::size_t own) {
  const Integers& shape = call.constant(1).shape;
  const std::int64_t groups = call.integer("group", 1);
  if (shape.size() != x.shape.size() || count_of(shape) == 0 || groups < 1 ||
      x.shape[1] % groups != 0 || shape[own] != x.shape[1] / (own == 1 ? groups : 1) ||
      count_of(shape) > largest_size) {
    fail("weights of shape {} with attribute group {} do not fit its input of shape {}",
         shape_text(shape), groups, shape_text(x.shape));
  }
  return shape;
}

SymbolicValue conv(const Call& call) {
  Steps& steps = call.steps();
  const PendingValue x = images_of(call);
  const Integers& filters = filter_sizes(call, x, 1);
  const ConvSpec given{static_cast<int>(filters[0]),
                       sliding_of(call, Integers(filters.begin() + 2, filters.end())),
                       static_cast<int>(call.integer("group", 1)), call.has_input(2)};
  return for_each_image(steps, x, [&](std::size_t image) {
    ConvSpec spec = given;
    if (steps[image].only_pads) {
      spec.sliding = with_padding(spec.sliding, steps[image]);
      image = steps[image].operands[0];
    }
    return steps.add(image, spec, filter_values(call, spec.channels));
  });
}

SymbolicValue conv_transpose(const Call& call) {
  const PendingValue x = images_of(call);
  const Integers& filters = filter_sizes(call, x, 0);
  const std::size_t axes = x.shape.size() - 2;
  const auto groups = static_cast<int>(call.integer("group", 1));
  ConvTransposeSpec spec{static_cast<int>(filters[1]) * groups,
                         sliding_of(call, Integers(filters.begin() + 2, filters.end())), 0, groups,
                         call.has_input(2)};
  Integers extra = window_list(call, "output_padding", Integers(axes, 0), axes);
  spec.output_pad = per_axis_of(extra, "output_padding");
  const std::optional wanted = call.find<Integers>("output_shape");
  if (wanted && wanted->size() < axes) fail("attribute output_shape must have {} values", axes);
  if (wanted || auto_pad(call).starts_with("SAME")) {
    Integers pads(2 * axes);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const auto on_axis = [&](PerAxis setting) {
        return axis + 1 < axes ? setting.height : setting.width;
      };
      const std::int64_t stride = on_axis(spec.sliding.stride);
      const std::int64_t length =
          wanted ? (*wanted)[wanted->size() - axes + axis] : x.shape[2 + axis] * stride;
      const std::int64_t total = (x.shape[2 + axis] - 1) * stride + extra[axis] + 1 +
                                 (filters[2 + axis] - 1) * on_axis(spec.sliding.dilation) -
                                 std::clamp<std::int64_t>(length, 0, largest_size);
      // Runtimes disagree on this.
      if (total < 0 && !wanted)
        fail("attribute auto_pad is ambiguous with a kernel below the stride");
      share_padding(call, pads, axis, std::max<std::int64_t>(total, 0));
      extra[axis] += std::max<std::int64_t>(-total, 0);
    }
    set_padding(spec.sliding, pads);
    spec.output_pad = per_axis_of(extra, "output_shape");
  }
  return for_each_image(call.steps(), x, [&](std::size_t image) {
    return call.steps().add(image, spec, filter_values(call, spec.channels));
  });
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
  Steps& steps = call.steps();
  return for_each_image(steps, images_of(call), [&](std::size_t image) {
    return steps.add(image, pool_of(call, steps[image].output));
  });
}

std::size_t add_average_pool(const Call& call, std::size_t image) {
  Steps& steps = call.steps();
  const MaxPoolSpec window = pool_of(call, steps[image].output);
  if (window.sliding.dilation != PerAxis(1)) fail("attribute dilations must be 1");
  const bool is_padded =
      window.sliding.pad_before != PerAxis(0) || window.sliding.pad_after != PerAxis(0);
  const AvgPoolSpec spec{window.sliding, window.ceil_mode,
                         !is_padded || call.integer("count_include_pad", 0) != 0};
  if (steps[image].only_pads && spec.counts_padding) {
    const AvgPoolSpec merged{with_padding(spec.sliding, steps[image]), spec.ceil_mode};
    const std::size_t unpadded = steps[image].operands[0];
    if (merged.infer(steps[unpadded].output).output == spec.infer(steps[image].output).output) {
      return steps.add(unpadded, merged);
    }
  }
  return steps.add(image, spec);
}

SymbolicValue average_pool(const Call& call) {
  return for_each_image(call.steps(), images_of(call),
                        [&](std::size_t image) { return add_average_pool(call, image); });
}

}  // namespace

// With zeros it is a Conv that copies each channel, unless the next node takes the padding over.
PendingValue pad_planes(const Call& call, const PendingValue& x, const Integers& pads, Fill fill) {
  Steps& steps = call.steps();
  const std::size_t axes = x.shape.size() - 2;
  const Sliding sliding{.pad_before = per_axis_of(std::span(pads).subspan(2, axes), "pads"),
                        .pad_after = per_axis_of(std::span(pads).last(axes), "pads")};
  return for_each_image(steps, x, [&](std::size_t image) {
    if (fill != Fill::zeros)
      return steps.add(image, PaddingSpec{sliding.pad_before, sliding.pad_after, fill});
    const int channels = steps[image].output[0];
    call.reserve({channels});
    const std::size_t step = steps.add(image, ConvSpec{channels, sliding, channels, false},
                                       Numbers(static_cast<std::size_t>(channels), 1));
    steps[step].only_pads = true;
    return step;
  });
}

std::vector<KnownOperator> window_operators() {
  const auto sliding_and = [](std::vector<std::string_view> others) {
    others.insert(others.end(), {"auto_pad", "dilations", "kernel_shape", "pads", "strides"});
    return others;
  };
  // `storage_order` only bears on the second output.
  return {{"Conv", conv, 3, sliding_and({"group"})},
          {"ConvTranspose", conv_transpose, 3,
           sliding_and({"group", "output_padding", "output_shape"})},
          {"MaxPool", max_pool, 1, sliding_and({"ceil_mode", "storage_order"})},
          {"AveragePool", average_pool, 1, sliding_and({"ceil_mode", "count_include_pad"})}};
}

}  // namespace kinglet::detail::onnx_graph
