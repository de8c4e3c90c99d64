// Every kernel against the reference, on every instruction set, with sizes on both sides of the
// vector, block, panel and tile widths.

#include <fmt/format.h>
#include <gtest/gtest.h>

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

// The gate of an activation runs inside whichever kernel comes after it.
TEST_F(Sweep, EachActivationBeforeEachKernel) {
  const std::vector<detail::LayerDescription> followers{conv(7, {.kernel = 2}),
                                                        conv(2, {.kernel = 2, .pad_before = 1}),
                                                        max_pool({.kernel = 2}),
                                                        apply(relu()),
                                                        apply(hyperbolic()),
                                                        apply(swish()),
                                                        flatten()};
  for (const MaybeActivation& activation : every_activation_path()) {
    for (const detail::LayerDescription& follower : followers) {
      check({{2, 9}, {conv(7, {.kernel = 3}, activation), follower}}, 21);
      check({{2, 9}, {apply(activation), follower}}, 21);
    }
  }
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
