#include <algorithm>
#include <cmath>

#include "src/graph/make_plan.hpp"
#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

using detail::ConvSpec;
using detail::DenseSpec;
using detail::make_plan;
using detail::MaxPoolSpec;
using detail::Shape;
using testing::ElementsAre;
using testing::IsNan;

template <class... Entries>
constexpr Shape output_of = detail::ChainShapes<Entries...>::output;

static_assert(Small::input_size == 4 && Small::output_size == 2 && Small::parameter_count == 58);
static_assert(Chain<Input<4>, Dense<8, NoBias>>::parameter_count == 32);
static_assert(Chain<Input<4>, Dense<8, Relu, NoBias>>::parameter_count == 32);
static_assert(Chain<Input<4, 9>, Conv<6, 3, Groups<2>>>::parameter_count == 6 * 2 * 3 + 6);
static_assert(output_of<Input<2, 9>, Conv<3, 4, Stride<2>>> == Shape{3, 3});
static_assert(output_of<Input<2, 9, 9>, Conv<3, Size{3, 5}, Relu>> == Shape{3, 7, 5});
static_assert(output_of<Input<1, 9, 9>, Conv<1, 3, Pad<0, Size{1, 2}>>> == Shape{1, 8, 9});
static_assert(output_of<Input<1, 9, 9>, Conv<1, 3, Dilation<2>, Stride<Size{1, 2}>, Pad<1>>> ==
              Shape{1, 7, 4});
static_assert(output_of<Input<1, 5, 7>, MaxPool<2>> == Shape{1, 2, 3});
static_assert(output_of<Input<1, 5, 7>, MaxPool<2, CeilMode>> == Shape{1, 3, 4});
static_assert(output_of<Input<1, 1>, MaxPool<2, CeilMode>> == Shape{1, 1});
// A fourth window would start in the padding.
static_assert(output_of<Input<1, 5>, MaxPool<2, Pad<1>, CeilMode>> == Shape{1, 3});

std::string refusal(Shape input, const detail::LayerSpec& layer) {
  return error_from([&] { make_plan({input, {{layer}}}); });
}

TEST(ShapeRules, NameTheLayerItsNumberAndItsInput) {
  const detail::NetworkDescription network{{1, 12, 12},
                                           {{ConvSpec{6, {.kernel = 5}}},
                                            {MaxPoolSpec{{.kernel = 2, .stride = 2}}},
                                            {ConvSpec{16, {.kernel = 5}}}}};
  EXPECT_EQ(error_from([&] { make_plan(network); }),
            "Conv<16, 5> (layer 3): the 5x5 kernel does not fit its 6x4x4 input; use Pad or a "
            "smaller kernel");
}

TEST(ShapeRules, RefuseEveryWrongLayer) {
  constexpr int most = std::numeric_limits<int>::max();
  const std::pair<std::string, const char*> cases[] = {
      {refusal({4, 0}, DenseSpec{}), "Input<4, 0>: every dimension"},
      {refusal({}, DenseSpec{}), "one to six dimensions"},
      {refusal({1, 1, 1, 1, 1, 1, 1}, DenseSpec{}), "one to six dimensions"},
      {refusal({most, most, most}, DenseSpec{}), "more than 2147483647 values"},
      {refusal({2, 3}, DenseSpec{5}), "Dense<5> (layer 1): its 2x3 input is not flat"},
      {refusal({2}, DenseSpec{0}), "at least one output"},
      {refusal({most}, DenseSpec{most}), "more than 2147483647 parameters"},
      {refusal({9}, ConvSpec{}), "which its 9-wide input is not"},
      {refusal({1, 9}, ConvSpec{-1}), "at least one output channel"},
      {refusal({1, 9}, ConvSpec{1, {.kernel = {1, 3}}}), "Conv<1, Size{1, 3}> (layer 1): a Size"},
      {refusal({1, 9}, ConvSpec{1, {.kernel = 0}}), "must be at least 1"},
      {refusal({1, 9}, ConvSpec{1, {.stride = 0}}), "must be at least 1"},
      {refusal({1, 9}, ConvSpec{1, {.dilation = 0}}), "must be at least 1"},
      {refusal({1, 9}, ConvSpec{1, {.pad_after = -1}}), "must not be negative"},
      {refusal({1, 9}, ConvSpec{1, {.pad_after = most}}), "more than 2147483647 values"},
      {refusal({1, 9}, ConvSpec{most}), "more than 2147483647 values"},
      {refusal({1, 9}, ConvSpec{1, {.kernel = most, .dilation = most}}), "does not fit"},
      {refusal({1, 9}, ConvSpec{1, {.kernel = 4, .dilation = 3}}),
       "the 4-wide kernel does not fit"},
      {refusal({3, 9}, ConvSpec{4, {}, 2}), "Groups must divide"},
      {refusal({4, 9}, ConvSpec{3, {}, 2}), "Groups must divide"},
      {refusal({4, 9}, ConvSpec{4, {}, 0}), "Groups must divide"},
      {refusal({1, 9}, MaxPoolSpec{{.kernel = 3, .pad_before = 2}}), "at most half"},
      {refusal({1, 2}, MaxPoolSpec{{.kernel = 2, .dilation = 3, .pad_before = 1, .pad_after = 1}}),
       "only padding"},
      {refusal({1, 3}, Conv<1, 2, Pad<3>, Reflect>::spec), "narrower than its 1x3 input"},
      {refusal({1, 3}, Padding<0, 4, Circular>::spec), "no wider than its 1x3 input"},
      {refusal({1, 3}, Padding<most>::spec), "more than 2147483647 values"},
      {refusal({1, 3}, Upsample<most>::spec), "more than 2147483647 values"},
      {refusal({1, 3}, Upsample<0>::spec), "at least 1"},
      {refusal({1, 3}, Upsample<Size{2, 2}>::spec), "a Size is for two dimensions"},
      {refusal({1, 3}, ConvTranspose<1, 3, Stride<most>>::spec), "more than 2147483647 values"},
      {refusal({1, 3}, ConvTranspose<1, 2, Pad<2>>::spec), "leaves nothing"},
      {refusal({3, 3}, ConvTranspose<2, 2, Groups<2>>::spec), "Groups must divide"},
      {refusal({3}, ConvTranspose<2, 2>::spec), "which its 3-wide input is not"},
      {refusal({3}, Slice<0, 1, 1>::spec), "an axis that its 3-wide input has"},
      {refusal({3}, Slice<2, 2>::spec), "0 <= Begin < End"},
      {refusal({3}, Slice<-1, 2>::spec), "0 <= Begin < End"},
      {refusal({3, 2}, ReduceMax<1, 1>::spec), "ReduceMax<1, 1> (layer 1): a reduction names"},
      {refusal({3, 2}, ReduceSum<>::spec), "one or more axes"},
      {refusal({3}, detail::BatchNormSpec{.epsilon = -1}), "not negative"},
      {refusal({3}, detail::BatchNormSpec{.momentum = not_a_number}), "from 0 to 1"},
      {refusal({3}, detail::AddSpec{}), "at least one branch"},
      {refusal({3}, detail::ConcatSpec{}), "at least one branch"},
      {refusal({3}, Keep<"">::spec), "1 to 63 bytes"},
      {refusal({3}, Recall<"x">::spec), "no Keep before"},
  };
  for (const auto& [message, text] : cases) EXPECT_THAT(message, testing::HasSubstr(text));
}

TEST(ShapeRules, NameBothResultsThatDoNotFit) {
  const auto branches = [](const detail::LayerSpec& join) {
    const detail::LayerDescription layer{join, {}, {{ConvSpec{2}}, {ConvSpec{3, {.kernel = 2}}}}};
    return error_from([&] { make_plan({{1, 6}, {layer}}); });
  };
  const std::string misfit =
      " (layer 1): the 3x5 result of a branch does not fit the earlier 2x6 results";
  EXPECT_THAT(branches(detail::AddSpec{}), testing::StartsWith("Add" + misfit));
  EXPECT_THAT(branches(detail::ConcatSpec{}), testing::StartsWith("Concat" + misfit));
}

TEST(Lowering, PadsFirstAndLeavesOutFlattenAndIdentity) {
  using Net = Chain<Input<2, 5>, Conv<3, 3, Relu, Pad<1, 2>>, Flatten, Dense<4, Identity, NoBias>>;
  const detail::Plan plan = make_plan(detail::describe<Net>());
  const auto& operations = plan.graph.operations;
  ASSERT_EQ(operations.size(), 4);
  const auto& pad = std::get<detail::op::Move>(operations[0].primitive);
  EXPECT_EQ(pad.axes[2].offset, -1);
  EXPECT_EQ(pad.output, (Shape{2, 1, 8}));
  EXPECT_TRUE(operations[2].is<detail::op::Map>());
  EXPECT_EQ(plan.graph.values[operations[2].outputs[0]].size, 18);
  EXPECT_EQ(std::get<detail::op::Linear>(operations[3].primitive).parameters, 21);
  EXPECT_EQ(operations[3].layer, 3);
  EXPECT_EQ(plan.layers[0].tensors[0].shape, (Shape{3, 2, 3}));
  EXPECT_EQ(plan.parameter_count, Net::parameter_count);
}

TEST(Conventions, PaddingNeverWinsAPool) {
  const Model<Chain<Input<1, 4>, MaxPool<2, Pad<1>>>> model;
  EXPECT_THAT(model.predict({-1, -2, -3, -4}), ElementsAre(-1, -2, -4));
}

TEST(Conventions, NanPassesThroughReluAndMaxPool) {
  const Model<Chain<Input<1, 2>, Apply<Relu>, MaxPool<2>>> model;
  std::vector<float> x(2 * 33, 1);
  x[0] = x[65] = not_a_number;
  const std::vector<float> y = model.predict(x);
  EXPECT_THAT((std::array{y[0], y[1], y[31], y[32]}), ElementsAre(IsNan(), 1, 1, IsNan()));
}

}  // namespace
}  // namespace kinglet::test
