#include "src/formats/amps/layers.hpp"

#include <algorithm>
#include <iterator>
#include <kinglet/activations.hpp>
#include <utility>

namespace kinglet::detail::amps {

Numbers transposed(const Numbers& matrix, int rows) {
  const auto height = static_cast<std::size_t>(rows);
  const std::size_t width = matrix.size() / height;
  Numbers result(matrix.size());
  for (std::size_t i = 0; i < matrix.size(); ++i)
    result[i % width * height + i / width] = matrix[i];
  return result;
}

Layers& Layers::operator+=(Layers more) {
  std::ranges::move(more.list, std::back_inserter(list));
  append(parameters, more.parameters);
  append(fixed, more.fixed);
  return *this;
}

Layers scaled_by(double factor) {
  if (factor == 1) return {};
  return amps::apply([factor](Traced x) { return factor * x; });
}

Layers keep(std::string_view name) { return layer(KeepSpec{{name}}); }
Layers recall(std::string_view name) { return layer(RecallSpec{{name}}); }
Layers channels(int first, int end) { return layer(SliceSpec{first, end}); }

Layers container(const LayerSpec& spec, Layers body) {
  Layers whole = layer(spec, std::move(body.parameters), std::move(body.fixed));
  whole.list[0].body = std::move(body.list);
  return whole;
}

Layers branches(const LayerSpec& spec, std::vector<Layers> each) {
  Layers body;
  for (Layers& branch : each) {
    body += branch.list.size() == 1 ? std::move(branch) : container(BlockSpec{}, std::move(branch));
  }
  return container(spec, std::move(body));
}

Layers leaky(Numbers slopes) {
  if (slopes.size() != 1) return layer(PReluSpec{}, std::move(slopes));
  return amps::apply([&](Traced x) { return leaky_relu(x, slopes[0]); });
}

Layers causal_conv(const ConvSize& size, Numbers parameters) {
  const Sliding sliding{.kernel = size.kernel,
                        .dilation = size.dilation,
                        .pad_before = per_axis((size.kernel - 1LL) * size.dilation)};
  return layer(ConvSpec{size.outputs, sliding, size.groups, size.has_bias}, std::move(parameters));
}

Layers recurrent(Cell cell, const RecurrentSpec& spec, Numbers parameters) {
  return layer(cell == Cell::lstm ? LayerSpec(LstmSpec{spec}) : LayerSpec(GruSpec{spec}),
               std::move(parameters));
}

}  // namespace kinglet::detail::amps
