// Values that are read twice or not at all, and BatchNorm's statistics, against the reference.

#include <gtest/gtest.h>

#include "src/model/layer_parameters.hpp"
#include "tests/support/comparison.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using Layers = std::vector<detail::LayerDescription>;

void check(Shape input, const Layers& layers, std::size_t samples = 21, int threads = 1) {
  Comparison({input, layers}, squared_error(), samples).check(cpu_backends(threads));
}

// No layer may overwrite a value, or its gradient, that another branch still needs.
TEST(Branches, EachKindOfLayerSharesItsInputAndItsOutput) {
  for (const detail::LayerDescription& layer : every_kind_of_layer()) {
    const auto branch = block({layer, keep("result"), apply(relu()), flatten()});
    check({4, 3}, {conv(4, {}, relu()),
                   concat({branch, flatten(), branch, block({recall("result"), flatten()})})});
  }
}

TEST(Branches, OneValueAsEveryOperand) {
  for (const auto join : {add, multiply, concat, combine}) {
    for (const std::size_t count : {1U, 2U, 3U}) {
      const auto joined = join(Layers(count, block({})));
      check({5}, {joined});
      check({5}, {dense(3, hyperbolic()), joined, apply(relu())});
    }
  }
}

TEST(Branches, EachAxisIsBroadcast) {
  const Layers parts{
      slice(1, 2, 0), slice(0, 1, 1), slice(3, 4, 2), {ReduceMean<0, 2>::spec}, block({})};
  for (const auto join : {add, multiply, combine}) {
    for (const auto& first : parts) {
      for (const auto& second : parts) check({2, 3, 4}, {join({first, second})}, 5);
    }
  }
}

TEST(Branches, UnreadOnesGetAGradientOfZero) {
  check({3}, {keep("x"), dense(4), recall("x")});
  check({3}, {dense(5, relu()), keep("h"), dense(4), batch_norm(), recall("h"), dense(2)});
  check({3}, {dense(3), keep("h"), apply(relu()), dropout(0.5), recall("h")});
}

// Spare lanes, several panels and several tiles, on fewer and on more threads than channels.
TEST(BatchNorm, TakesTheStatisticsOfTheWholeBatch) {
  for (const Shape shape : {Shape{1}, {19}, {1, 70}, {5, 3}, {3, 4, 5}, {2, 3, 2, 2}}) {
    for (const std::size_t samples : {7U, 16U, 65U, 600U}) {
      SCOPED_TRACE(testing::Message() << shape.size() << " values, " << samples << " samples");
      for (const int threads : {1, 4}) {
        check(shape, {{PRelu::spec}, batch_norm(hyperbolic())}, samples, threads);
      }
    }
  }
}

// The first BatchNorm has no layer before it, and nothing reads the second.
TEST(BatchNorm, UpdatesMoveTheRunningStatisticsOfThoseNotFrozen) {
  const detail::LayerDescription quick{detail::BatchNormSpec{.epsilon = 0.1, .momentum = 0.75}};
  const Comparison comparison(
      {{2, 6},
       {batch_norm(), conv(3, {.kernel = 2}), keep("h"), batch_norm(), recall("h"), quick,
        apply(hyperbolic()), flatten(), dense(4), batch_norm()}},
      squared_error(), 45);
  comparison.check_training(cpu_backends(3), 19);
  for (const auto& [first, last] : {std::pair{1, 1}, {1, 4}, {4, 4}, {6, 6}, {2, 9}, {10, 10}}) {
    SCOPED_TRACE(testing::Message() << "layers " << first << " to " << last << " are frozen");
    const auto [begin, end] = detail::parameter_bounds("test", comparison.plan(), first, last);
    comparison.check_training(cpu_backends(), 19, {begin, end});
  }
}

}  // namespace
}  // namespace kinglet::test
