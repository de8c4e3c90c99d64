#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <kinglet/detail/float_mode.hpp>

#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

constexpr std::size_t length = 200;
using Amp = Chain<Input<1, length>, Conv<3, 2, Causal, Dilation<70>>, Lstm<5, InitialState>,
                  Conv<1, 1>, Slice<50, length, 1>>;

class Streaming : public testing::Test {
 protected:
  static std::vector<float> outputs_of(detail::StreamCore<float>& stream,
                                       std::vector<float> signal) {
    stream(signal, signal);
    return signal;
  }

  Model<Amp> model_{Seed{1}};
  Stream<Amp> stream_{model_};
  std::vector<float> x_ = noise(length);
};

TEST_F(Streaming, GivesTheWindowWithItsWarmUp) {
  const std::vector<float> y = outputs_of(stream_, x_);
  EXPECT_LT(relative_error(std::span(y).subspan(50), model_.predict(x_)), reordering);
  EXPECT_EQ(stream_.sample_rate(), std::nullopt);
}

TEST_F(Streaming, StateCopiesOutAndBackAndOutlivesAnUpdate) {
  const std::vector<float> first = outputs_of(stream_, x_);
  const std::vector<float> saved(stream_.state().begin(), stream_.state().end());
  Stream copy = stream_;
  const std::vector<float> second = outputs_of(stream_, x_);
  EXPECT_NE(second, first);
  EXPECT_EQ(outputs_of(copy, x_), second);

  Stream other(Model<Amp>(Seed{2}));
  std::ranges::copy(saved, other.state().begin());
  other.update(model_);
  EXPECT_EQ(outputs_of(other, x_), second);
}

TEST_F(Streaming, AnUpdateBeforeTheFirstFrameSetsTheInitialState) {
  std::ranges::fill(model_.parameters(2), 0.25F);
  stream_.update(model_);
  Stream fresh(model_);
  EXPECT_EQ(outputs_of(stream_, x_), outputs_of(fresh, x_));
}

TEST_F(Streaming, ResetClearsANanAndAnyStateIsSafe) {
  const std::vector<float> clean = outputs_of(stream_, x_);
  outputs_of(stream_, {not_a_number});
  EXPECT_TRUE(std::isnan(outputs_of(stream_, x_).back()));
  for (const float rubbish : {not_a_number, -3.0F, 1e30F}) {
    stream_.reset();
    EXPECT_EQ(outputs_of(stream_, x_), clean);
    std::ranges::fill(stream_.state(), rubbish);
    outputs_of(stream_, x_);
  }
}

// With no biases, silence halves the state at each step.
TEST_F(Streaming, SilenceLeavesNoSubnormalAndTheCallersModeAlone) {
  std::ranges::fill(model_.parameters(), 0.0F);
  std::ranges::fill(model_.parameters(2).last(10), 1.0F);
  std::ranges::fill(model_.parameters(3).first(5), 1.0F);
  stream_.update(model_);
  const std::uint64_t mode = detail::read_mode() & ~detail::status_flags;
  const auto is_subnormal = [](float value) { return std::fpclassify(value) == FP_SUBNORMAL; };
  std::vector<float> y;
  for (int frame = 0; frame < 160; ++frame) {
    y.push_back(outputs_of(stream_, {0})[0]);
    ASSERT_TRUE(std::ranges::none_of(stream_.state(), is_subnormal)) << frame;
  }
  EXPECT_GT(y[120], 0);
  EXPECT_LT(y[120], 1e-35);
  EXPECT_EQ(y[130], 0);
  EXPECT_EQ(detail::read_mode() & ~detail::status_flags, mode);
}

TEST_F(Streaming, OpensAFileOrItsBytes) {
  const std::string path = testing::TempDir() + "kinglet-stream-" + std::to_string(getpid());
  save(model_, path);
  std::ifstream file(path, std::ios::binary);
  const std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
  AnyStream from_file(path);
  AnyStream from_bytes(bytes);
  const std::vector<float> y = outputs_of(stream_, x_);
  EXPECT_EQ(outputs_of(from_file, x_), y);
  EXPECT_EQ(outputs_of(from_bytes, x_), y);
  EXPECT_ERROR(AnyStream(bytes, {.workspace_bytes = 100}), "FileLimits::workspace_bytes");

  save(Model<Small>(), path);
  EXPECT_ERROR(AnyStream{path}, path + "\": Input<4>: a stream needs");
  EXPECT_ERROR(AnyStream("amp.nam"), "kinglet convert");
  std::remove(path.c_str());
}

TEST_F(Streaming, RefusesArraysThatDoNotFitAndKeepsItsState) {
  Stream wide(Model<Chain<Input<2, 4>, Gru<3>>>{});
  EXPECT_EQ(wide.input_channels(), 2U);
  EXPECT_EQ(wide.output_channels(), 3U);
  const std::span x(x_);
  std::array<float, 12> y{};
  EXPECT_ERROR(wide(x.first(7), y), "x holds 7 values, which is no multiple of the 2 in one frame");
  EXPECT_ERROR(wide(x.first(6), y), "y holds 12 values, but the 3 frames of x give 9");
  const std::array<std::array<float, 4>, 2> window{};
  EXPECT_ERROR(wide(window, y), "x has the shape 2x4, but must hold one frame of 2 channels");
  EXPECT_ERROR(wide(x.first(8), x.first(12)), "overlap");
  EXPECT_THAT(wide.state(), testing::Each(0));
}

}  // namespace
}  // namespace kinglet::test
