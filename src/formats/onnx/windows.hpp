#pragma once

// What convolutions and pools share.

#include "src/formats/onnx/axis_steps.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {

// The node's input, as [images][channels] and one or two more axes.
PendingValue images_of(const Call& call);

// `add_layer` takes the step that gives an image. Each image of a sample gets a layer of its own.
template <class AddLayer>
PendingValue for_each_image(Steps& steps, const PendingValue& x, const AddLayer& add_layer) {
  std::vector<PendingValue> results;
  for (std::int64_t index = 0; index < x.shape[0]; ++index) {
    const PendingValue image = slice_along(steps, x, 0, index, 1);
    const std::size_t step = add_layer(steps.view(image, sample_shape(image.shape)));
    Integers shape{1};
    shape.insert(shape.end(), steps[step].output.begin(), steps[step].output.end());
    results.push_back(x.after(step, shape));
  }
  return concat_along(steps, std::move(results), 0);
}

// Of a line or a plane.
PerAxis per_axis_of(std::span<const std::int64_t> values, std::string_view attribute);
Integers window_list(const Call& call, std::string_view attribute, const Integers& otherwise,
                     std::size_t count);
std::string_view auto_pad(const Call& call);

// Splits the padding that an axis needs in all.
void share_padding(const Call& call, Integers& pads, std::size_t axis, std::int64_t total);
void set_padding(Sliding& sliding, std::span<const std::int64_t> pads);

// `kernel` is that of the weights, if there are any.
Sliding sliding_of(const Call& call, const Integers& kernel);
// With the padding of a Pad node before it.
Sliding with_padding(Sliding sliding, const Step& pad);

}  // namespace kinglet::detail::onnx_graph
