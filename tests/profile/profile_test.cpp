#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <kinglet/kinglet.hpp>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/errors.hpp"

namespace kinglet {
namespace {

using test::error_from;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

using Net = Chain<Input<2, 6>, Conv<3, 3, Relu>, Flatten, Dropout<0.5>, Dense<5>>;

constexpr std::size_t samples = 37;
constexpr double conv_flops = 2.0 * (2 * 3) * 3 * 4 * samples;
constexpr double dense_flops = 2.0 * 12 * 5 * samples;
constexpr ProfileOptions briefly{.seconds = 0};

template <class T>
std::vector<T> wavy(std::size_t count) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(i * 7 % 11) / 5 - 1;
  return values;
}

struct Profiling : ::testing::Test {
  Model<Net> model{Seed{1}};
  Trainer<Net, CrossEntropy> trainer{model, {}, {.threads = 2}};
  std::vector<float> x = wavy<float>(samples * Net::input_size);
  std::vector<int> labels = std::vector(samples, 3);
};

TEST_F(Profiling, HasARowForEachPassOfEachLayer) {
  const Profile result = profile(trainer, x, labels, briefly);
  std::vector<std::string> rows;
  for (const ProfileRow& row : result.rows) {
    rows.push_back(std::to_string(row.layer) + ' ' + row.pass);
    EXPECT_EQ(row.flops, row.layer == 1 ? conv_flops : row.layer == 4 ? dense_flops : 0);
    EXPECT_EQ(row.name.empty(), row.layer == 0);
    EXPECT_NE(row.flops > 0, row.bytes > 0);
    EXPECT_NE(row.kernels, "");
  }
  EXPECT_THAT(rows, ElementsAre("0 layout", "1 forward", "3 forward", "4 forward", "0 loss",
                                "4 weight_gradient", "4 input_gradient", "3 input_gradient",
                                "1 weight_gradient", "0 gradient_norm", "0 update"));
  EXPECT_EQ(result.step_flops, 2 * conv_flops + 3 * dense_flops);
  EXPECT_EQ(result.samples, samples);
  EXPECT_EQ(result.threads, 2);
  EXPECT_EQ(result.rows.at(1).name, "Conv<3, 3>");
  EXPECT_EQ(result.rows.front().bytes, 2 * (12 + 1) * samples * sizeof(float));
  EXPECT_EQ(result.rows.at(2).bytes, 2 * 12 * samples * sizeof(float));
  EXPECT_EQ(result.rows.back().bytes, 7 * Net::parameter_count * sizeof(float));
}

TEST_F(Profiling, ChangesNeitherTheModelNorTheTrainer) {
  Model<Net> twin(Seed{1});
  Trainer untouched(twin, CrossEntropy{}, {.threads = 2});
  for (int step = 0; step < 3; ++step) {
    static_cast<void>(profile(trainer, x, labels, briefly));
    ASSERT_EQ(trainer.step(x, labels), untouched.step(x, labels));
  }
  EXPECT_THAT(model.parameters(), ::testing::Pointwise(::testing::Eq(), twin.parameters()));
}

TEST_F(Profiling, TakesTargetsInDoubleAndTheTrainersOptimizer) {
  Model<Net, double> precise;
  const Trainer sgd(precise, MeanSquaredError{}, Sgd{});
  const Profile result = profile(sgd, wavy<double>(12), {0., 1., 0., 1., 0.}, briefly);
  EXPECT_EQ(result.samples, 1U);
  EXPECT_EQ(result.rows.back().kernels, "Sgd");
  EXPECT_EQ(result.rows.back().bytes, 3 * Net::parameter_count * sizeof(double));
}

TEST_F(Profiling, RefusesWhatAStepWould) {
  const auto error = [&](ProfileOptions options = briefly) {
    return error_from([&] { static_cast<void>(profile(trainer, x, labels, options)); });
  };
  EXPECT_THAT(error({.seconds = -1}), HasSubstr("profile: seconds is -1"));
  x[5] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(error(), HasSubstr("not finite"));
  labels[2] = 5;
  EXPECT_THAT(error(), HasSubstr("label"));
  x.clear();
  labels.clear();
  EXPECT_THAT(error(), HasSubstr("empty"));
}

TEST(ProfileText, IsATable) {
  std::ostringstream text;
  text << Profile{.rows = {{1, "Dense<4>", "forward", "Product", 3e-3, 6e7, 0, 0.5},
                           {0, "", "update", "Adam", 1e-3, 0, 2e7, 0.1}},
                  .peak_flops = 4e10,
                  .peak_bytes = 2e11,
                  .threads = 2,
                  .samples = 1,
                  .step_seconds = 2e-3,
                  .step_flops = 6e7,
                  .step_share_of_peak = 0.4};
  EXPECT_EQ(text.str(),
            "  #  Layer     Pass                  Time  Of all           Rate  Of peak  Kernels\n"
            "  1  Dense<4>  forward            3.00 ms     75%   20.0 GFLOP/s      50%  Product\n"
            "               update             1.00 ms     25%   20.0 GB/s         10%  Adam\n"
            "     Total                        4.00 ms    100%   15.0 GFLOP/s      38%\n"
            "On one thread with " +
                std::string(instruction_set()) +
                ", peak is 40.0 GFLOP/s in multiply-adds and 200.0 GB/s in a copy.\n"
                "A step of 1 sample on 2 threads takes 2.00 ms: 30.0 GFLOP/s, 40% of peak.\n");
}

TEST(ProfileText, HasOnlyTheStepOnAGpu) {
  const std::string text =
      Profile{.device = Device::cuda, .samples = 8, .step_seconds = 5e-5, .step_flops = 1e6}.text();
  EXPECT_THAT(text, HasSubstr("A step of 8 samples on cuda takes 50.0 us: 20.0 GFLOP/s.\n"));
  EXPECT_THAT(text, Not(HasSubstr("peak")));
}

}  // namespace
}  // namespace kinglet
