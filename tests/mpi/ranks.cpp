// Every rank runs every test, and compares the ranks' result with its own on all of the data.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <kinglet/mpi.hpp>
#include <stdexcept>

#include "tests/support/comparison.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using testing::HasSubstr;
using Net = Chain<Input<3>, Dense<8, Tanh>, Dropout<0.25>, Dense<3>>;

template <class T>
class Ranks : public testing::Test {
 protected:
  using Classifier = Trainer<Net, CrossEntropy, Sgd, T>;
  static constexpr std::size_t samples = 61;
  // Sums in another order, through at most 50 steps that each move weights of about 1 by less.
  static constexpr double rounding = 50 * 8 * std::numeric_limits<T>::epsilon();

  void SetUp() override {
    for (std::size_t i = 0; i < samples; ++i) {
      for (const double pace : {1.0, 2.3, 0.37})
        x.push_back(static_cast<T>(std::sin(pace * double(i))));
      labels.push_back(static_cast<int>(i * i % 7 % 3));
      weights.push_back(static_cast<T>(i % 4));
    }
    mpi.distribute(trainer);
  }

  // Uneven. Of three ranks the second has nothing, and with `last_has_all` only the last has any.
  template <class Value>
  [[nodiscard]] std::span<const Value> own(const std::vector<Value>& values,
                                           bool last_has_all = false) const {
    const std::size_t cut = last_has_all ? 0 : 17 * (values.size() / samples);
    if (is_last) return std::span(values).subspan(cut);
    return std::span(values).first(mpi.rank() == 0 ? cut : 0);
  }

  void expect_same_weights() {
    EXPECT_TRUE(all_near(to_values(model.parameters()), to_values(whole.parameters()), rounding));
    Values first = to_values(model.parameters());
    MPI_Bcast(first.data(), static_cast<int>(first.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);
    EXPECT_EQ(first, to_values(model.parameters()));
  }

  void expect_to_go_on() {
    EXPECT_NEAR(trainer.step(own(x), own(labels)), alone.step(x, labels), rounding);
    expect_same_weights();
  }

  Mpi mpi;
  bool is_last = mpi.rank() == mpi.size() - 1;
  std::string last_rank = "rank " + std::to_string(mpi.size() - 1);
  std::vector<T> x;
  std::vector<int> labels;
  std::vector<T> weights;
  CrossEntropy loss{.label_smoothing = 0.1, .class_weights = {1, 2, 0.5}};
  Sgd sgd{.learning_rate = 0.2,
          .momentum = 0.5,
          .l2_penalty = 1e-3,
          .clip_norm = 0.3,
          .schedule = {.warmup_steps = 3}};
  Model<Net, T> model{Seed{5 + mpi.rank()}};
  Model<Net, T> whole{Seed{5}};
  Classifier trainer{model, loss, sgd, {.threads = 1}};
  Classifier alone{whole, loss, sgd, {.threads = 1}};
};

using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(Ranks, Precisions, );

TYPED_TEST(Ranks, StepGradientAndEvaluateTakeAllShards) {
  this->expect_same_weights();
  for (const bool last_has_all : {false, true, false}) {
    const auto x = this->own(this->x, last_has_all);
    const auto labels = this->own(this->labels, last_has_all);
    const auto weights = this->own(this->weights, last_has_all);
    EXPECT_NEAR(this->trainer.step(x, labels, weights),
                this->alone.step(this->x, this->labels, this->weights), this->rounding);
    const Evaluation together = this->trainer.evaluate(x, labels);
    const Evaluation alone = this->alone.evaluate(this->x, this->labels);
    EXPECT_NEAR(together.loss, alone.loss, this->rounding);
    EXPECT_EQ(together.accuracy, alone.accuracy);
  }
  std::vector<TypeParam> sum(Net::parameter_count);
  std::vector<TypeParam> expected(Net::parameter_count);
  this->trainer.gradient(this->own(this->x), this->own(this->labels), sum);
  this->alone.gradient(this->x, this->labels, expected);
  EXPECT_TRUE(all_near(to_values(sum), to_values(expected), this->rounding));
  if (this->is_last) this->model.parameters()[0] = 9;
  this->expect_to_go_on();
}

TYPED_TEST(Ranks, FitMakesTheBatchesOfOneProcess) {
  for (const bool shuffle : {true, false}) {
    const History together = this->trainer.fit(
        this->own(this->x), this->own(this->labels),
        {.epochs = 3, .batch_size = 8, .shuffle = shuffle, .weights = this->own(this->weights)});
    const History alone = this->alone.fit(
        this->x, this->labels,
        {.epochs = 3, .batch_size = 8, .shuffle = shuffle, .weights = this->weights});
    EXPECT_NEAR(together.epochs.at(2).loss, alone.epochs.at(2).loss, this->rounding);
    this->expect_same_weights();
  }
}

TYPED_TEST(Ranks, IgnoreLabelsTogether) {
  std::fill_n(this->labels.begin(), 20, -100);  // all that the first rank has
  this->loss.ignore_label = -100;
  Trainer together(this->model, this->loss, this->sgd);
  Trainer alone(this->whole, this->loss, this->sgd);
  this->mpi.distribute(together);
  together.fit(this->own(this->x), this->own(this->labels), {.batch_size = 8});
  alone.fit(this->x, this->labels, {.batch_size = 8});
  this->expect_same_weights();
  EXPECT_EQ(together.evaluate(this->own(this->x), this->own(this->labels)).accuracy,
            alone.evaluate(this->x, this->labels).accuracy);

  if (this->is_last) this->loss.ignore_label = 0;
  Trainer other(this->model, this->loss);
  EXPECT_THAT(error_from([&] { this->mpi.distribute(other); }), HasSubstr("disagree"));
}

TYPED_TEST(Ranks, StopTogether) {
  const std::vector<int> others(this->samples, 2);
  const History together =
      this->trainer.fit(this->own(this->x), this->own(this->labels),
                        {.epochs = 20,
                         .validation = {this->own(this->x, true), this->own(others, true)},
                         .patience = 2});
  const History alone = this->alone.fit(
      this->x, this->labels, {.epochs = 20, .validation = {this->x, others}, .patience = 2});
  EXPECT_TRUE(together.stopped_early);
  EXPECT_EQ(together.best_epoch, alone.best_epoch);

  std::atomic<bool> stop = false;
  const auto stop_last = [&](const Epoch& /*epoch*/) { stop = this->is_last; };
  const History stopped = this->trainer.fit(this->own(this->x), this->own(this->labels),
                                            {.epochs = 9, .on_epoch = stop_last, .stop = &stop});
  EXPECT_TRUE(stopped.interrupted);
  EXPECT_EQ(stopped.epochs.size(), 1U);
  this->alone.fit(this->x, this->labels);
  this->expect_to_go_on();
}

TYPED_TEST(Ranks, AllThrowWhatOneFinds) {
  const auto x = this->own(this->x);
  const auto labels = this->own(this->labels);
  auto& trainer = this->trainer;
  const int label = std::exchange(this->labels.back(), 3);
  const auto names_label =
      testing::AllOf(testing::StartsWith(this->last_rank), HasSubstr("the label 3"));
  EXPECT_THAT(error_from([&] { trainer.step(x, labels); }), names_label);
  EXPECT_THAT(error_from([&] { trainer.evaluate(x, labels); }), names_label);
  EXPECT_THAT(error_from([&] { trainer.fit(x, labels); }), names_label);
  this->labels.back() = label;

  const TypeParam value =
      std::exchange(this->x.back(), std::numeric_limits<TypeParam>::quiet_NaN());
  EXPECT_EQ(error_from([&] { trainer.step(x, labels); }),
            this->last_rank +
                ": Trainer::step: step 1 was not made, because its loss is not finite (NaN): "
                "sample 43 of x holds NaN at position 2");
  this->x.back() = value;
  EXPECT_THAT(error_from([&] { trainer.step({}, {}); }), HasSubstr("x is empty on every rank"));
  this->expect_to_go_on();
}

TYPED_TEST(Ranks, AllThrowIfTheyDisagree) {
  const auto x = this->own(this->x);
  const auto labels = this->own(this->labels);
  auto& trainer = this->trainer;
  const auto disagree = HasSubstr("disagree");
  EXPECT_THAT(error_from([&] { trainer.fit(x, labels, {.epochs = 1 + this->mpi.rank()}); }),
              disagree);
  EXPECT_THAT(error_from([&] {
                this->is_last ? void(trainer.step(x, labels)) : void(trainer.evaluate(x, labels));
              }),
              disagree);
  if (this->is_last) trainer.optimizer().learning_rate = 1;
  EXPECT_THAT(error_from([&] { trainer.step(x, labels); }), disagree);
  trainer.optimizer() = this->sgd;
  this->expect_to_go_on();
}

TYPED_TEST(Ranks, AllHearOfACallbacksException) {
  FitOptions options{.epochs = 5};
  const auto fit = [&] { this->trainer.fit(this->own(this->x), this->own(this->labels), options); };
  if (this->is_last) {
    options.on_epoch = [](const Epoch& /*epoch*/) { throw std::range_error("enough"); };
    EXPECT_THROW(fit(), std::range_error);
  } else {
    EXPECT_EQ(error_from(fit), this->last_rank + ": enough");
  }
  this->alone.fit(this->x, this->labels);
  this->expect_to_go_on();
}

TYPED_TEST(Ranks, StayInStepIfOnlySomeCallbacksEvaluate) {
  for (const bool last_throws : {true, false}) {
    const auto on_epoch = [&](const Epoch& /*epoch*/) {
      if (this->is_last && last_throws) throw Error("disk full");
      if (!this->is_last) this->trainer.evaluate(this->own(this->x), this->own(this->labels));
    };
    EXPECT_THAT(error_from([&] {
                  this->trainer.fit(this->own(this->x), this->own(this->labels),
                                    {.on_epoch = on_epoch});
                }),
                HasSubstr(last_throws ? this->last_rank + ": disk full" : "disagree"));
    this->alone.fit(this->x, this->labels);
    this->expect_to_go_on();
  }
}

TYPED_TEST(Ranks, GoOnFromWhereTheFirstHasGot) {
  this->trainer =
      typename TestFixture::Classifier(this->model, this->loss, this->sgd, {.threads = 1});
  if (this->mpi.rank() == 0) this->trainer.fit(this->x, this->labels);
  this->alone.fit(this->x, this->labels);
  this->mpi.distribute(this->trainer);
  this->expect_to_go_on();
}

TYPED_TEST(Ranks, RefuseLossesThatDiffer) {
  Trainer regressor(this->model, Huber{this->is_last ? 1.0 : 2.0});
  EXPECT_THAT(error_from([&] { this->mpi.distribute(regressor); }), HasSubstr("disagree"));
}

TYPED_TEST(Ranks, OneWritesTheCheckpointAndAllGoOnFromIt) {
  const auto x = this->own(this->x);
  const auto labels = this->own(this->labels);
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const std::string path = testing::TempDir() + "kinglet-ranks-" + std::to_string(process);
  const std::string nowhere = path + "-missing/file";
  const bool is_first = this->mpi.rank() == 0;
  this->trainer.fit(x, labels, {.epochs = 2, .checkpoint = is_first ? path : nowhere});
  const double loss = this->trainer.fit(x, labels).epochs.back().loss;
  load(this->trainer, path);
  EXPECT_EQ(this->trainer.fit(x, labels).epochs.back().loss, loss);
  if (is_first) std::remove(path.c_str());
  EXPECT_THAT(error_from([&] { this->trainer.fit(x, labels, {.checkpoint = nowhere}); }),
              HasSubstr("rank 0: Trainer::fit: cannot write"));
}

TYPED_TEST(Ranks, BatchNormTakesEachRanksOwnSamplesAndKeepsTheFirstRanksStatistics) {
  using Normed = Chain<Input<3>, BatchNorm>;
  Model<Normed, TypeParam> together;
  Model<Normed, TypeParam> first_share;
  Model<Normed, TypeParam> last_share;
  const Sgd still{.learning_rate = 0};
  Trainer shared(together, CrossEntropy{}, still);
  this->mpi.distribute(shared);
  const double loss = shared.step(this->own(this->x), this->own(this->labels));

  const std::span x(this->x);
  const std::span labels(this->labels);
  const double first =
      Trainer(first_share, CrossEntropy{}, still).step(x.first(3 * 17), labels.first(17));
  const double last =
      Trainer(last_share, CrossEntropy{}, still).step(x.subspan(3 * 17), labels.subspan(17));
  EXPECT_NEAR(loss, (17 * first + 44 * last) / 61, this->rounding);
  EXPECT_EQ(together.predict(x), first_share.predict(x));
  EXPECT_NE(together.predict(x), last_share.predict(x));

  const std::size_t count = this->is_last ? 1 : 2;
  EXPECT_THAT(error_from([&] { shared.step(x.first(3 * count), labels.first(count)); }),
              HasSubstr(this->last_rank + ": cannot train on a batch of one sample"));
}

TYPED_TEST(Ranks, AMinimizerTakesAllShardsOfEachTerm) {
  using T = TypeParam;
  using Plain = Chain<Input<3>, Dense<3, Tanh>>;
  const auto train = [&](const auto& optimizer, bool is_shared) {
    Model<Plain, T> model(Seed{is_shared ? this->mpi.rank() : 0});
    Variable<1, T> scale(2);
    const BasicObjective<T, 3, 1> classes(
        [&](auto x, auto label) { return -pick(log_softmax(scale() * model(x)), label); });
    const BasicObjective<T, 3> slopes([&](auto x) { return pow(derivative(model(x), x, 1), 2); });
    Minimizer minimizer(optimizer, model, scale);
    if (is_shared) this->mpi.distribute(minimizer);
    const auto part = [&](const auto& values, bool last_has_all) {
      return is_shared ? this->own(values, last_has_all) : std::span(values);
    };
    Values results(3);
    for (double& loss : results) {
      loss = minimizer.step(classes(part(this->x, false), part(this->labels, false)),
                            0.5 * slopes(part(this->x, true)));
    }
    results.insert(results.end(), model.parameters().begin(), model.parameters().end());
    return results;
  };
  EXPECT_TRUE(all_near(train(this->sgd, true), train(this->sgd, false), this->rounding));
  EXPECT_TRUE(all_near(train(Lbfgs{}, true), train(Lbfgs{}, false), this->rounding));
}

TYPED_TEST(Ranks, DrawNoiseOfTheirOwnAndShareAMinimizersErrors) {
  Variable<1, TypeParam> scale(1);
  const BasicObjective<TypeParam, 1> noisy([&](auto x) { return x + scale() * normal_noise<1>(); });
  Minimizer minimizer(Sgd{}, scale);
  this->mpi.distribute(minimizer);
  const double own = noisy.values({0})[0];
  double first = own;
  MPI_Bcast(&first, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  EXPECT_EQ(own == first, this->mpi.rank() == 0);

  const std::vector<TypeParam> x{0, this->is_last ? NAN : 0};
  EXPECT_THAT(error_from([&] { minimizer.step(noisy(x)); }),
              HasSubstr(this->last_rank + ": Minimizer::step: step 1 was not made"));
  EXPECT_THAT(error_from([&] { minimizer.step(this->mpi.rank() * noisy({0})); }),
              HasSubstr("disagree"));
  EXPECT_EQ(scale.values()[0], 1);
}

TYPED_TEST(Ranks, NoneWaitsForOneThatHasLeft) {
  {
    const Mpi brief;
    if (!this->is_last) {
      EXPECT_THAT(error_from([&] { brief.distribute(this->alone); }),
                  HasSubstr(this->last_rank + " has left"));
    }
  }
  this->expect_to_go_on();
  Mpi().distribute(this->trainer);
  EXPECT_THAT(error_from([&] { this->trainer.step(this->x, this->labels); }),
              HasSubstr("has left"));
}

}  // namespace
}  // namespace kinglet::test

int main(int argc, char** argv) {
  const kinglet::Mpi mpi;
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
