// Each format against its definition, worked out here on whole signals from the file's own order.

#include "src/formats/amps/amps.hpp"

#include <functional>
#include <span>

#include "tests/convert/amp_files.hpp"

namespace kinglet::test {
namespace {

constexpr std::size_t length = 30;
using Signal = std::vector<Values>;  // [channel][step]

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

Signal input_of(std::size_t channels) {
  Signal x;
  while (x.size() < channels)
    x.push_back(scattered(length, 0.3 * static_cast<double>(x.size() + 1)));
  return x;
}

Signal mapped(Signal x, const std::function<double(double)>& function) {
  for (Values& row : x) std::ranges::transform(row, row.begin(), function);
  return x;
}

Signal combined(Signal a, const Signal& b,
                const std::function<double(double, double)>& function = std::plus()) {
  for (std::size_t c = 0; c < a.size(); ++c)
    std::ranges::transform(a[c], b[c], a[c].begin(), function);
  return a;
}

void expect_outputs(const std::string& file, const Signal& x, const Signal& y) {
  const auto flat = [](const Signal& signal) {
    Values all;
    for (const Values& row : signal) all.insert(all.end(), row.begin(), row.end());
    return all;
  };
  expect_close(outputs_of(detail::read_amp(std::span(file), length), flat(x)), flat(y), 1e-9);
}

// The values of `scattered`, in turn.
class Weights {
 public:
  std::size_t count = 0;

  Values take(std::size_t size) {
    const Values all = scattered(count += size);
    return {all.end() - static_cast<std::ptrdiff_t>(size), all.end()};
  }

  // [output][input][tap], then the biases.
  Signal conv(const Signal& x, std::size_t outputs, bool has_bias, std::size_t taps = 1,
              std::size_t dilation = 1) {
    const Values kernel = take(outputs * x.size() * taps);
    Signal y;
    for (const double bias : has_bias ? take(outputs) : Values(outputs))
      y.emplace_back(length, bias);
    for (std::size_t i = 0; i < kernel.size(); ++i) {
      const std::size_t delay = (taps - 1 - i % taps) * dilation;
      for (std::size_t t = delay; t < length; ++t) {
        y[i / taps / x.size()][t] += kernel[i] * x[i / taps % x.size()][t - delay];
      }
    }
    return y;
  }
};

TEST(AmpFiles, GatedWaveNet) {
  Weights weights;
  const Signal x = input_of(1);
  Signal signal = weights.conv(x, 2, false);
  Signal head(2, Values(length));
  for (const std::size_t dilation : {1U, 4U}) {
    const Signal dilated = weights.conv(signal, 4, true, 2, dilation);
    const Signal z = combined(dilated, weights.conv(x, 4, false));
    const Signal gated = combined({z[0], z[1]}, {z[2], z[3]},
                                  [](double a, double b) { return std::tanh(a) * sigmoid(b); });
    head = combined(head, gated);
    signal = combined(signal, weights.conv(gated, 2, true));
  }
  head = weights.conv(head, 1, false);
  const Signal dilated = weights.conv(weights.conv(signal, 1, false), 1, true);
  const Signal z = combined(dilated, weights.conv(x, 1, false));
  weights.take(2);  // of the last residual, which nothing reads
  head =
      weights.conv(combined(head, mapped(z, [](double a) { return std::max(a, 0.0); })), 1, true);
  const double scale = weights.take(1)[0];
  ASSERT_EQ(weights.count, gated_wavenet_weights);
  expect_outputs(gated_wavenet(), x, mapped(head, [=](double a) { return scale * a; }));
}

TEST(AmpFiles, LargestWaveNetOfAContainerWithEachLaterOption) {
  Weights weights;
  const Signal x = input_of(1);
  const Signal signal = weights.conv(x, 3, false);
  Signal dilated = weights.conv(signal, 1, true, 2, 3);
  Signal z = combined(dilated, weights.conv(x, 1, false));
  Signal head = weights.conv(mapped(z, [](double a) { return a > 0 ? a : 0.2 * a; }), 2, true);
  dilated = weights.conv(signal, 2, true, 4, 2);
  z = combined(dilated, weights.conv(x, 2, false));
  const Signal blended = combined({z[0]}, {z[1]}, [](double a, double b) {
    const double share = b / (1 + std::abs(b));
    return share * std::clamp(a, -1.0, 1.0) + (1 - share) * a;
  });
  head = weights.conv(combined(head, weights.conv(blended, 2, true)), 1, true, 3, 2);
  const double scale = scattered(weights.count + 4).back();
  const Signal y = weights.conv(
      mapped(head, [=](double a) { return scale * a * sigmoid(scale * a); }), 1, true, 2);

  const std::string model = nam_file("WaveNet", R"({'layers': [
      {'input_size': 1, 'condition_size': 1, 'channels': 3, 'bottleneck': 1, 'slimmable': null,
       'head': {'out_channels': 1, 'kernel_size': 3, 'head_dilation': 2, 'bias': true},
       'kernel_sizes': [2, 4], 'dilations': [3, 2], 'gating_mode': ['none', 'blended'],
       'activation': [{'type': 'LeakyReLU', 'negative_slope': 0.2}, {'type': 'Hardtanh'}],
       'secondary_activation': [null, 'Softsign'], 'conv_pre_film': {'active': false},
       'layer1x1': {'active': false, 'groups': 1},
       'head1x1': {'active': true, 'out_channels': 2, 'groups': 1}}],
      'head': {'channels': 5, 'out_channels': 1, 'kernel_sizes': [2], 'activation': 'SiLU'}})",
                                     weights.count + 1);
  const std::string both = fmt::format(
      "{{'submodels': [{{'max_value': 0.5, 'model': {}}}, {{'max_value': 1, 'model': {}}}]}}",
      gated_wavenet(), model);
  expect_outputs(nam_file("SlimmableContainer", both, 0), x, y);
}

// The part of a gate's argument for a unit that comes from x, or from h.
using Argument = std::function<double(std::size_t row, const Values& values)>;

double dot(const Values& matrix, std::size_t first, std::size_t stride, const Values& values) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += matrix[first + i * stride] * values[i];
  return sum;
}

// A GRU if `c` is empty, with Keras' order of gates: z, r, n.
Signal run_cell(const Signal& x, Values h, Values c, const Argument& of_input,
                const Argument& of_state) {
  Signal y(h.size());
  for (std::size_t t = 0; t < length; ++t) {
    Values frame;
    for (const Values& row : x) frame.push_back(row[t]);
    const Values last = h;
    for (std::size_t unit = 0; unit < h.size(); ++unit) {
      const auto row = [&](std::size_t gate) { return gate * h.size() + unit; };
      const auto sum = [&](std::size_t gate) {
        return of_input(row(gate), frame) + of_state(row(gate), last);
      };
      if (c.empty()) {
        const double candidate =
            std::tanh(of_input(row(2), frame) + sigmoid(sum(1)) * of_state(row(2), last));
        h[unit] = candidate + sigmoid(sum(0)) * (last[unit] - candidate);
      } else {
        c[unit] = sigmoid(sum(1)) * c[unit] + sigmoid(sum(0)) * std::tanh(sum(2));
        h[unit] = sigmoid(sum(3)) * std::tanh(c[unit]);
      }
      y[unit].push_back(h[unit]);
    }
  }
  return y;
}

TEST(AmpFiles, TwoLstmsFromTheirInitialStates) {
  Weights weights;
  const Signal x = input_of(1);
  Signal y = x;
  for (const std::size_t inputs : {1U, 2U}) {
    const Values matrix = weights.take(8 * (inputs + 2));
    const Values biases = weights.take(8);
    const Values h = weights.take(2);
    y = run_cell(
        y, h, weights.take(2),
        [&](std::size_t row, const Values& v) {
          return biases[row] + dot(matrix, row * (inputs + 2), 1, v);
        },
        [&](std::size_t row, const Values& v) {
          return dot(matrix, row * (inputs + 2) + inputs, 1, v);
        });
  }
  y = weights.conv(y, 1, true);
  expect_outputs(
      nam_file("LSTM", "{'input_size': 1, 'hidden_size': 2, 'num_layers': 2}", weights.count), x,
      y);
}

TEST(AmpFiles, RtNeuralsRecurrentLayers) {
  const Values w = scattered(24);
  const Signal x = input_of(2);
  const auto keras = [&](std::size_t first, std::size_t rows, std::size_t biases) -> Argument {
    return [&w, first, rows, biases](std::size_t row, const Values& v) {
      return (biases < w.size() ? w[biases + row] : 0) + dot(w, first + row, rows, v);
    };
  };
  const Signal gru = run_cell(x, {0, 0}, {}, keras(0, 6, 1), keras(12, 6, 7));
  const Signal y = run_cell(gru, {0}, {0}, keras(2, 4, 20), keras(11, 4, 99));
  const std::string file = fmt::format(
      "{{'in_shape': [null, null, 2], 'layers': ["
      "{{'type': 'gru', 'activation': 'tanh', 'shape': [null, null, 2], 'weights': [{}, {}, {}]}},"
      "{{'type': 'lstm', 'activation': '', 'shape': [null, null, 1], 'weights': [{}, {}, {}]}}]}}",
      matrix_text(w, 0, 2, 6), matrix_text(w, 12, 2, 6), matrix_text(w, 1, 2, 6),
      matrix_text(w, 2, 2, 4), matrix_text(w, 11, 1, 4), list_text(w, 20, 4));
  expect_outputs(json(file), x, y);
}

TEST(AmpFiles, RtNeuralsOtherLayersAndAidasSettings) {
  const std::string file = json(R"({'in_shape': [null, 100, 2], 'in_skip': 1, 'in_gain': 20,
      'out_gain': -20, 'metadata': {'samplerate': '96000'}, 'layers': [
      {'type': 'conv1d', 'activation': 'tanh', 'shape': [null, 100, 2], 'kernel_size': [2],
       'dilation': [3], 'groups': 2, 'weights': [[[[0.1, 0.2]], [[0.3, 0.4]]], [0.5, 0.6]]},
      {'type': 'batchnorm', 'epsilon': 3, 'weights': [[0.5, 0.25], [1, 13]]},
      {'type': 'prelu', 'weights': [[[0.5, 2]]]},
      {'type': 'batchnorm', 'epsilon': 0, 'weights': [[2, 3], [4, 5], [6, 7], [1, 4]]},
      {'type': 'dense', 'shape': [null, 100, 1], 'weights': [[[0.1], [-0.2]]]},
      {'type': 'activation', 'activation': 'sigmoid', 'weights': []}]})");
  const Signal x = input_of(2);
  Values y;
  for (std::size_t t = 0; t < length; ++t) {
    const double a = (std::tanh(0.5 + (t < 3 ? 0 : x[0][t - 3]) + 3 * x[0][t]) - 0.5) / 2;
    const double b = (std::tanh(0.6 + (t < 3 ? 0 : 0.2 * x[1][t - 3]) + 0.4 * x[1][t]) - 0.25) / 4;
    const double first = 2 * ((a > 0 ? a : a / 2) - 6) + 4;
    const double second = 3 * ((b > 0 ? b : 2 * b) - 7) / 2 + 5;
    y.push_back(x[0][t] + sigmoid(0.1 * first - 0.2 * second) / 10);
  }
  expect_outputs(file, x, {y});
  EXPECT_EQ(detail::read_amp(std::span(file)).sample_rate, 96000);
}

TEST(AmpFiles, GuitarMlAddsItsFirstInput) {
  const Values w = scattered(20);
  const Signal x = input_of(2);
  const Signal h = run_cell(
      x, {0}, {0},
      [&](std::size_t row, const Values& v) { return w[12 + row] + dot(w, 2 * row, 1, v); },
      [&](std::size_t row, const Values& v) { return w[16 + row] + dot(w, 8 + row, 1, v); });
  expect_outputs(guitarml_file(), x,
                 combined(h, x, [](double a, double b) { return 2 * a + 3 + b; }));
}

}  // namespace
}  // namespace kinglet::test
