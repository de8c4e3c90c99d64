#pragma once

// Layers that carry their own values, so that a network can be put together in any order.

#include <kinglet/detail/network_description.hpp>
#include <string_view>
#include <vector>

namespace kinglet::detail::amps {

using Numbers = std::vector<double>;

inline void append(Numbers& to, const Numbers& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// [rows][columns] as [columns][rows].
Numbers transposed(const Numbers& matrix, int rows);

// Some layers in turn.
struct Layers {
  std::vector<LayerDescription> list = {};
  Numbers parameters = {};
  Numbers fixed = {};

  Layers& operator+=(Layers more);
  friend Layers operator+(Layers first, Layers second) {
    return std::move(first += std::move(second));
  }
};

inline Layers layer(const LayerSpec& spec, Numbers parameters = {}, Numbers fixed = {}) {
  return {{{spec}}, std::move(parameters), std::move(fixed)};
}

template <class Functor>
Layers apply(const Functor& functor) {
  return {{{ApplySpec{}, trace_activation(functor)}}};
}

Layers scaled_by(double factor);
Layers keep(std::string_view name);
Layers recall(std::string_view name);
Layers channels(int first, int end);
Layers container(const LayerSpec& spec, Layers body);
Layers branches(const LayerSpec& spec, std::vector<Layers> each);

// A PRelu, or a LeakyRelu if one slope serves every channel.
Layers leaky(Numbers slopes);

struct ConvSize {
  int inputs = 1;
  int outputs = 1;
  bool has_bias = true;
  int kernel = 1;
  int dilation = 1;
  int groups = 1;
};

// With PyTorch's weights, then the biases.
Layers causal_conv(const ConvSize& size, Numbers parameters);

Layers recurrent(Cell cell, const RecurrentSpec& spec, Numbers parameters);

}  // namespace kinglet::detail::amps
