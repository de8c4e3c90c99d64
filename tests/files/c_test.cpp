#include <gmock/gmock.h>
#include <kinglet/c.h>

#include <array>
#include <memory>
#include <string>
#include <thread>

#include "src/formats/safetensors/stored_model.hpp"
#include "tests/files/common.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::FloatNear;
using testing::Pointwise;
using testing::StrEq;

using CFunctions = InFolder;
using CPredictor = std::unique_ptr<KingletPredictor, decltype(&kinglet_predictor_close)>;
using CStream = std::unique_ptr<KingletStream, decltype(&kinglet_stream_close)>;

CPredictor owned(KingletPredictor* predictor) { return {predictor, kinglet_predictor_close}; }
CStream owned(KingletStream* stream) { return {stream, kinglet_stream_close}; }

TEST_F(CFunctions, PredictFromBytesThatAreThenOverwritten) {
  detail::write_model_file({{{1}, {dense(2)}}, {2, 3, 10, 20}, false, {"cat", "dog"}}, path_);
  std::string bytes = contents(path_);
  const CPredictor predictor = owned(kinglet_predictor_open_bytes(bytes.data(), bytes.size()));
  bytes.assign(bytes.size(), 'x');
  EXPECT_EQ(kinglet_predictor_input_size(predictor.get()), 1U);
  EXPECT_EQ(kinglet_predictor_output_size(predictor.get()), 2U);
  EXPECT_STREQ(kinglet_predictor_class(predictor.get(), 1), "dog");
  EXPECT_EQ(kinglet_predictor_class(predictor.get(), 2), nullptr);
  EXPECT_STREQ(kinglet_error(), "there is no class 2: the model has 2");

  const std::array<float, 2> x{1, 2};
  std::array<float, 4> y{};
  EXPECT_EQ(kinglet_predictor_run(predictor.get(), x.data(), 2, y.data(), 3), -1);
  EXPECT_THAT(kinglet_error(), HasSubstr("y holds 3 values"));
  EXPECT_EQ(kinglet_predictor_run(predictor.get(), nullptr, 2, y.data(), 4), -1);
  EXPECT_STREQ(kinglet_error(), "x is NULL");
  EXPECT_THAT(y, Each(0));
  EXPECT_EQ(kinglet_predictor_run(predictor.get(), nullptr, 0, nullptr, 0), 0);
  EXPECT_EQ(kinglet_predictor_run(predictor.get(), x.data(), 2, y.data(), 4), 0);
  EXPECT_THAT(y, ElementsAre(12, 23, 14, 26));

  EXPECT_EQ(kinglet_stream_open(path_.c_str()), nullptr);
  EXPECT_THAT(kinglet_error(), HasSubstr("Input<1>"));
}

TEST_F(CFunctions, ListThePartsOfASample) {
  detail::StoredModel model{{{3}, {dense(1)}}, {1, 1, 1, 0}};
  model.ports.inputs = {{"speed", 0, 1}, {"state", 1, 2}};
  detail::write_model_file(model, path_);
  const CPredictor predictor = owned(kinglet_predictor_open(path_.c_str()));
  EXPECT_EQ(kinglet_predictor_input_count(predictor.get()), 2U);
  EXPECT_EQ(kinglet_predictor_output_count(predictor.get()), 1U);
  KingletPort port{};
  EXPECT_EQ(kinglet_predictor_input(predictor.get(), 1, &port), 0);
  EXPECT_THAT(port, FieldsAre(StrEq("state"), 1U, 2U));
  EXPECT_EQ(kinglet_predictor_output(predictor.get(), 0, &port), 0);
  EXPECT_THAT(port, FieldsAre(StrEq("output"), 0U, 1U));
  EXPECT_EQ(kinglet_predictor_output(predictor.get(), 1, &port), -1);
  EXPECT_STREQ(kinglet_error(), "there is no output 1: the model has 1");
  EXPECT_EQ(kinglet_predictor_input(predictor.get(), 0, nullptr), -1);
}

TEST_F(CFunctions, StreamInPlaceAndReset) {
  const CStream stream = owned(kinglet_stream_open(fixture("version2_stream").c_str()));
  EXPECT_EQ(kinglet_stream_input_channels(stream.get()), 1U);
  EXPECT_EQ(kinglet_stream_output_channels(stream.get()), 1U);
  EXPECT_EQ(kinglet_stream_sample_rate(stream.get()), 48000);
  for (int round = 0; round < 2; ++round) {
    std::array<float, 3> frames{1, -2, 0.5F};
    EXPECT_EQ(kinglet_stream_run(stream.get(), frames.data(), 3, frames.data(), 3), 0);
    // From PyTorch.
    EXPECT_THAT(frames, Pointwise(FloatNear(1e-5F), {0.1846948F, 0.1577878F, 0.6869591F}));
    EXPECT_EQ(kinglet_stream_reset(stream.get()), 0);
  }
}

TEST_F(CFunctions, EachFailureIsAMessageOfItsThread) {
  EXPECT_EQ(kinglet_predictor_open(nullptr), nullptr);
  EXPECT_STREQ(kinglet_error(), "the path is NULL");
  EXPECT_EQ(kinglet_stream_open_bytes("short", 5), nullptr);
  EXPECT_THAT(kinglet_error(), HasSubstr("the bytes in memory\": it has only 5 bytes"));
  EXPECT_EQ(kinglet_predictor_input_size(nullptr), 0U);
  EXPECT_STREQ(kinglet_error(), "the predictor is NULL");
  EXPECT_EQ(kinglet_stream_reset(nullptr), -1);
  std::thread([&] {
    EXPECT_STREQ(kinglet_error(), "");
    EXPECT_EQ(kinglet_predictor_open(path_.c_str()), nullptr);
    EXPECT_THAT(kinglet_error(), HasSubstr(path_));
  }).join();
  EXPECT_STREQ(kinglet_error(), "the stream is NULL");
}

}  // namespace
}  // namespace kinglet::test
