// The single-sample kernels against the reference, on every instruction set.

#include <fmt/format.h>

#include <kinglet/kinglet.hpp>
#include <set>

#include "src/graph/make_plan.hpp"
#include "src/prediction/sample_program.hpp"
#include "tests/prediction/sweeps.hpp"
#include "tests/support/custom_layers.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::NetworkDescription;
using detail::Sliding;

TEST(OneSample, DenseOfEverySize) {
  const std::vector activations = every_activation_path();
  std::size_t turn = 0;
  for (const int inputs : {1, 2, 3, 7, 8, 9, 16, 17, 37, 64, 131}) {
    for (const int outputs : {1, 2, 3, 4, 5, 8, 9, 16, 17, 24, 33, 48, 55, 64, 65, 100, 129, 250}) {
      if (++turn % 5 != 0 && sweeps_are_sampled()) continue;
      SCOPED_TRACE(fmt::format("{} to {}", inputs, outputs));
      check(
          {{inputs},
           {{detail::DenseSpec{outputs, turn % 4 != 0}, activations[turn % activations.size()]}}});
    }
  }
}

// It writes the caller's y itself, unless another step follows.
TEST(OneSample, ALastDenseWithFewOutputs) {
  for (const int inputs : {5, 8, 13, 16, 40, 257}) {
    for (int outputs = 1; outputs <= 4; ++outputs) {
      SCOPED_TRACE(fmt::format("{} to {}", inputs, outputs));
      const detail::LayerDescription head{detail::DenseSpec{outputs, inputs % 2 == 0}};
      check({{3}, {dense(inputs), head}});
      check({{3}, {dense(inputs), head, batch_norm()}});
      check({{3}, {dense(inputs), head, {Softmax::spec}}});
    }
  }
}

TEST(OneSample, ConvInEveryLayout) {
  Picker pick;
  std::set<std::pair<int, bool>> layouts;
  for (int turn = 0; turn < sweep_length();) {
    const bool is_depthwise = turn % 7 == 0;
    const int groups = is_depthwise ? pick.from(2, 35) : pick.from(0, 1) == 0 ? 1 : pick.from(2, 3);
    const Shape input = pick.image(groups * (is_depthwise ? 1 : pick.from(1, 3)));
    const int rank = input.rank;
    const detail::ConvSpec spec{
        groups * (is_depthwise           ? 1
                  : pick.from(0, 3) == 0 ? pick.from(9, 70)
                                         : pick.from(1, 8)),
        {pick.sizes(rank, 1, 4), pick.sizes(rank, 1, pick.from(1, 3)),
         pick.sizes(rank, 1, pick.from(1, 2)), pick.sizes(rank, 0, pick.from(0, 2)),
         pick.sizes(rank, 0, pick.from(0, 2))},
        groups,
        pick.from(0, 3) != 0};
    const detail::Inferred result = spec.infer(input);
    if (result.refused || result.output.size() > 3000) continue;
    SCOPED_TRACE(++turn);
    const NetworkDescription network{input, {{spec, turn % 2 == 0 ? relu() : std::nullopt}}};
    check(network);
    if (turn % 3 == 0) check({input, {{spec}, batch_norm(network.layers[0].activation)}});
    const detail::Plan plan = detail::make_plan(network);
    for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
      for (const auto& step : detail::make_sample_program<float>(plan, set).steps) {
        if (std::holds_alternative<detail::sample::call::Conv>(step.call)) {
          layouts.emplace(step.conv.block, step.conv.compacts);
        }
      }
    }
  }
  // Six blocks of positions, compacted or not, and five of channels.
  if (!sweeps_are_sampled()) {
    const bool has_widest =
        detail::supported_instruction_sets().back() == detail::InstructionSet::avx512;
    EXPECT_EQ(layouts.size(), has_widest ? 19U : 17U);
  }
}

TEST(OneSample, ConvTransposeOfEveryShape) {
  Picker pick;
  for (int turn = 0; turn < sweep_length() / 2;) {
    const int groups = pick.from(0, 1) == 0 ? 1 : pick.from(2, 3);
    const Shape input = pick.image(groups * pick.from(1, 5));
    const int rank = input.rank;
    const detail::ConvTransposeSpec spec{
        groups * pick.from(1, 4),
        {pick.sizes(rank, 1, 4), pick.sizes(rank, 1, pick.from(1, 3)),
         pick.sizes(rank, 1, pick.from(1, 2)), pick.sizes(rank, 0, pick.from(0, 2)),
         pick.sizes(rank, 0, pick.from(0, 2))},
        pick.sizes(rank, 0, pick.from(0, 1)),
        groups,
        pick.from(0, 1) != 0};
    const detail::Inferred result = spec.infer(input);
    if (result.refused || result.output.size() > 3000) continue;
    SCOPED_TRACE(++turn);
    check({input, {{spec}}});
  }
  check({{9, 1, 1}, {{ConvTranspose<5, 4, Stride<1 << 30>>::spec}}});
}

TEST(OneSample, PoolsOfEveryShape) {
  Picker pick;
  for (int turn = 0; turn < sweep_length();) {
    const Shape input = pick.image(pick.from(1, 3));
    const int rank = input.rank;
    Sliding sliding{pick.sizes(rank, 1, 5), pick.sizes(rank, 1, 4), 1,
                    pick.sizes(rank, 0, pick.from(0, 2)), pick.sizes(rank, 0, pick.from(0, 2))};
    if (pick.from(0, 9) == 0) sliding = {.kernel = 2, .stride = 2};
    const bool ceil_mode = pick.from(0, 1) == 0;
    const bool averages = turn % 2 == 0;
    if (!averages) sliding.dilation = pick.sizes(rank, 1, pick.from(1, 3));
    if (detail::MaxPoolSpec{sliding, ceil_mode}.infer(input).refused) continue;
    SCOPED_TRACE(++turn);
    check({input,
           {averages ? avg_pool(sliding, ceil_mode, pick.from(0, 1) == 0)
                     : max_pool(sliding, ceil_mode)}});
  }
}

// No layer builds this primitive, so it is an AvgPool that does not divide.
TEST(OneSample, AWindowThatOnlySums) {
  for (const Sliding sliding : {Sliding{2, 2}, Sliding{2, 1, 1, 1, 1}}) {
    Expected expected({{2, 6, 19}, {avg_pool(sliding)}}, 1);
    std::get<detail::op::WindowSum>(expected.plan.graph.operations[0].primitive).averages = false;
    for (double& output : expected.outputs) output *= 4;
    expected.tolerance *= 4;
    check(expected);
  }
}

TEST(OneSample, ReductionsOverAnyAxes) {
  using enum detail::Reduction;
  for (const detail::Reduction kind : {sum, mean, max, min}) {
    for (const Shape input : {Shape{3, 5, 2}, Shape{2, 9, 17}, Shape{16, 1, 8}}) {
      for (const Shape axes : {Shape{0}, Shape{1}, Shape{2}, Shape{0, 2}, Shape{0, 1, 2}}) {
        SCOPED_TRACE(fmt::format("kind {}, {} values, {} axes from {}", static_cast<int>(kind),
                                 input.size(), axes.rank, axes[0]));
        check({input, {{detail::ReduceSpec{kind, axes}}}});
      }
    }
  }
}

// A straight sum of so many equal terms is off by thousands of roundings.
TEST(OneSample, LongReductionsKeepTheirAccuracy) {
  constexpr int length = 20'000;
  for (const int axis : {0, 1}) {
    const Shape input = axis == 0 ? Shape{length, 2} : Shape{2, length};
    Expected expected({input, {{detail::ReduceSpec{detail::Reduction::mean, {axis}}}}}, 1);
    std::ranges::fill(expected.inputs, 0.1F);
    std::ranges::fill(expected.outputs, 0.1F);
    expected.tolerance = 0.1 * (64 + length / 64.0) / 4;  // two levels of sums
    check(expected);
  }
}

TEST(OneSample, AStrideFarBeyondTheInput) {
  const Sliding once{.kernel = 2, .stride = 1 << 30};
  check({{2, 3, 5}, {conv(3, once)}});
  check({{2, 3, 5}, {max_pool(once)}});
}

TEST(OneSample, LayersOverAWholeSample) {
  for (const int size : {1, 2, 3, 7, 8, 9, 17, 33, 1100}) {
    for (const Shape input : {Shape{size}, Shape{3, size}, Shape{size, 2}, Shape{2, 3, size}}) {
      SCOPED_TRACE(fmt::format("{} values of rank {}", input.size(), input.rank));
      check({input, {{Softmax::spec}}});
      check({input, {{LogSoftmax::spec}}});
      check({input, {{LayerNorm::spec}}});
      // With a small epsilon, a short row of nearly equal values magnifies its mean's rounding.
      check({input, {{LayerNormWith<LastAxis, Epsilon<0.5>>::spec}}});
      check({input, {{LayerNormWith<LastAxis, Epsilon<0.5>, NoBias>::spec}}});
      check({input, {{LayerNormWith<NoWeight>::spec}}});
      check({input, {{Normalize::spec}}});
      check({input, {batch_norm()}});
      check({input, {{PRelu::spec}}});
      if (input.rank > 1) check({input, {{GlobalAvgPool::spec}}});
    }
  }
  check({{5}, {{Permute<0>::spec}}});
  check({{2, 3, 4, 5}, {{Permute<2, 0, 3, 1>::spec}}});
}

TEST(OneSample, EachKindOfLayerFirstAndAfterAnother) {
  for (const detail::LayerDescription& layer : every_kind_of_layer()) {
    SCOPED_TRACE(layer.spec.index());
    check({{4, 9}, {layer}});
    check({{2, 11}, {conv(4, {.kernel = 3}), layer, flatten(), dense(3)}});
  }
  check({{5}, {residual({residual({dense(5, relu())}), dense(9), dense(5)}), residual({})}});
}

TEST(OneSample, TheWorkloads) {
  for (const char* name : {"lenet", "opnorm", "matexp"}) check(detail::workload(name).network);
}

TEST(ManySamples, AroundTheWidthOfAPanel) {
  for (const std::size_t samples : {2U, 7U, 13U, 16U, 17U, 31U, 33U, 300U}) {
    SCOPED_TRACE(samples);
    for (const detail::Workload& sampler : detail::layer_samplers())
      check(sampler.network, samples);
  }
  check({{4, 9}, {{Custom<NeighbourProducts>::spec}, dropout(0.5)}}, 37);
  check({{20000}, {dense(1)}}, 17);  // too large for tiles
}

}  // namespace
}  // namespace kinglet::test
