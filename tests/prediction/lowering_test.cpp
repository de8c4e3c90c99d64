// Which steps a graph is lowered to for one sample, the memory they take, and what they compute.

#include <gmock/gmock.h>

#include <kinglet/detail/sample/lower.hpp>
#include <kinglet/kinglet.hpp>

#include "src/expression/known_activations.hpp"
#include "src/graph/make_plan.hpp"
#include "tests/prediction/sweeps.hpp"

namespace kinglet::test {
namespace {

using detail::LayerDescription;
using detail::NetworkDescription;
using detail::sample::Steps;
using ::testing::ElementsAre;
namespace call = detail::sample::call;

constexpr int lanes = 8;

Steps lowered(const NetworkDescription& network, bool owns_weights = true) {
  detail::Graph graph = detail::make_plan(network).graph;
  return detail::sample::lower(graph, {lanes, owns_weights}, [](const detail::Expression& map) {
    return detail::computes<Relu>(map) ? detail::sample::Fused::relu : detail::sample::Fused::none;
  });
}

// All but the copies in and out. It also checks what the network computes.
std::vector<std::size_t> calls_of(const NetworkDescription& network, bool owns_weights = true) {
  check(network);
  std::vector<std::size_t> kinds;
  const Steps steps = lowered(network, owns_weights);
  for (const detail::sample::Step& step : steps.list) {
    if (!std::holds_alternative<call::Copy>(step.call)) kinds.push_back(step.call.index());
  }
  return kinds;
}

template <class Call>
const std::size_t kind = detail::sample::Call(Call{}).index();

TEST(Lowering, FoldsABatchNormAndItsReluIntoALinear) {
  for (const bool has_bias : {true, false}) {
    for (const int outputs : {1, 3, 100}) {
      EXPECT_THAT(calls_of({{70}, {{detail::DenseSpec{outputs, has_bias}}, batch_norm(relu())}}),
                  ElementsAre(kind<call::Dense>));
    }
  }
  const NetworkDescription image = detail::describe<
      Chain<Input<2, 5, 9>, Conv<4, 3, Pad<1>, NoBias>, Dropout<0.5>, BatchNorm, Apply<Relu>>>();
  EXPECT_THAT(calls_of(image), ElementsAre(kind<call::Conv>));
  EXPECT_THAT(calls_of(image, false),
              ElementsAre(kind<call::Conv>, kind<detail::op::BatchNorm>, kind<call::Rectify>));
}

TEST(Lowering, LeavesABatchNormThatWeightsCannotHold) {
  const std::size_t norm = kind<detail::op::BatchNorm>;
  EXPECT_THAT(calls_of({{5}, {dense(4, relu()), batch_norm()}}),
              ElementsAre(kind<call::Dense>, norm));
  EXPECT_THAT(calls_of({{2, 9}, {conv(3, {.kernel = 2}), flatten(), batch_norm()}}),
              ElementsAre(kind<call::Conv>, norm));
}

TEST(Lowering, FusesNothingWhoseInputIsReadAgain) {
  EXPECT_THAT(calls_of({{5}, {dense(4), residual({batch_norm()})}}),
              ElementsAre(kind<call::Dense>, kind<detail::op::BatchNorm>, kind<call::Add>));
  EXPECT_THAT(calls_of({{5}, {dense(4), residual({apply(relu())})}}),
              ElementsAre(kind<call::Dense>, kind<call::Rectify>, kind<call::Add>));
  EXPECT_THAT(calls_of({{2, 5}, {{Padding<1>::spec}, residual({conv(2, {})})}}),
              ElementsAre(kind<detail::sample::MoveStep>, kind<call::Conv>, kind<call::Add>));
}

TEST(Lowering, DropsWhatTheOutputDoesNotNeed) {
  EXPECT_THAT(calls_of({{5}, {dense(4), keep("a"), dense(9), recall("a"), apply(relu())}}),
              ElementsAre(kind<call::Dense>));
  EXPECT_THAT(calls_of({{5}, {dropout(0.5)}}), ElementsAre());
}

TEST(Lowering, MemoryFollowsTheLiveValues) {
  const auto room = [](int size) { return detail::sample::buffer_size(size, lanes); };
  const auto twenty = [](const LayerDescription& layer) {
    return lowered({{64}, std::vector(20, layer)}).values_size;
  };
  EXPECT_EQ(twenty(apply(swish())), room(64));
  EXPECT_EQ(twenty(dense(64, swish())), 2 * room(64));
  EXPECT_EQ(twenty(residual({dense(64, relu()), dense(64)})), 3 * room(64));
  // The third value does not fit where the first was.
  EXPECT_EQ(lowered({{5}, {dense(80), dense(400), dense(96), dense(300)}}).values_size,
            room(400) + room(96));
}

// It keeps the shape [4][9], and may read any earlier result.
LayerDescription random_layer(Picker& pick, int depth) {
  const auto branch = [&] {
    std::vector<LayerDescription> layers(static_cast<std::size_t>(pick.from(0, 2)));
    for (LayerDescription& layer : layers) layer = random_layer(pick, depth - 1);
    return block(layers);
  };
  const std::string_view name = pick.from(0, 1) == 0 ? "a" : "b";
  switch (pick.from(0, depth == 0 ? 6 : 11)) {
    case 0:
      return conv(4, {.kernel = 3, .pad_before = 1, .pad_after = 1});
    case 1:
      return batch_norm();
    case 2:
      return apply(relu());
    case 3:
      return apply(hyperbolic());
    case 4:
      return dropout(0.5);
    case 5:
      return keep(name);
    case 6:
      return recall(name);
    case 7:
      return add({branch(), branch(), branch()});
    case 8:
      return multiply({branch(), block({branch(), apply(logistic()), slice(2, 3, 1)})});
    case 9:
      return combine({branch(), branch(), block({branch(), slice(1, 2)})});
    case 10:
      return concat({block({branch(), slice(1, 4)}), block({branch(), slice(0, 1)})});
    default:
      return residual({branch()});
  }
}

TEST(Lowering, GraphsWithFanOut) {
  Picker pick;
  for (int turn = 0; turn < sweep_length() / 2; ++turn) {
    SCOPED_TRACE(turn);
    NetworkDescription network{{4, 9}, {keep("a"), keep("b")}};
    for (int i = 0; i < 4; ++i) network.layers.push_back(random_layer(pick, 2));
    check(network);
  }
}

TEST(Lowering, BranchesThatReadTheCallersInput) {
  check({{5}, {concat({block({}), dense(40), block({}), apply(relu()), dense(40)})}});
  check({{5}, {add({block({}), block({})})}});
}

}  // namespace
}  // namespace kinglet::test
