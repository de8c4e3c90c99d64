// The transforms around the products of a Conv that Winograd's method computes.

#include "src/schedule/linear.hpp"

namespace kinglet::detail {
namespace {

// G: the row of a point p is 1, p and p squared, over the product of its distances to the others.
kernels::WinogradFilters filters_of(Emitter& to, const op::Winograd& winograd) {
  const std::vector<double> points =
      winograd.step == 2 ? std::vector{0., 1., -1.} : std::vector{0., 0.625, -0.625, 1.5, -1.5};
  const int g = to.add_constants({});
  for (const double point : points) {
    double distances = 1;
    for (const double other : points) distances *= other == point ? 1 : point - other;
    to.add_constants({1 / distances, point / distances, point * point / distances});
  }
  to.add_constants({0, 0, 1});  // for infinity
  return {winograd.filter_count(), winograd.conv.parameters, winograd.weights, winograd.step + 2,
          g};
}

Item each_filter(const Emitter& to, const op::Winograd& winograd) {
  return {divide_up(winograd.filter_count(), to.machine().lanes), 1, 1};
}

// Launches one of the four transforms of an image, which has the padding `before` it.
void launch_transform(Emitter& to, const op::Winograd& winograd, Image image, Extent before,
                      bool to_points, int biases) {
  const Features values = to_points ? to.input() : to.output();
  const Features points = to_points ? to.output() : to.input();
  const bool is_gradient = to.operation().pass != Pass::forward;
  const kernels::WinogradShape shape{
      .step = winograd.step,
      .is_gradient = is_gradient ? 1 : 0,
      .height = image.plane.height,
      .width = image.plane.width,
      .pitch = values.pitch(image.channels),
      .top = before.height,
      .left = before.width,
      .blocks_down = winograd.blocks().height,
      .blocks_across = winograd.blocks().width,
      .points = points.first,
      .point_pitch = points.pitch(winograd.point_count()),
      .channel_pitch = points.pitch(winograd.point_count() * image.channels)};
  const Item grid{shape.blocks_down, image.channels, 1};
  if (to_points) {
    to.launch(kernels::ToPoints{values.first, shape}, grid);
  } else {
    to.launch(kernels::FromPoints{to.result(), biases, shape}, grid).serial_axes.x =
        is_gradient ? 1 : 0;
  }
  constexpr double work_per_point = 24;
  to.schedule().launches.back().work = work_per_point * points.size;
}

}  // namespace

void emit(Emitter& to, const op::WinogradInput& input) {
  const op::Winograd& winograd = input.winograd;
  if (!input.transposed) {
    to.launch_once(kernels::FiltersToPoints{filters_of(to, winograd)}, each_filter(to, winograd),
                   Frequency::before_tiles, winograd.product().weight_count());
  }
  launch_transform(to, winograd, {winograd.conv.input.channels, winograd.plane}, winograd.before,
                   !input.transposed, -1);
}

void emit(Emitter& to, const op::WinogradOutput& output) {
  const op::Linear& conv = output.winograd.conv;
  launch_transform(to, output.winograd, conv.output, {0, 0}, output.transposed,
                   conv.has_bias ? conv.parameters + conv.weight_count() : -1);
}

void emit(Emitter& to, const op::WinogradSum& sum) {
  const op::Linear& conv = sum.winograd.conv;
  if (conv.has_bias) launch_channel_sums(to, conv.output, conv.parameters + conv.weight_count());
  to.launch_once(kernels::FiltersFromPoints{filters_of(to, sum.winograd)},
                 each_filter(to, sum.winograd), Frequency::after_tiles,
                 sum.winograd.product().weight_count());
}

}  // namespace kinglet::detail
