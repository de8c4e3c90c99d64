// Streams on each instruction set, and their recurrent kernel on one sample.

#include <gmock/gmock.h>

#include "src/graph/make_plan.hpp"
#include "src/prediction/streamer.hpp"
#include "tests/prediction/sweeps.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/streams.hpp"

namespace kinglet::test {
namespace {

using detail::LayerDescription;
using ::testing::HasSubstr;
using ::testing::StartsWith;

LayerDescription cell(bool is_lstm, const detail::RecurrentSpec& spec) {
  if (is_lstm) return {detail::LstmSpec{spec}};
  return {detail::GruSpec{spec}};
}

TEST(OneSample, RecurrentLayersWithEveryOption) {
  Picker pick;
  for (int i = 0; i < (sweeps_are_sampled() ? 16 : 48); ++i) {
    const detail::RecurrentSpec spec{pick.from(1, i % 3 == 0 ? 41 : 9), (i & 2) != 0, (i & 4) != 0,
                                     (i & 8) != 0};
    SCOPED_TRACE(i);
    check({{pick.from(1, 5), pick.from(1, 40)}, {cell(i % 2 == 0, spec)}});
  }
}

TEST(Streams, CellsOfEachWidth) {
  for (const int hidden : {1, 8, 16, 17, 40}) {
    for (const bool is_lstm : {true, false}) {
      check_stream({{3, 90}, {cell(is_lstm, {hidden, hidden % 2 == 1})}}, {1, 17, 70});
    }
  }
}

// The histories wrap at every alignment.
TEST(Streams, LongSignalsThroughShortAndLongHistories) {
  for (const int dilation : {1, 8, 63, 300}) {
    const LayerDescription causal = conv(5, {3, 1, dilation, 2 * dilation});
    check_stream({{2, 1500}, {causal}}, {64});
    check_stream({{2, 1500}, {causal}}, {61, 1, 64, 7});
  }
}

TEST(Streams, LayerNormOverChannels) {
  const LayerDescription turn{detail::PermuteSpec{{1, 0}}};
  const LayerDescription norm = detail::describe_layer<LayerNormWith<LastAxis>>();
  for (const int channels : {1, 7})
    check_stream({{channels, 70}, {turn, norm, apply(swish()), turn}}, {9});
}

TEST(Streams, PoolsOverTwoFramesWithTheirOwnPadding) {
  check_stream({{2, 70}, {max_pool({2, 1, 1, 1})}}, {9});
  for (const bool counts : {true, false})
    check_stream({{2, 70}, {avg_pool({2, 1, 1, 1}, false, counts)}}, {9});
}

std::string refusal_of(const std::vector<LayerDescription>& layers, Shape input = {2, 12}) {
  const detail::Plan plan = detail::make_plan({input, layers});
  return error_from([&] {
    detail::Streamer<float>(plan, std::vector<float>(plan.stored_count()).data(),
                            detail::chosen_instruction_set());
  });
}

template <class Layer>
void expect_refusal(const std::string& name, const std::string& reason) {
  const std::string message =
      refusal_of({conv(2, {}), detail::describe_layer<Layer>(), apply(relu())});
  EXPECT_THAT(message, testing::AllOf(StartsWith(name), HasSubstr("(layer 2)"), HasSubstr(reason)));
}

TEST(Streams, NameTheLayerThatCannotStream) {
  const std::string ahead = "looks ahead";
  expect_refusal<Conv<2, 3, Pad<1>>>("Conv", ahead);
  expect_refusal<Conv<2, 3>>("Conv", ahead);
  expect_refusal<Conv<2, 3, Causal, Reflect>>("Conv", ahead);
  expect_refusal<Gru<2, Bidirectional>>("Gru", ahead);
  expect_refusal<Slice<1, 12, 1>>("Slice", ahead);

  const std::string frames = "one frame for each frame";
  expect_refusal<Conv<2, 3, Causal, Stride<2>>>("Conv", frames);
  expect_refusal<Lstm<2, LastStep>>("Lstm", frames);
  expect_refusal<GlobalAvgPool>("GlobalAvgPool", frames);
  expect_refusal<ReduceMax<1>>("ReduceMax", frames);
  expect_refusal<Upsample<2>>("Upsample", frames);
  expect_refusal<LayerNorm>("LayerNorm", frames);
  expect_refusal<LayerNormWith<LastAxis>>("LayerNorm", frames);
  expect_refusal<ConvTranspose<2, 1>>("ConvTranspose", "cannot run");
  expect_refusal<Conv<2, 2, Causal, Dilation<9'000'000>>>("Conv", "8388608 frames");

  EXPECT_THAT(refusal_of({conv(2, {3, 1, 1, 2, 2})}), HasSubstr(frames));
  EXPECT_THAT(refusal_of({flatten(), dense(24)}), StartsWith("Dense"));
  EXPECT_THAT(refusal_of({flatten()}),
              HasSubstr("Flatten (layer 1): a stream needs a network from"));
  EXPECT_THAT(refusal_of({dense(2)}, {4}), StartsWith("Input<4>: a stream needs"));
}

TEST(Streams, IgnoreALayerThatTheOutputDoesNotNeed) {
  check_stream({{2, 12}, {keep("x"), conv(2, {3}), recall("x"), conv(1, {})}}, {5});
}

}  // namespace
}  // namespace kinglet::test
