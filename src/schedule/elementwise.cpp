// Operations in which each result comes from the same element of each operand.

#include <cmath>

#include "src/schedule/move.hpp"

namespace kinglet::detail {
namespace {

Item each_element(const Emitter& to) { return elementwise_grid(to.output().size); }

}  // namespace

void emit(Emitter& to, const op::Map& map) {
  const auto append = [&](std::vector<int>& operands, Features value) {
    for (int i = 0; i < (map.is_of_sample ? value.size : 1); ++i)
      operands.push_back(value.first + i);
  };
  FunctionCall call{to.graph().functions[map.function], {}, {}, to.output().size};
  for (int i = 0; i < to.operation().inputs.size(); ++i) append(call.inputs, to.input(i));
  for (int i = 0; i < to.operation().outputs.size(); ++i) append(call.outputs, to.output(i));
  to.launch(std::move(call));
}

void emit(Emitter& to, const op::Sum& /*sum*/) {
  to.launch(
      kernels::AddFeatures{to.result(), to.input(0).first, to.input(1).first, to.output().size},
      each_element(to));
}

void emit(Emitter& to, const op::Copy& /*copy*/) {
  to.launch(kernels::Copy{to.result(), to.input().first, to.output().size}, each_element(to));
}

void emit(Emitter& to, const op::LeakyRectify& leaky) {
  to.launch(kernels::LeakyRectify{to.output().first, to.input().first, to.output().size,
                                  to.output(1).first, to.add_constants({leaky.slope})},
            each_element(to));
}

void emit(Emitter& to, const op::CappedRectify& capped) {
  to.launch(kernels::CappedRectify{to.output().first, to.input().first, to.output().size,
                                   to.output(1).first, to.add_constants({capped.ceiling})},
            each_element(to));
}

void emit(Emitter& to, const op::RandomMask& mask) {
  const auto threshold =
      static_cast<int>(std::lround(std::ldexp(mask.probability, kernels::DrawDropout::draw_bits)));
  const Strips& strips = mask.strips;
  to.launch(kernels::DrawDropout{to.output().first, to.output().size, mask.stream, threshold,
                                 to.machine().strips.count(),
                                 strips.count() > 1 ? to.add_table(places_of(strips)) : -1,
                                 strips.each.area(), strips.whole.plane.area()},
            each_element(to));
}

void emit(Emitter& to, const op::ScaleByBits& scale) {
  to.launch(kernels::ScaleByBits{to.result(), to.input().first, to.output().size, to.input(1).first,
                                 to.add_constants({scale.where_set, scale.elsewhere}),
                                 scale.is_dropout ? 1 : 0},
            each_element(to));
}

void emit(Emitter& to, const op::ScaleChannels& scale) {
  to.launch(kernels::ScaleChannels{.output = to.result(),
                                   .source = to.input().first,
                                   .positions = scale.planes.positions,
                                   .means = scale.means(),
                                   .scales = scale.scales(),
                                   .shifts = scale.shifts(),
                                   .only_scales = scale.only_scales ? 1 : 0},
            elementwise_grid(scale.planes.positions, scale.planes.channels));
}

void emit(Emitter& to, const op::Parameters& parameters) {
  to.launch(kernels::SpreadParameters{to.output().first, parameters.first, to.output().size, 0},
            each_element(to));
}

void emit(Emitter& to, const op::Constants& constants) {
  to.launch(kernels::SpreadParameters{to.output().first, constants.first, to.output().size, 1},
            each_element(to));
}

void emit(Emitter& to, const op::RandomFractions& fractions) {
  to.launch(kernels::DrawDropout{to.output().first, to.output().size, fractions.stream, -1,
                                 to.machine().strips.count(), -1, 0, 0},
            each_element(to));
}

void emit(Emitter& to, const op::Detach& /*detach*/) { emit(to, op::Copy{}); }

}  // namespace kinglet::detail
