// Every kernel against the reference, on every instruction set, with sizes on both sides of the
// vector, block, panel and tile widths.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "src/graph/make_plan.hpp"
#include "src/schedule/schedule.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using detail::Sliding;

class Sweep : public ::testing::Test {
 protected:
  void check(const detail::NetworkDescription& network, std::size_t samples,
             const detail::LossPlan& loss = squared_error()) {
    if (cases_++ % 7 != 0 && sweeps_are_sampled()) return;
    SCOPED_TRACE(fmt::format("case {}, {} samples", cases_, samples));
    Comparison(network, loss, samples).check(cpu_backends());
  }

 private:
  int cases_ = 0;
};

TEST_F(Sweep, BatchSizes) {
  const detail::NetworkDescription network{
      {2, 5}, {conv(3, {.kernel = 2}, relu()), max_pool({.kernel = 2}), flatten(), dense(17)}};
  for (const int middle : {2, 5, 8, 11, 16, 32, 64, 96, 128, 256}) {
    for (int samples = middle - 1; samples <= middle + 1; ++samples) {
      check(network, static_cast<std::size_t>(samples));
      check(network, static_cast<std::size_t>(samples), detail::CrossEntropyPlan{});
    }
  }
}

TEST_F(Sweep, DenseSizes) {
  for (const int inputs : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 65}) {
    for (const int outputs : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 16, 17, 33}) {
      SCOPED_TRACE(fmt::format("{} to {}", inputs, outputs));
      check({{inputs}, {dense(outputs)}}, 19);
    }
  }
}

// Large layers get tiles of their own size, and the other kernel of the weight gradient.
TEST_F(Sweep, WideDense) {
  for (const std::size_t samples : {100U, 1U, 33U, 130U}) {
    check({{203}, {dense(129, relu()), dense(67, hyperbolic()), dense(3)}}, samples);
  }
}

TEST_F(Sweep, ConvChannels) {
  for (const int inputs : {1, 2, 5, 7, 16}) {
    for (const int outputs : {1, 2, 5, 6, 8, 9, 33}) {
      for (const int side : {3, 4, 11}) {
        check({{inputs, side, side + 1}, {conv(outputs, {.kernel = 3})}}, 17);
      }
    }
  }
}

TEST_F(Sweep, ConvWindows) {
  for (const int kernel : {1, 2, 3, 5}) {
    for (const int stride : {1, 2, 3}) {
      for (const int dilation : {1, 2}) {
        for (const int pad : {0, 1, 4}) {
          SCOPED_TRACE(fmt::format("{} by {}, dilation {}, pad {}", kernel, stride, dilation, pad));
          check({{2, 13}, {conv(3, {kernel, stride, dilation, pad, pad})}}, 9);
          check({{2, 9, 10}, {conv(3, {{kernel, 3}, {stride, 2}, dilation, {pad, 0}, {1, pad}})}},
                9);
        }
      }
    }
  }
}

TEST_F(Sweep, ConvGroupsAndNoBias) {
  for (const int groups : {2, 3, 6}) {
    for (const int each : {1, 2, 7, 20}) {
      for (const int side : {3, 8}) {
        detail::LayerDescription layer = conv(groups * each, {.kernel = 3}, relu(), groups);
        std::get<detail::ConvSpec>(layer.spec).has_bias = each != 2;
        check({{12, side, side}, {layer}}, 10);
      }
    }
  }
}

TEST_F(Sweep, PoolWindows) {
  for (const int kernel : {1, 2, 3, 4}) {
    for (const int stride : {1, 2, 3, 5}) {
      for (const bool ceil_mode : {false, true}) {
        for (const int dilation : {1, 2}) {
          const Sliding sliding{kernel, stride, dilation, (kernel - 1) / 2, kernel / 2};
          check({{3, 11}, {max_pool({kernel, stride, dilation}, ceil_mode)}}, 9);
          check({{2, 7, 8}, {conv(3, {}, relu()), max_pool(sliding, ceil_mode)}}, 9);
        }
      }
    }
  }
}

TEST_F(Sweep, AvgPoolWindows) {
  for (const int kernel : {1, 2, 3, 4}) {
    for (const int stride : {1, 2, 3, 5}) {
      for (const bool ceil_mode : {false, true}) {
        for (const bool counts_padding : {false, true}) {
          const Sliding line{kernel, stride, 1, kernel / 2, kernel / 2};
          const Sliding plane{{kernel, 3}, {2, stride}, 1, {(kernel - 1) / 2, 1}, {kernel / 2, 0}};
          check({{3, 11}, {avg_pool(line, ceil_mode, counts_padding)}}, 9);
          check({{2, 7, 8}, {avg_pool(plane, ceil_mode, counts_padding)}}, 9);
        }
      }
    }
  }
}

// On both sides of an item's run of features, and of a run of a sum.
TEST_F(Sweep, ShapesOfSoftmaxNormsAndGlobalPool) {
  for (const Shape shape : {Shape{1},
                            {5},
                            {16},
                            {17},
                            {64},
                            {131},
                            {3, 1},
                            {1, 17},
                            {5, 3, 11},
                            {2, 65},
                            {2, 3, 2, 2}}) {
    check({shape, {{Softmax::spec}}}, 11);
    check({shape, {{LogSoftmax::spec}}}, 11);
    check({shape, {{Normalize::spec}}}, 11);
    check({shape, {{LayerNormWithEpsilon<0.1>::spec}}}, 11);
    if (shape.rank > 1) check({shape, {{GlobalAvgPool::spec}}}, 11);
  }
}

TEST_F(Sweep, Permutations) {
  Shape axes{0, 1, 2, 3};
  do {
    check({{2, 3, 4, 5}, {{detail::PermuteSpec{axes}}}}, 3);
  } while (std::next_permutation(axes.dimensions, axes.dimensions + axes.rank));
}

TEST_F(Sweep, Residuals) {
  for (const MaybeActivation& activation : every_activation_path()) {
    const auto block = residual({dense(3, activation), dense(5, activation)});
    check({{5}, {block, block, apply(activation)}}, 21);
    check({{5}, {dense(5, activation), residual({block, apply(activation), block})}}, 21);
    check({{5}, {apply(activation), residual({})}}, 21);
    // ReLU and MaxPool change places, but not across either end of a Residual.
    const auto pool = max_pool({.kernel = 3, .pad_before = 1, .pad_after = 1});
    check({{2, 5}, {apply(activation), residual({pool, apply(activation)}), pool}}, 21);
  }
}

// The gate of an activation runs inside whichever kernel comes after it.
TEST_F(Sweep, EachActivationBeforeEachKernel) {
  for (const MaybeActivation& activation : every_activation_path()) {
    for (const detail::LayerDescription& follower : every_kind_of_layer()) {
      check({{2, 7}, {conv(4, {.kernel = 3}, activation), follower}}, 21);
      check({{4, 5}, {apply(activation), follower}}, 21);
    }
  }
}

// An activation overwrites the output of the layer before it, or runs inside its kernel.
TEST_F(Sweep, EachActivationAfterEachKernel) {
  for (const MaybeActivation& activation : every_activation_path()) {
    for (const detail::LayerDescription& leader : every_kind_of_layer()) {
      check({{4, 5}, {leader, apply(activation)}}, 21);
    }
  }
}

TEST_F(Sweep, EachKindOfLayerOverSeveralTiles) {
  for (const detail::LayerDescription& layer : every_kind_of_layer()) {
    for (const std::size_t samples : {1U, 33U, 257U}) check({{4, 3}, {layer}}, samples);
  }
}

TEST_F(Sweep, Relu6ReachesItsCeiling) {
  const auto widen = detail::trace_activation([](auto x) { return 8 * x; });
  check({{20}, {apply(widen), apply(relu6()), dense(2)}}, 21);
}

TEST(Samplers, MatchTheReference) {
  for (const detail::Workload& sampler : detail::layer_samplers()) {
    SCOPED_TRACE(sampler.name);
    const Comparison comparison(sampler.network, sampler.loss, sampler.batch_size);
    comparison.check(cpu_backends());
    comparison.check_training(cpu_backends(), 16);
  }
}

TEST(Samplers, HoldEveryBuiltInLayerAndEveryFinish) {
  std::set<std::size_t> kinds{detail::LayerSpec(detail::CustomSpec{}).index()};
  std::set<detail::EpilogueId> epilogues;
  const detail::Machine machine{4, 2, 6, 3, 1, 4};
  for (const detail::Workload& sampler : detail::layer_samplers()) {
    const detail::Plan plan = detail::make_plan(sampler.network);
    for (const auto& layer : plan.layers) kinds.insert(layer.description.spec.index());
    const auto schedule = make_schedule(plan, sampler.loss, detail::training_passes, machine);
    for (const detail::Launch& launch : schedule.launches) {
      if (const auto* call = std::get_if<detail::KernelCall>(&launch.call)) {
        epilogues.insert(call->epilogue);
      }
    }
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<detail::LayerSpec>);
  EXPECT_EQ(epilogues.size(), detail::epilogue_names.size());
}

TEST_F(Sweep, Losses) {
  const detail::ElementwiseLossPlan quartic{
      detail::trace_loss([](auto output, auto target) { return pow(output - target, 4); })};
  for (const int outputs : {1, 2, 15, 16, 17, 129, 300}) {
    check({{3}, {dense(outputs, logistic())}}, 11, quartic);
    check({{3}, {dense(outputs)}}, 11, detail::CrossEntropyPlan{});
  }
}

}  // namespace
}  // namespace kinglet::test
