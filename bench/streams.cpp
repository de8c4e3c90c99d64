// Streams, on the networks of amplifier models. A row's time is for one frame.

#include <fmt/format.h>

#include <kinglet/activations.hpp>
#include <utility>

#include "bench/benchmarks.hpp"
#include "src/graph/make_plan.hpp"
#include "src/prediction/streamer.hpp"
#include "src/profile/clock.hpp"
#include "src/profile/peak.hpp"
#include "src/profile/subjects.hpp"

namespace kinglet::detail {
namespace {

using Layers = std::vector<LayerDescription>;

LayerDescription conv(int channels, int kernel = 1, int dilation = 1, bool has_bias = true) {
  const Sliding sliding{
      .kernel = kernel, .dilation = dilation, .pad_before = (kernel - 1) * dilation};
  return {ConvSpec{channels, sliding, 1, has_bias}};
}
LayerDescription keep(std::string_view name) { return {KeepSpec{{name}}}; }
LayerDescription recall(std::string_view name) { return {RecallSpec{{name}}}; }
LayerDescription sum(LayerDescription one, Layers other) {
  return {AddSpec{}, {}, {std::move(one), {BlockSpec{}, {}, std::move(other)}}};
}

struct LayerArray {
  int channels;
  std::vector<std::pair<int, int>> kernels_and_dilations;
  LayerDescription head;
};

// As `kinglet convert` builds Neural Amp Modeler's.
Layers wavenet(const std::vector<LayerArray>& arrays, const Expression& activation) {
  Layers all{keep("input"), keep("signal")};
  bool has_head = false;
  for (const auto& [channels, sizes, head] : arrays) {
    all.insert(all.end(), {recall("signal"), conv(channels, 1, 1, false)});
    for (const auto& [kernel, dilation] : sizes) {
      Layers body{
          sum(conv(channels, kernel, dilation), {recall("input"), conv(channels, 1, 1, false)}),
          {ApplySpec{}, activation},
          keep("active")};
      if (std::exchange(has_head, true)) body.push_back(sum(recall("head"), {}));
      body.insert(body.end(), {keep("head"), recall("active"), conv(channels)});
      all.push_back({ResidualSpec{}, {}, body});
    }
    all.insert(all.end(), {keep("signal"), recall("head"), head, keep("head")});
  }
  all.push_back({ApplySpec{}, trace_activation([](Traced x) { return 0.02 * x; })});
  return all;
}

Layers a1_standard() {
  std::vector<std::pair<int, int>> sizes;
  for (int dilation = 1; dilation <= 512; dilation *= 2) sizes.emplace_back(3, dilation);
  return wavenet({{16, sizes, conv(8, 1, 1, false)}, {8, sizes, conv(1)}},
                 trace_activation(Tanh{}));
}

Layers a2() {
  std::vector<std::pair<int, int>> sizes;
  for (int round = 0; round < 3; ++round) {
    if (round == 2) sizes.insert(sizes.end(), {{15, 1}, {15, 13}});
    for (const int dilation : {1, 3, 7, 17, 41, 101, 239}) sizes.emplace_back(6, dilation);
  }
  return wavenet({{8, sizes, conv(1, 16)}}, trace_activation(LeakyRelu{}));
}

Subject stream_subject(const Layers& layers, int frames, bool is_silent) {
  const Plan plan = make_plan({{1, frames}, layers});
  const SyntheticProblem<float> problem(plan, plan_loss(MeanSquaredError{}), 1);
  Streamer<float> stream(plan, problem.parameters.data(), chosen_instruction_set());
  std::vector<float> x = problem.inputs;
  if (is_silent) x.assign(x.size(), 1e-40F);
  TimedCalls blocks = timed([=, y = x]() mutable { stream.run(x.data(), y.data(), x.size()); });
  const auto each = static_cast<std::size_t>(frames);
  return {.calls =
              [=](std::size_t count) {
                const std::size_t calls = (count + each - 1) / each;
                return blocks(calls) * static_cast<double>(count) /
                       static_cast<double>(calls * each);
              },
          .flops = forward_flops(plan) / frames,
          .peak = [] { return measure_peak<float>(chosen_instruction_set(), 1); }};
}

}  // namespace

std::vector<Benchmark> stream_benchmarks() {
  const std::pair<const char*, Layers> networks[] = {
      {"lstm16", {{LstmSpec{{16}}}, conv(1)}}, {"lstm40", {{LstmSpec{{40}}}, conv(1)}},
      {"gru8", {{GruSpec{{8}}}, conv(1)}},     {"gru32", {{GruSpec{{32}}}, conv(1)}},
      {"a1_standard", a1_standard()},          {"a2", a2()}};
  std::vector<Benchmark> rows;
  for (const auto& network : networks) {
    const Layers layers = network.second;
    for (const int frames : {64, 1}) {
      rows.push_back({fmt::format("stream/{}/frames:{}", network.first, frames),
                      [=] { return stream_subject(layers, frames, false); }});
    }
    rows.push_back({fmt::format("stream/{}/subnormal", network.first), [=] {
                      return against(stream_subject(layers, 64, true),
                                     stream_subject(layers, 64, false), "a signal");
                    }});
  }
  return rows;
}

}  // namespace kinglet::detail
