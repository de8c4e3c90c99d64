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
  };
  for (const auto& [message, text] : cases) EXPECT_THAT(message, testing::HasSubstr(text));
}

TEST(Lowering, PadsFirstAndLeavesOutFlattenAndIdentity) {
  using Net = Chain<Input<2, 5>, Conv<3, 3, Relu, Pad<1, 2>>, Flatten, Dense<4, Identity, NoBias>>;
  const detail::Plan plan = make_plan(detail::describe<Net>());
  ASSERT_EQ(plan.operations.size(), 4U);
  const auto& pad = std::get<detail::PadOperation>(plan.operations[0].kind);
  EXPECT_EQ(pad.before, (detail::Extent{0, 1}));
  EXPECT_EQ(pad.output.plane, (detail::Extent{1, 8}));
  EXPECT_EQ(std::get<detail::ActivationOperation>(plan.operations[2].kind).size, 18);
  EXPECT_EQ(std::get<detail::LinearOperation>(plan.operations[3].kind).parameters, 21);
  EXPECT_EQ(plan.operations[3].layer, 3);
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
