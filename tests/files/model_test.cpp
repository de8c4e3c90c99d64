// Saving, and loading what Kinglet saved.

#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <limits>
#include <thread>

#include "src/formats/safetensors/stored_model.hpp"
#include "src/training/describe_file.hpp"
#include "tests/files/activations.hpp"
#include "tests/files/common.hpp"
#include "tests/files/networks.hpp"
#include "tests/support/custom_layers.hpp"

namespace kinglet::test {
namespace {

using Small = Chain<Input<2>, Dense<3, Relu>, Dense<2>>;
using ModelFiles = InFolder;

template <class T>
void expect_round_trip(const std::string& path) {
  Model<EveryLayer, T> model(Seed{1});
  const std::vector<T> x = wave<T>(5 * EveryLayer::input_size);
  set_normalization(model, x);
  save(model, path);
  Model<EveryLayer, T> other(Seed{2});
  const std::span<T> kept = other.parameters();
  load(other, path);
  EXPECT_TRUE(std::ranges::equal(kept, model.parameters()));
  EXPECT_EQ(other.predict(x), model.predict(x));
}

TEST_F(ModelFiles, EveryLayerComesBackBitForBit) {
  expect_round_trip<float>(path_);
  expect_round_trip<double>(path_);
}

TEST_F(ModelFiles, OddValuesKeepTheirBits) {
  using Limits = std::numeric_limits<float>;
  Model<Small> model;
  const std::array odd{-0.0F, Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()};
  std::ranges::copy(odd, model.parameters().begin());
  save(model, path_);
  Model<Small> other;
  load(other, path_);
  EXPECT_TRUE(std::ranges::equal(as_bytes(other.parameters()), as_bytes(model.parameters())));
}

TEST_F(ModelFiles, VersionOneIsReadAndWrittenAsItWas) {
  Model<EveryLayer> model;
  load(model, fixture("version1_model"));
  EXPECT_TRUE(saved(model) == contents(fixture("version1_model")));
}

// If a built-in is rewritten so that this fails, files of earlier releases have stopped loading.
TEST_F(ModelFiles, VersionOneActivationsKeepTheirMeaning) {
  Model<EveryActivation::Net, double> model;
  load(model, fixture("version1_activations"));
  BasicAnyPredictor<double> as_written(fixture("version1_activations"));
  for (const double x : {-100.0, -30.0, -9.0, -2.0, 0.0, 0.5, 3.0, 20.0}) {
    // A few hundred roundings, which no layer amplifies by more than a few times.
    const double expected = EveryActivation::expected(x);
    const double tolerance =
        1e4 * std::numeric_limits<double>::epsilon() * (1 + std::abs(x) + std::abs(expected));
    std::vector<double> y(1);
    as_written(std::vector{x}, y);
    EXPECT_NEAR(y[0], expected, tolerance) << x;
    EXPECT_NEAR(model.predict(std::vector{x})[0], expected, tolerance) << x;
  }
}

TEST_F(ModelFiles, OnlyCommutativeOperandsMayBeSwapped) {
  const std::string bytes = saved(Model<Chain<Input<1>, Dense<1, Silu>>>());
  Model<Chain<Input<1>, Dense<1, Silu>>> model;
  const std::string swapped = edited(bytes, "['multiply',0,1]", "['multiply',1,0]");
  EXPECT_NO_THROW(load(model, std::span(swapped)));

  Model<EveryActivation::Net, double> every;
  EXPECT_THAT(refusal(every, edited(contents(fixture("version1_activations")), "['less_equal',0,1]",
                                    "['less_equal',1,0]")),
              HasSubstr("another network"));
}

TEST_F(ModelFiles, LoadsFromMemoryAtAnyAlignmentAndFromAPipe) {
  const std::string bytes = saved(Model<Small>(Seed{1}));
  for (const std::string padding : {"", " ", "  ", "   "}) {
    const std::string shifted = edited(bytes, "{", "{" + padding);
    Model<Small> model;
    load(model, std::vector<unsigned char>(shifted.begin(), shifted.end()));
    EXPECT_TRUE(saved(model) == bytes);
  }
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  std::thread writer([&] { std::ofstream(path_, std::ios::binary) << bytes; });
  Model<Small> model;
  EXPECT_NO_THROW(load(model, path_));
  writer.join();
  EXPECT_TRUE(saved(model) == bytes);
  EXPECT_THAT(error_from([&] { load(model, bytes); }), HasSubstr("a string is taken as a path"));
}

TEST_F(ModelFiles, AHeaderLengthThatLooksLikeGzipIsALength) {
  const std::string bytes = saved(Model<Small>(Seed{1}));
  const std::size_t length = bytes.size() - 8 - Small::parameter_count * sizeof(float);
  std::ofstream(path_, std::ios::binary)
      << edited(bytes, "{", "{" + std::string(0x8b1f - length, ' '));
  ASSERT_THAT(contents(path_), testing::StartsWith("\x1f\x8b"));
  Model<Small> model;
  load(model, path_);
  EXPECT_TRUE(saved(model) == bytes);
}

TEST_F(ModelFiles, AnotherNetworkIsNamed) {
  const std::string bytes = saved(Model<Small>(Seed{1}));
  Model<Chain<Input<2>, Dense<3, Tanh>, Dense<2>>> other;
  EXPECT_THAT(refusal(other, bytes), HasSubstr("Relu (layer 1) where this one has Tanh (layer 1)"));
  load(other, std::span(bytes), {.check_architecture = false});
  EXPECT_TRUE(std::ranges::equal(other.parameters(), Model<Small>(Seed{1}).parameters()));

  Model<Chain<Input<2>, Dense<3, Relu>, Dense<2, Sigmoid>>> longer;
  EXPECT_THAT(refusal(longer, bytes), HasSubstr("no more layers where this one has Sigmoid"));
  Model<Chain<Input<1, 5, 5>, Conv<1, 3, Stride<2>>>> strided;
  EXPECT_THAT(refusal(strided, saved(Model<Chain<Input<1, 5, 5>, Conv<1, 3>>>())),
              AllOf(HasSubstr(R"("stride":1)"), HasSubstr(R"("stride":2)")));
}

TEST_F(ModelFiles, TheSameNetworkMayBeSpeltInAnotherWayOrEndInSoftmax) {
  const std::string bytes = saved(Model<Small>(Seed{1}));
  Model<Chain<Input<2>, Dense<3>, Apply<Relu>, Dense<2, Identity>, Softmax>> probabilities;
  load(probabilities, std::span(bytes));
  save(probabilities, path_);
  Model<Small> logits;
  load(logits, path_);
  EXPECT_TRUE(saved(logits) == bytes);
  Model<Chain<Input<2>, Dense<3, Relu>, Dense<2>, LogSoftmax>> logarithms;
  EXPECT_THAT(refusal(logarithms, contents(path_)), HasSubstr("has LogSoftmax"));
}

TEST_F(ModelFiles, AUsersLayerNeedsItsType) {
  using Net = Chain<Input<4>, Custom<NeighbourProducts>, Custom<Reverse>, Dense<2>>;
  const Model<Net> model(Seed{1});
  save(model, path_);
  Model<Net> other;
  load(other, path_);
  EXPECT_EQ(other.predict(wave(4)), model.predict(wave(4)));
  Model<Chain<Input<4>, Custom<NeighbourProducts>, Dense<2>>> shorter;
  EXPECT_THAT(refusal(shorter, contents(path_)), HasSubstr("Reverse (layer 2)"));
  EXPECT_THAT(error_from([&] { detail::read_model_file(path_); }),
              HasSubstr("\"NeighbourProducts\" is a user's own"));
  EXPECT_THAT(detail::describe_model_file(path_), AllOf(HasSubstr("Reverse"), HasSubstr("0.gain")));
}

struct EveryOperation {
  auto operator()(auto x) const {
    const auto smooth = sqrt(abs(x)) + exp(-x) - expm1(x) * log(x) / log1p(x) + tanh(erf(x));
    const auto odd = min(sin(x), cos(x)) + max(sigmoid(x), pow(x, 2.5)) + x * -0.0;
    return select((x < 0.1 && x != 1e-300) || x <= -std::numeric_limits<double>::infinity(), smooth,
                  odd);
  }
};

TEST_F(ModelFiles, AStoredModelNeedsNoType) {
  const detail::StoredModel first = detail::read_model_file(fixture("version1_model"));
  detail::write_model_file(first, path_);
  EXPECT_TRUE(contents(path_) == contents(fixture("version1_model")));

  const detail::StoredModel model{detail::describe<Chain<Input<1>, Dense<1, EveryOperation>>>(),
                                  {0.1, 0.2},
                                  true,
                                  {"a \"cat\"", "\u00e9\n"}};
  detail::write_model_file(model, path_);
  const detail::StoredModel back = detail::read_model_file(path_);
  EXPECT_EQ(back.network.layers.at(0).activation, model.network.layers.at(0).activation);
  EXPECT_EQ(back.values, model.values);
  EXPECT_EQ(back.classes, model.classes);
  EXPECT_TRUE(back.is_double);
}

TEST_F(ModelFiles, InspectingTellsWhatAFileHolds) {
  EXPECT_THAT(detail::describe_model_file(fixture("version1_model")),
              AllOf(HasSubstr("model, format version 1"), HasSubstr("LeakyRelu<0.2>"),
                    testing::ContainsRegex("12.2.0.weight +F32 +.3.")));
  EXPECT_THAT(detail::describe_model_file(fixture("version1_checkpoint")),
              AllOf(HasSubstr("checkpoint"), HasSubstr("Epochs: 2"), HasSubstr("AdamW")));
  EXPECT_THAT(detail::describe_model_file(fixture("torch_bf16")),
              AllOf(HasSubstr("no network"), testing::ContainsRegex("7.weight +BF16 +.2, 4.")));
}

// A limit on the size of files stops a write part-way: with a signal that kills, or else with an
// error, as a full disk does.
TEST_F(ModelFiles, AKillOrAFullDiskLeavesTheOldFileWhole) {
  save(Model<Small>(Seed{1}), path_);
  const std::string old = contents(path_);
  const Model<Small> newer(Seed{2});
  const auto save_within = [&](std::size_t bytes, void (*on_limit)(int)) {
    return in_another_process([&] {
      const rlimit limit{bytes, bytes};
      std::signal(SIGXFSZ, on_limit);
      setrlimit(RLIMIT_FSIZE, &limit);
      save(newer, path_);
    });
  };
  for (const std::size_t bytes : {std::size_t{0}, std::size_t{100}, old.size() - 1}) {
    const int failed = save_within(bytes, SIG_IGN);
    EXPECT_TRUE(WIFEXITED(failed) && WEXITSTATUS(failed) == 1);
    EXPECT_TRUE(contents(path_) == old);
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_), {}), 1);
  const int killed = save_within(old.size() - 1, [](int) { raise(SIGKILL); });
  EXPECT_TRUE(WIFSIGNALED(killed) && WTERMSIG(killed) == SIGKILL);
  EXPECT_TRUE(contents(path_) == old);
  EXPECT_EQ(save_within(old.size(), SIG_IGN), 0);
  EXPECT_TRUE(contents(path_) == saved(newer));
}

}  // namespace
}  // namespace kinglet::test
