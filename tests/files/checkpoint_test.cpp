#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "tests/files/common.hpp"
#include "tests/files/networks.hpp"
#include "tests/support/custom_layers.hpp"

namespace kinglet::test {
namespace {

template <class Optimizer = AdamW, class T = float, class Net = Regressor>
struct Training {
  explicit Training(int seed, Optimizer optimizer = {})
      : model(Seed{seed}), trainer(model, MeanSquaredError{}, optimizer, {.threads = 1}) {}

  // The validation targets have little to do with the inputs, so patience runs out.
  History fit(std::size_t epochs, FitOptions options = {}) {
    options.epochs = epochs;
    options.batch_size = 8;
    options.validation = {other_x, other_y};
    return trainer.fit(x, y, options);
  }

  std::vector<T> x = wave<T>(3 * 21);
  std::vector<T> y = wave<T>(21, 5);
  std::vector<T> other_x = wave<T>(3 * 5, 100);
  std::vector<T> other_y = wave<T>(5, 2);
  Model<Net, T> model;
  Trainer<Net, MeanSquaredError, Optimizer, T> trainer;
};

constexpr RateSchedule schedule{.warmup_steps = 4,
                                .cosine_steps = 40,
                                .cosine_floor = 0.1,
                                .decay_steps = 5,
                                .decay_factor = 0.9};
constexpr AdamW adamw{.learning_rate = 0.02,
                      .beta1 = 0.8,
                      .l1_penalty = 1e-4,
                      .clip_norm = 0.5,
                      .schedule = schedule};

// Leaves a trace in every part of the state.
void begin(auto& training) {
  set_normalization(training.model, training.x);
  training.trainer.freeze(2);
  training.trainer.step(training.x, training.y);
  training.trainer.unfreeze(2);
  training.trainer.freeze(4);
}

class Checkpoints : public InFolder {
 protected:
  template <class T, class Optimizer>
  void expect_resumption(Optimizer optimizer) {
    const auto first_half = [&](auto& training) {
      begin(training);
      training.fit(2);
      std::vector<T> gradient(Regressor::parameter_count);
      training.trainer.gradient(training.x, training.y, gradient);
    };
    ASSERT_EQ(in_another_process([&] {
                Training<Optimizer, T> stopped(1, optimizer);
                first_half(stopped);
                save(stopped.trainer, path_);
              }),
              0);
    Training<Optimizer, T> whole(1, optimizer);
    first_half(whole);
    Training<Optimizer, T> resumed(2);
    load(resumed.trainer, path_);
    std::vector<T> gradient(Regressor::parameter_count);
    EXPECT_EQ(resumed.trainer.gradient(whole.x, whole.y, gradient),
              whole.trainer.gradient(whole.x, whole.y, gradient));
    EXPECT_EQ(resumed.fit(3).epochs.back().loss, whole.fit(3).epochs.back().loss);
    EXPECT_TRUE(saved(resumed.trainer) == saved(whole.trainer));
  }
};

TEST_F(Checkpoints, ANewProcessGoesOnBitForBit) {
  expect_resumption<float>(adamw);
  expect_resumption<double>(Adam{.beta2 = 0.9, .epsilon = 1e-3, .weight_decay = 0.1});
  expect_resumption<float>(
      Sgd{.learning_rate = 0.1, .momentum = 0.9, .nesterov = true, .l2_penalty = 0.01});
}

TEST_F(Checkpoints, AFitKilledInAnyEpochEndsAsIfNeverStopped) {
  constexpr std::size_t epochs = 30;
  const auto run = [&](Training<>& training, std::size_t fatal_epoch) {
    const auto on_epoch = [&](const Epoch& epoch) {
      if (epoch.number == fatal_epoch) raise(SIGKILL);
      training.trainer.optimizer().learning_rate *= 0.9;
    };
    return training.fit(epochs - training.trainer.epochs(),
                        {.patience = 3, .on_epoch = on_epoch, .checkpoint = path_});
  };
  Training whole(1, adamw);
  begin(whole);
  const History expected = run(whole, 0);
  ASSERT_TRUE(expected.stopped_early);

  // The last of these runs to its end.
  for (std::size_t fatal_epoch = 2; fatal_epoch <= expected.epochs.size() + 1; ++fatal_epoch) {
    in_another_process([&] {
      Training killed(1, adamw);
      begin(killed);
      run(killed, fatal_epoch);
    });
    Training resumed(2);
    load(resumed.trainer, path_);
    EXPECT_EQ(resumed.trainer.epochs(), fatal_epoch - 1);
    const History history = run(resumed, 0);
    EXPECT_TRUE(history.stopped_early);
    EXPECT_EQ(history.best_epoch, expected.best_epoch);
    EXPECT_EQ(resumed.trainer.epochs(), whole.trainer.epochs());
    EXPECT_TRUE(saved(resumed.model) == saved(whole.model)) << fatal_epoch;
  }
}

TEST_F(Checkpoints, TheLatestWeightsOutlastRestoringTheBest) {
  Training whole(1, adamw);
  ASSERT_LT(whole.fit(8, {.patience = 100}).best_epoch, 8);
  save(whole.trainer, path_);
  Training resumed(2);
  load(resumed.trainer, path_);
  EXPECT_EQ(resumed.fit(2, {.patience = 100}).epochs.back().loss,
            whole.fit(2, {.patience = 100}).epochs.back().loss);
}

TEST_F(Checkpoints, TheStopFlagWritesOne) {
  const std::atomic<bool> stop = true;
  Training stopped(1, adamw);
  ASSERT_TRUE(stopped.fit(2, {.stop = &stop, .checkpoint = path_}).interrupted);
  Training resumed(2);
  load(resumed.trainer, path_);
  EXPECT_TRUE(saved(resumed.trainer) == saved(stopped.trainer));
}

// Raises the stop flag from inside a step.
struct Tripwire : Reverse {
  static inline std::atomic<bool> tripped = false;

  static void forward(const auto& tile) {
    tripped = true;
    Reverse::forward(tile);
  }
};

TEST_F(Checkpoints, OneFromTheMiddleOfAnEpochGoesOnBitForBit) {
  using Net = Chain<Input<3>, Dense<8, Tanh>, Dropout<0.2>, Custom<Tripwire>, Dense<1>>;
  struct Run {
    explicit Run(int seed) : model(Seed{seed}), trainer(model, {}, adamw, {.threads = 1}) {}
    Model<Net> model;
    Trainer<Net, MeanSquaredError, AdamW, float> trainer;
  };
  const std::vector<float> x = wave(3 * 21);
  const std::vector<float> y = wave(21, 5);
  Run whole(1);
  const History expected = whole.trainer.fit(x, y, {.epochs = 2, .batch_size = 4});

  Run stopped(1);
  Tripwire::tripped = false;
  stopped.trainer.fit(
      x, y, {.epochs = 2, .batch_size = 4, .stop = &Tripwire::tripped, .checkpoint = path_});
  Run resumed(2);
  load(resumed.trainer, path_);
  ASSERT_EQ(resumed.trainer.epochs(), 0);
  ASSERT_THAT(contents(path_).substr(sizeof(std::uint64_t)),
              testing::ContainsRegex("batches.{3}[1-5]"));
  const History history = resumed.trainer.fit(x, y, {.epochs = 2, .batch_size = 4});
  EXPECT_EQ(history.epochs.at(0).loss, expected.epochs.at(0).loss);
  EXPECT_TRUE(saved(resumed.trainer) == saved(whole.trainer));
}

// The file has two epochs and one batch of the third behind it.
TEST_F(Checkpoints, VersionOneIsReadAndWrittenAsItWas) {
  Training resumed(2);
  load(resumed.trainer, fixture("version1_checkpoint"));
  EXPECT_TRUE(saved(resumed.trainer) == contents(fixture("version1_checkpoint")));
  EXPECT_EQ(resumed.trainer.optimizer().beta1, 0.8);

  // Another processor rounds differently, in each of some ten steps of at most 0.02.
  Training whole(1, adamw);
  begin(whole);
  const double loss = whole.fit(4, {.patience = 5}).epochs.back().loss;
  EXPECT_NEAR(resumed.fit(2, {.patience = 5}).epochs.back().loss, loss, 1e-5);
}

using NormedTraining = Training<AdamW, float, NormedRegressor>;

TEST_F(Checkpoints, RunningStatisticsGoOnBitForBitAndComeBackWithTheBestEpoch) {
  NormedTraining whole(1, adamw);
  const History history = whole.fit(100, {.patience = 3});
  ASSERT_LT(history.epochs.size(), 100);

  NormedTraining stopped(1, adamw);
  stopped.fit(history.epochs.size() - 1, {.patience = 3, .checkpoint = path_});
  NormedTraining resumed(2);
  load(resumed.trainer, path_);
  EXPECT_EQ(resumed.fit(100, {.patience = 3}).epochs.at(0).loss, history.epochs.back().loss);
  EXPECT_TRUE(saved(resumed.model) == saved(whole.model));
}

// The file has two epochs behind it.
TEST_F(Checkpoints, VersionTwoIsReadAndWrittenAsItWas) {
  NormedTraining resumed(2);
  load(resumed.trainer, fixture("version2_checkpoint"));
  EXPECT_TRUE(saved(resumed.trainer) == contents(fixture("version2_checkpoint")));

  // The tolerance is that for version 1.
  NormedTraining whole(1, adamw);
  set_normalization(whole.model, whole.x);
  const double loss = whole.fit(4, {.patience = 5}).epochs.back().loss;
  EXPECT_NEAR(resumed.fit(2, {.patience = 5}).epochs.back().loss, loss, 1e-5);
  const std::vector<float> x = wave(3);
  EXPECT_NEAR(resumed.model.predict(x)[0], whole.model.predict(x)[0], 1e-5);
}

TEST_F(Checkpoints, AnUpdaterGoesOnBitForBit) {
  const auto gradient = [](double phase) { return wave(Regressor::parameter_count, phase); };
  Model<Regressor> whole(Seed{1});
  set_normalization(whole, wave(3 * 5));
  Updater updater(whole, adamw);
  updater.freeze(2, 4);
  updater.step(gradient(0));
  updater.unfreeze(2);
  updater.step(gradient(1));
  const std::string bytes = saved(updater);

  Model<Regressor> resumed(Seed{2});
  Updater other(resumed, AdamW{});
  EXPECT_THAT(refusal(other, bytes.substr(0, bytes.size() - 1)), HasSubstr("cut short"));
  load(other, std::span(bytes));
  updater.step(gradient(2));
  other.step(gradient(2));
  EXPECT_TRUE(saved(other) == saved(updater));
  EXPECT_TRUE(saved(resumed) == saved(whole));
  Updater sgd(resumed, Sgd{});
  EXPECT_THAT(refusal(sgd, bytes), HasSubstr("with AdamW, but this Updater has Sgd"));
}

TEST_F(Checkpoints, AModelLoadsOne) {
  Training training(1, adamw);
  training.fit(2, {.checkpoint = path_});
  Model<Regressor> model;
  load(model, path_);
  EXPECT_TRUE(saved(model) == saved(training.model));
}

TEST_F(Checkpoints, AMisfitChangesNothing) {
  const std::string good = contents(fixture("version1_checkpoint"));
  Training training(2);
  EXPECT_THAT(refusal(training.trainer, saved(training.model)), HasSubstr("not a checkpoint"));
  Training<Sgd> sgd(2);
  EXPECT_THAT(refusal(sgd.trainer, good), HasSubstr("with AdamW, but this Trainer has Sgd"));
  Training<AdamW, double> doubles(2);
  EXPECT_THAT(refusal(doubles.trainer, good), HasSubstr("in F32, but this Trainer works in F64"));

  const std::array<const char*, 3> edits[] = {
      {"'probability':0.2", "'probability':0.3", "Dropout<0.3>"},
      {"'beta1':0.8", "'beta1':1.5", "beta1"},
      {"'warmup_steps':4", "'warmup_steps':18446744073709551615", "below 2^63"},
      {"'end':73", "'end':74", "cover 74 parameters"},
      {"'end':32", "'end':70", "must end after it begins"},
      {"'missed_steps':1", "'missed_steps':99", "missed more steps"},
      {"'batches':1", "'batches':3", "no batch left"},
      {"'batch_size':8", "'batch_size':0", "no batch left"},
      {"'epochs':2", "'epochs':0", "best epoch outside"},
      {"trainer.best_parameters", "trainer.other", "lacks tensor"},
  };
  for (const auto& edit : edits) {
    EXPECT_THAT(refusal(training.trainer, edited(good, edit[0], edit[1])), HasSubstr(edit[2]));
  }
}

TEST_F(Checkpoints, ABadPathIsFoundBeforeTheFirstStep) {
  Training training(1);
  for (const std::filesystem::path& path :
       {folder_ / "none" / "file", folder_, folder_ / std::string(5000, 'x')}) {
    EXPECT_THAT(error_from([&] { training.fit(2, {.checkpoint = path}); }),
                HasSubstr("Trainer::fit: cannot write " + path.string()));
  }
  EXPECT_THAT(error_from([&] { training.fit(2, {.checkpoint = ""}); }), HasSubstr("is empty"));
  EXPECT_EQ(training.trainer.epochs(), 0U);
  EXPECT_TRUE(std::ranges::equal(training.model.parameters(), Training(1).model.parameters()));
}

TEST_F(Checkpoints, KeepTheirIntervalButEndEveryFit) {
  const auto saved_epochs = [&] {
    Training resumed(2, adamw);
    load(resumed.trainer, path_);
    return resumed.trainer.epochs();
  };
  Training training(1, adamw);
  FitOptions options{.checkpoint = path_, .checkpoint_seconds = 1e6};
  options.on_epoch = [&](const Epoch&) { EXPECT_TRUE(std::filesystem::is_empty(folder_)); };
  training.fit(5, options);
  EXPECT_EQ(saved_epochs(), 5U);

  std::atomic<bool> stop = false;
  options.stop = &stop;
  options.on_epoch = [&](const Epoch& epoch) { stop = epoch.number == 7; };
  ASSERT_TRUE(training.fit(5, options).interrupted);
  EXPECT_EQ(saved_epochs(), 7U);

  options = {.patience = 1, .min_improvement = 1e9, .checkpoint = path_, .checkpoint_seconds = 1e6};
  ASSERT_TRUE(training.fit(50, options).stopped_early);
  EXPECT_EQ(saved_epochs(), training.trainer.epochs());

  options = {.checkpoint = path_, .checkpoint_seconds = 0.01};
  options.on_epoch = [&](const Epoch& epoch) {
    EXPECT_EQ(saved_epochs(), epoch.number - 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
  training.fit(3, options);
  EXPECT_THAT(error_from([&] { training.fit(1, {.checkpoint_seconds = -1}); }),
              HasSubstr("checkpoint_seconds is -1"));
}

TEST_F(Checkpoints, AFailureLeavesTheTrainerUsable) {
  Training training(1);
  const std::filesystem::path brief = folder_ / "brief";
  std::filesystem::create_directory(brief);
  const auto remove = [&](const Epoch&) { std::filesystem::remove(brief); };
  EXPECT_THAT(
      error_from([&] { training.fit(2, {.on_epoch = remove, .checkpoint = brief / "file"}); }),
      HasSubstr("cannot write"));
  save(training.trainer, path_);
  const auto reload = [&](const Epoch&) { load(training.trainer, path_); };
  EXPECT_THAT(error_from([&] { training.fit(1, {.on_epoch = reload}); }),
              HasSubstr("in the middle of a fit"));
  EXPECT_EQ(training.fit(1).epochs.back().number, 3);
}

}  // namespace
}  // namespace kinglet::test
