// Ignoring samples gives what leaving them out of the data gives, which is PyTorch's definition.

#include <algorithm>

#include "tests/interface/on_device.hpp"

namespace kinglet::test {
namespace {

using IgnoredLabels = OnDevice;
using Classifier = Chain<Input<4>, Dense<3>>;

struct Labelled {
  std::vector<float> x;
  std::vector<int> labels;
  std::vector<float> weights;
};

// Every third sample is `ignored`, and more if that is a class.
Labelled samples_with(int ignored) {
  constexpr int count = 100;
  Labelled data{noise(4 * count), {}, {}};
  for (int i = 0; i < count; ++i) {
    data.labels.push_back(i % 3 == 1 ? ignored : i * i % 7 % 3);
    data.weights.push_back(static_cast<float>(1 + i % 4));
  }
  return data;
}

Labelled without(const Labelled& data, int ignored) {
  Labelled rest;
  for (std::size_t i = 0; i < data.labels.size(); ++i) {
    if (data.labels[i] == ignored) continue;
    for (std::size_t j = 0; j < 4; ++j) rest.x.push_back(data.x[4 * i + j]);
    rest.labels.push_back(data.labels[i]);
    rest.weights.push_back(data.weights[i]);
  }
  return rest;
}

TEST_P(IgnoredLabels, AreAsIfTheirSamplesWereNotThere) {
  for (const int ignored : {-100, 0, 255}) {
    SCOPED_TRACE(ignored);
    const Labelled all = samples_with(ignored);
    const Labelled rest = without(all, ignored);
    CrossEntropy loss{.label_smoothing = 0.1};
    if (ignored != 255) loss.class_weights = {2, 1, 0.5};
    Model<Classifier> plain_model;
    Trainer plain(plain_model, loss, Sgd{0.5}, on_device_);
    loss.ignore_label = ignored;
    Model<Classifier> model;
    Trainer trainer(model, loss, Sgd{0.5}, on_device_);

    const Evaluation expected = plain.evaluate(rest.x, rest.labels);
    EXPECT_NEAR(trainer.evaluate(all.x, all.labels).loss / expected.loss, 1, reordering);
    EXPECT_EQ(trainer.evaluate(all.x, all.labels).accuracy, expected.accuracy);
    EXPECT_NEAR(trainer.step(all.x, all.labels, all.weights) /
                    plain.step(rest.x, rest.labels, rest.weights),
                1, reordering);

    const auto last_epoch = [](auto& fitted, const Labelled& data) {
      const FitOptions options{.epochs = 2, .batch_size = 0, .validation = {data.x, data.labels}};
      return fitted.fit(data.x, data.labels, options).epochs.back();
    };
    const Epoch epoch = last_epoch(trainer, all);
    const Epoch plain_epoch = last_epoch(plain, rest);
    EXPECT_NEAR(epoch.loss / plain_epoch.loss, 1, reordering);
    EXPECT_EQ(epoch.validation_accuracy, plain_epoch.validation_accuracy);
    EXPECT_LE(relative_error(model.parameters(), plain_model.parameters()), reordering);
  }
}

// From PyTorch 2.10's cross_entropy on these logits. The bias's gradient is the sum of theirs.
TEST_P(IgnoredLabels, GivePyTorchsNumbers) {
  Model<Chain<Input<3>, Dense<3>>> model;
  std::ranges::copy(std::vector<float>{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0},
                    model.parameters().begin());
  Trainer trainer(model, CrossEntropy{0.1, {2, 1, 0.5}, -100}, on_device_);
  const std::vector<float> logits{1, 2, 0.5F, 0, -1, 3, 2, 2.5F, 0, 0.3F, 0.1F, -1};
  std::vector<float> gradient(12);
  EXPECT_NEAR(trainer.gradient(logits, {1, -100, 0, 0}, gradient), 0.79706451, reordering);
  EXPECT_LE(relative_error(std::span(gradient).last(3),
                           std::vector{-0.39199335F, 0.30488713F, 0.08710622F}),
            reordering);
}

TEST_P(IgnoredLabels, MayFillWholeBatchesOfAShuffle) {
  const Labelled all = samples_with(-100);
  Model<Classifier> model;
  Trainer trainer(model, CrossEntropy{.ignore_label = -100}, Sgd{0}, on_device_);
  const double loss = trainer.fit(all.x, all.labels, {.batch_size = 2}).epochs.at(0).loss;
  EXPECT_NEAR(loss / trainer.evaluate(all.x, all.labels).loss, 1, reordering);

  std::vector<float> gradient = noise(Classifier::parameter_count);
  EXPECT_EQ(trainer.gradient(noise(8), {-100, -100}, gradient), 0);
  EXPECT_THAT(gradient, testing::Each(0));
  EXPECT_ERROR(trainer.evaluate(noise(8), {-100, -100}), "all 2 samples have the ignore_label");
}

TEST_P(IgnoredLabels, AreOnlyThoseAskedFor) {
  Model<Classifier> model;
  Trainer trainer(model, CrossEntropy{.ignore_label = -100}, on_device_);
  EXPECT_ERROR(trainer.step(noise(8), {-100, -1}), "sample 1 has the label -1");
  EXPECT_ERROR(Trainer(model, CrossEntropy{}, on_device_).step(noise(4), {-100}), ".ignore_label");
}

KINGLET_ON_TESTED_DEVICES(IgnoredLabels);

}  // namespace
}  // namespace kinglet::test
