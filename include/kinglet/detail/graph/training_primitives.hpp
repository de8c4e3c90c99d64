#pragma once

#include <kinglet/detail/graph/primitives.hpp>

// The primitives that only transforms add to a graph. Each comment gives operands and results;
// those with no result write the gradient of parameters.
namespace kinglet::detail::op {

// x -> x. With an epilogue it is ReLU, or the product with an activation's derivative.
struct Copy {};

// x -> y, mask. LeakyRelu with that slope, and Relu6 with that ceiling.
struct LeakyRectify {
  double slope = 0;
};
struct CappedRectify {
  double ceiling = 0;
};

// x -> x, with no derivative
struct Detach {};

// Some of the graph's constants, the same for each sample. -> them
struct Constants {
  int first = 0;
};

// -> numbers that are uniform in [0, 1)
struct RandomFractions {
  int stream = 0;  // differs from that of every other, and of each RandomMask
};

// x, dy, and perhaps further such pairs ->
struct WeightSum {
  Linear linear;
};

// Sums each element over the samples. dy ->
struct BatchSum {
  int first = 0;
};

// For parameters that the result does not depend on, or that several operations add to. ->
struct ZeroGradient {
  int first = 0;
  int count = 0;
};

// A 3x3 Conv by Winograd's F(step x step, 3x3). Each block of the input, two wider than one of the
// output, is transformed into as many points, and each point is a group of a 1x1 Linear.
struct Winograd {
  Linear conv;
  int step = 2;
  Extent plane = {};  // of the input without its padding
  Extent before = {0, 0};
  int weights = 0;  // where the transformed ones stand, behind the model's stored values

  [[nodiscard]] constexpr int point_count() const { return (step + 2) * (step + 2); }
  [[nodiscard]] constexpr int filter_count() const {
    return conv.input.channels * conv.output.channels;
  }
  [[nodiscard]] constexpr Extent blocks() const {
    return {(conv.output.plane.height - 1) / step + 1, (conv.output.plane.width - 1) / step + 1};
  }
  [[nodiscard]] constexpr Linear product() const {
    const Extent row{1, blocks().area()};
    return {{point_count() * conv.input.channels, row},
            {point_count() * conv.output.channels, row},
            {},
            point_count(),
            false,
            weights,
            conv.counted_flops > 0 ? conv.counted_flops : conv.flops()};
  }
};

// x -> its points. It also transforms the weights.
struct WinogradInput {
  Winograd winograd;
  bool transposed = false;
};
// points -> y, with the biases
struct WinogradOutput {
  Winograd winograd;
  bool transposed = false;
};
// Sums the biases' gradient, and takes that of the weights back from their points. dy ->
struct WinogradSum {
  Winograd winograd;
};

// x, in strips -> for each strip, `size` positions of the plane from `first` on, counted from its
// own corner. Beyond the plane they are `fill`.
struct Halo {
  Strips strips;
  Extent first;
  Extent size;
  double fill = 0;
  bool transposed = false;
};

// x, in strips -> all of x, in each of those lanes
struct JoinStrips {
  Strips strips;
  bool transposed = false;
};

// dy, winners -> dx
struct WindowMaxGradient {
  Pooling pooling;
  bool transposed = false;  // it picks the winners' elements, as WindowMax did
};

// dy, probabilities -> dx
struct SoftmaxGradient {
  Softmax softmax;
};

// dy, x, moments -> dx, and two features of working memory for each row
struct LayerNormGradient {
  LayerNorm norm;
};
// dy, x, moments ->
struct LayerNormSum {
  LayerNorm norm;
};

// dy, x, moments -> each sample's share of the parameters' gradient
struct BatchNormShares {
  BatchNorm norm;
};
// dy, x, moments and, for the batch's statistics, those shares -> dx, and working memory like them
struct BatchNormGradient {
  BatchNorm norm;
};

// dy, gates, states -> the gradient of the gates' sums, and that of the initial state
struct ScanGradient {
  Scan scan;
};
// the first of those -> dx
struct ScanInputGradient {
  Scan scan;
};
// the first of those, states ->
struct ScanWeightSum {
  Scan scan;
};

// dy, x -> dx
struct HostGradient {
  Host host;
  bool keeps_parameter_gradient = false;
};

// logits, label -> loss, whether the label was predicted, the loss's derivatives
struct CrossEntropyTerms {
  int shares = 0;  // among the graph's constants
};

// terms, the sample's weight, and perhaps marks of correct terms -> totals
struct SumLoss {};

// derivatives, the sample's weight -> the gradient of the batch's mean loss
struct ScaleGradient {};

// predictions, targets, the sample's weight -> that gradient, totals
struct SquaredError {};

}  // namespace kinglet::detail::op
