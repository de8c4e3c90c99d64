#include <atomic>
#include <cmath>
#include <csignal>
#include <stdexcept>

#include "src/training/progress_bar.hpp"
#include "src/training/trainer_state.hpp"
#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

// The training data pull the one weight from 0 towards 1, a tenth of the way in each epoch.
// Validation wants 0.3, to which epoch 3 comes nearest.
class EarlyStopping : public testing::Test {
 protected:
  using Net = Chain<Input<1>, Dense<1, NoBias>>;

  void SetUp() override { weight() = 0; }
  double& weight() { return model.parameters()[0]; }
  static double after(int epochs) { return 1 - std::pow(0.9, epochs); }
  History fit(int epochs, double wanted = 0.3, double min_improvement = 0) {
    return trainer.fit({1}, {1},
                       {.epochs = epochs,
                        .validation = {{1}, {wanted}},
                        .patience = 4,
                        .min_improvement = min_improvement});
  }

  static constexpr double rounding = 1e-14;
  Model<Net, double> model;
  Trainer<Net, MeanSquaredError, Sgd, double> trainer{model, {}, Sgd{.learning_rate = 0.05}};
};

TEST_F(EarlyStopping, RestoresTheBestWeightsAndGoesOnFromThem) {
  const History history = fit(100);
  EXPECT_EQ(history.epochs.size(), 7U);
  EXPECT_EQ(history.best_epoch, 3U);
  EXPECT_TRUE(history.stopped_early);
  EXPECT_NEAR(weight(), after(3), rounding);
  EXPECT_EQ(trainer.evaluate({1}, {0.3}).loss, history.epochs.at(2).validation_loss);

  const History again = fit(100);
  ASSERT_EQ(again.epochs.size(), 4U);
  EXPECT_EQ(again.epochs[0].loss, history.epochs[3].loss);
  EXPECT_EQ(again.best_epoch, 3U);
}

TEST_F(EarlyStopping, ShortFitsEndAsALongOneDoes) {
  for (int epoch = 1; epoch <= 7; ++epoch) {
    const History history = fit(1);
    EXPECT_NEAR(history.epochs.at(0).loss, std::pow(1 - after(epoch - 1), 2), rounding);
    EXPECT_EQ(history.stopped_early, epoch == 7);
    EXPECT_NEAR(weight(), after(std::min(epoch, 3)), rounding);
  }
}

TEST_F(EarlyStopping, IgnoresSmallImprovements) { EXPECT_EQ(fit(100, 0.3, 0.02).best_epoch, 2U); }

TEST_F(EarlyStopping, ForgetsItsRecordForOtherWeightsOrData) {
  fit(5);
  EXPECT_EQ(fit(100, 0.6).best_epoch, 11U);
  EXPECT_NEAR(weight(), after(9), rounding);
  weight() = 5;
  fit(1, 0.6);
  EXPECT_NEAR(weight(), 4.6, rounding);
}

class Fitting : public testing::Test {
 protected:
  std::vector<float> x = noise(4 * 50);
  std::vector<float> y = noise(2 * 50, 2);
  Adam adam{.learning_rate = 0.01, .schedule = {.warmup_steps = 5, .cosine_steps = 30}};
  Model<Small> model;
  Model<Small> twin;
  SmallTrainer trainer{model, {}, adam};
  SmallTrainer twins_trainer{twin, {}, adam};
};

TEST_F(Fitting, ChecksItsOptionsBeforeAnyStep) {
  const std::vector<int> labels(50);
  EXPECT_ERROR(trainer.fit(x, y, {.patience = 3}), "no validation data");
  EXPECT_ERROR(trainer.fit(x, y, {.min_improvement = -1}), "min_improvement is -1");
  EXPECT_ERROR(trainer.fit(x, y, {.validation = {x}}), "(validation): y is missing");
  EXPECT_ERROR(trainer.fit(x, y, {.validation = {x, noise(6)}}),
               "(validation): x holds 50 samples");
  EXPECT_ERROR(trainer.fit(x, y, {.validation = {x, labels}}),
               "y holds integer values where float");
  Trainer classifier(model, CrossEntropy{});
  EXPECT_ERROR(classifier.fit(x, labels, {.validation = {{1, 2, 3, 4}, {2}}}), "has the label 2");
  EXPECT_ERROR(classifier.fit(x, labels, {.validation = {{1, 2, 3, 4}, {0.5}}}), "is no label");
  EXPECT_EQ(parameters_of(model), parameters_of(twin));
}

TEST_F(Fitting, ValidatesWithoutChangingTheTraining) {
  const std::vector<std::uint8_t> labels(50, 1);
  Trainer classifier(model, CrossEntropy{});
  const Epoch last =
      classifier.fit(x, labels, {.epochs = 2, .validation = {x, labels}}).epochs.at(1);
  EXPECT_EQ(last.validation_loss, classifier.evaluate(x, labels).loss);
  EXPECT_EQ(last.validation_accuracy, classifier.evaluate(x, labels).accuracy);
  const History plain = Trainer(twin, CrossEntropy{}).fit(x, labels, {.epochs = 2});
  EXPECT_TRUE(std::isnan(plain.epochs.at(1).validation_loss));
  EXPECT_EQ(parameters_of(model), parameters_of(twin));
}

TEST_F(Fitting, TheCallbackMayChangeTheOptimizerOrThrow) {
  const auto halve = [&](const Epoch& epoch) {
    trainer.optimizer().learning_rate /= 2;
    EXPECT_ERROR(trainer.fit(x, y), "must not call fit");
    if (epoch.number == 2) throw std::range_error("enough");
  };
  EXPECT_THROW(trainer.fit(x, y, {.epochs = 9, .on_epoch = halve}), std::range_error);
  EXPECT_EQ(trainer.fit(x, y).epochs.at(0).number, 3U);
  for (int epoch = 0; epoch < 3; ++epoch, twins_trainer.optimizer().learning_rate /= 2) {
    twins_trainer.fit(x, y);
  }
  EXPECT_EQ(parameters_of(model), parameters_of(twin));
}

std::atomic<bool> stop = false;

// Raises a signal in the course of one run of steps.
class Interrupter : public detail::Executor<float> {
 public:
  Interrupter(std::unique_ptr<Executor> inner, int runs) : inner_(std::move(inner)), runs_(runs) {}

  void forward(const float* weights, const detail::Batch<float>& batch, float* out) override {
    inner_->forward(weights, batch, out);
  }
  void backward(const float* weights, const detail::Batch<float>& batch,
                detail::BackwardOutputs<float> out) override {
    inner_->backward(weights, batch, out);
  }
  detail::Score evaluate(const float* weights, const detail::Batch<float>& batch) override {
    return inner_->evaluate(weights, batch);
  }
  detail::LentGradient<float> lend_gradient(const float* weights,
                                            const detail::Batch<float>& batch) override {
    return inner_->lend_gradient(weights, batch);
  }
  std::size_t train(float* weights, detail::OptimizerState<float>& state,
                    const detail::Batch<float>& data, std::size_t batch_size,
                    std::span<detail::Step> steps) override {
    if (--runs_ == 0) std::raise(SIGINT);
    return inner_->train(weights, state, data, batch_size, steps);
  }
  void move_statistics(float* weights) override { inner_->move_statistics(weights); }

 private:
  std::unique_ptr<Executor> inner_;
  int runs_;
};

TEST_F(Fitting, ASignalStopsItWithinAnEpochWhichALaterFitFinishes) {
  auto& executor = detail::Access::core(trainer).state("").executor;
  executor = std::make_unique<Interrupter>(std::move(executor), 1);
  const FitOptions options{.epochs = 3, .batch_size = 4, .stop = &stop};
  const auto handler = std::signal(SIGINT, [](int /*signal*/) { stop = true; });
  const History stopped = trainer.fit(x, y, options);
  std::signal(SIGINT, handler);
  EXPECT_TRUE(stopped.interrupted);
  EXPECT_TRUE(stopped.epochs.empty());
  const std::vector<float> kept = parameters_of(model);
  EXPECT_NE(kept, parameters_of(twin));
  EXPECT_TRUE(trainer.fit(x, y, options).interrupted);
  EXPECT_EQ(parameters_of(model), kept);

  stop = false;
  const History resumed = trainer.fit(x, y, options);
  const History whole = twins_trainer.fit(x, y, {.epochs = 3, .batch_size = 4});
  EXPECT_FALSE(resumed.interrupted);
  EXPECT_EQ(resumed.epochs.at(0).loss, whole.epochs.at(0).loss);
  EXPECT_EQ(parameters_of(model), parameters_of(twin));
}

TEST_F(Fitting, ShowsProgressInALogOnlyIfAsked) {
  testing::internal::CaptureStderr();
  trainer.fit(x, y);
  trainer.fit(x, y, {.progress = false});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  testing::internal::CaptureStderr();
  trainer.fit(x, y, {.epochs = 2, .progress = true});
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(log, testing::HasSubstr("epoch 4/4 [####"));
  EXPECT_EQ(log.find_first_of("\r\x1b"), std::string::npos);
}

TEST(ProgressBar, FitsItsLine) {
  const detail::FitProgress progress{3, 10, 150'000, 600'000, 0.5, 0.625};
  EXPECT_EQ(detail::progress_line(progress, 25, false, 95),
            "epoch  3/10 [#####...............]  25%  loss 0.5000  val 0.6250  6.0k samples/s  "
            "1:15 left");
  for (std::size_t columns = 0; columns < 120; ++columns) {
    EXPECT_LE(detail::progress_line(progress, 25, false, columns).size(), columns);
  }
}

}  // namespace
}  // namespace kinglet::test
