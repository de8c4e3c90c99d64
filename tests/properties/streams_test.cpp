// However a signal is cut, a generated causal network streams it as the reference runs one window.

#include "tests/support/streams.hpp"

#include <kinglet/summary.hpp>

#include "tests/properties/property.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::LayerDescription;

class CausalLayers {
 public:
  explicit CausalLayers(int length) : length_(length) {}

  // One layer, or a Block, from `inputs` channels to `outputs`.
  LayerDescription layer(int inputs, int outputs, int depth) {
    switch (draw(0, depth == 0 ? 3 : 8)) {
      case 0:
      case 1:
        return causal_conv(inputs, outputs);
      case 2:
        return {detail::LstmSpec{{outputs, one_in(2)}}};
      case 3:
        return {detail::GruSpec{{outputs, one_in(2)}}};
      case 4:
        return add(
            {layer(inputs, outputs, depth - 1), layer(inputs, draw_from({outputs, 1}), depth - 1)});
      case 5:
        return block({layer(inputs, 2 * outputs, depth - 1),
                      multiply({slice(0, outputs),
                                block({slice(outputs, 2 * outputs), apply(logistic())})})});
      case 6:
        return block({concat({layer(inputs, outputs, depth - 1), same_size(inputs)}),
                      causal_conv(inputs + outputs, outputs)});
      case 7:
        return block({residual({layer(inputs, inputs, depth - 1)}), causal_conv(inputs, outputs)});
      default:
        return block({same_size(inputs), layer(inputs, outputs, depth - 1), same_size(outputs)});
    }
  }

 private:
  static int draw_reach() { return draw(1, draw_from({3, 20, 130})); }
  static detail::Fill draw_fill() { return one_in(4) ? detail::Fill::edge : detail::Fill::zeros; }

  // Padded at the start, perhaps by too much, and cut back to the length.
  LayerDescription causal_conv(int inputs, int outputs) const {
    const int kernel = draw(1, 4);
    const int dilation = draw_reach();
    const int extra = one_in(5) ? draw_reach() : 0;
    const int groups = inputs % 2 == 0 && outputs % 2 == 0 && one_in(2) ? 2 : 1;
    const detail::Sliding sliding{kernel, 1, dilation, (kernel - 1) * dilation + extra,
                                  one_in(5) ? 2 : 0};
    const std::vector<MaybeActivation> activations = every_activation_path();
    return block({{detail::ConvSpec{outputs, sliding, groups, !one_in(3), draw_fill()},
                   activations.at(static_cast<std::size_t>(draw(0, 6)))},
                  slice(0, length_, 1)});
  }

  LayerDescription same_size(int channels) const {
    const int reach = draw_reach();
    const LayerDescription padding{detail::PaddingSpec{reach, 0, draw_fill()}};
    switch (draw(0, 8)) {
      case 0:
        return batch_norm();
      case 1:
        return {detail::PReluSpec{}};
      case 2:
        return block({dropout(0.5), {detail::NormalizeSpec{}}});
      case 3:
        return {detail::SoftmaxSpec{}};
      case 4:
        return block({padding, slice(0, length_, 1)});
      case 5:
        return block({padding, avg_pool({reach + 1})});
      case 6:
        return block({padding, max_pool({2, 1, reach})});
      case 7:
        return add({block({}), {detail::ReduceSpec{detail::Reduction::mean, {0}}}});
      default:
        return block(
            {keep("before"), causal_conv(channels, channels), add({block({}), recall("before")})});
    }
  }

  int length_;
};

RC_GTEST_PROP(GeneratedStreams, GiveOneLongWindowHoweverTheyAreCut, ()) {
  const int length = draw(2, draw_from({10, 200, 400}));
  const int inputs = draw(1, 3);
  const int middle = draw(1, draw_from({4, 9, 18}));
  CausalLayers layers(length);
  detail::NetworkDescription network{
      {inputs, length}, {layers.layer(inputs, middle, 2), layers.layer(middle, draw(1, 3), 1)}};
  if (one_in(4)) network.layers.push_back(slice(draw(1, length - 1), length, 1));
  std::vector<int> cuts(static_cast<std::size_t>(draw(1, 5)));
  for (int& frames : cuts) frames = draw(1, draw_from({1, 20, 150}));
  RC_LOG() << detail::summary_of(network);
  require([&] { check_stream(network, cuts); });
}

}  // namespace
}  // namespace kinglet::test
