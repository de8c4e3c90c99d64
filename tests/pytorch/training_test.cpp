// Losses, optimizers and Jacobians against the fixture of make_training_fixtures.py.

#include <gtest/gtest.h>

#include <kinglet/kinglet.hpp>

#include "tests/support/comparison.hpp"
#include "tests/support/fixture_rows.hpp"

namespace kinglet::test {
namespace {

using Net = Chain<Input<3>, Dense<4, Tanh>, Dense<3>>;
constexpr std::size_t steps = 10;

const Values& row(const std::string& name) {
  static const FixtureRows rows = read_rows("pytorch/training.txt");
  return rows.at(name);
}

template <class T>
class PyTorchTraining : public testing::Test {
 protected:
  static Model<Net, T> start() {
    Model<Net, T> model;
    std::copy(row("start").begin(), row("start").end(), model.parameters().begin());
    return model;
  }

  static void expect_row(const std::string& name, const std::vector<T>& actual,
                         std::size_t from = 0) {
    // A hundred roundings in float; in double, the fixture's 14 digits set the limit.
    const double relative = std::is_same_v<T, float> ? 1.2e-5 : 1e-12;
    const Values expected(row(name).begin() + std::ptrdiff_t(from), row(name).end());
    EXPECT_TRUE(all_near(to_values(actual), expected, relative * largest_magnitude(expected)))
        << name;
  }

  template <class Loss, class Targets, class... Weights>
  void expect_loss(const std::string& name, const Loss& loss, const Targets& targets,
                   const Weights&... given) {
    Model model = start();
    Trainer trainer(model, loss);
    std::vector<T> result(1 + Net::parameter_count);
    result[0] = trainer.gradient(x, targets, std::span(result).subspan(1), given...);
    expect_row(name, result);
    result[0] = static_cast<T>(trainer.evaluate(x, targets, given...).loss);
    expect_row(name, result);
    result[0] = trainer.step(x, targets, given...);
    expect_row(name, result);
  }

  // By step, by fit and by an Updater.
  template <class Optimizer>
  void expect_steps(const std::string& name, Optimizer optimizer, bool freezes = false) {
    Model stepped = start();
    Model fitted = start();
    Model updated = start();
    Trainer trainer(stepped, MeanSquaredError{}, optimizer);
    Trainer fitter(fitted, MeanSquaredError{}, optimizer);
    Trainer measurer(updated, MeanSquaredError{});
    Updater updater(updated, optimizer);
    const auto prepare = [&](auto& object, std::size_t step) {
      if (freezes && step == 2) object.freeze(1);
      if (freezes && step == 6) object.unfreeze(1, 2);
    };
    std::vector<T> result;
    std::vector<T> gradient(Net::parameter_count);
    for (std::size_t step = 0; step < steps; ++step) {
      prepare(trainer, step);
      result.push_back(trainer.step(x, y));
      prepare(updater, step);
      measurer.gradient(x, y, gradient);
      updater.step(gradient);
    }
    fitter.fit(x, y, {.epochs = steps, .on_epoch = [&](const Epoch& epoch) {
                        prepare(fitter, epoch.number);
                      }});
    result.insert(result.end(), stepped.parameters().begin(), stepped.parameters().end());
    expect_row(name, result);
    expect_row(name, {fitted.parameters().begin(), fitted.parameters().end()}, steps);
    expect_row(name, {updated.parameters().begin(), updated.parameters().end()}, steps);
  }

  std::vector<T> x{row("x").begin(), row("x").end()};
  std::vector<T> y{row("y").begin(), row("y").end()};
  std::vector<T> weights{row("weights").begin(), row("weights").end()};
  std::vector<int> labels{row("labels").begin(), row("labels").end()};
};

using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(PyTorchTraining, Precisions, );

TYPED_TEST(PyTorchTraining, Losses) {
  const std::vector class_weights{0.5, 2.0, 1.25};
  const CrossEntropy both{0.2, class_weights};
  this->expect_loss("absolute", MeanAbsoluteError{}, this->y);
  this->expect_loss("huber", Huber{.delta = 0.6}, this->y);
  this->expect_loss("binary", BinaryCrossEntropy{}, this->y);
  this->expect_loss("smoothing", CrossEntropy{.label_smoothing = 0.2}, this->labels);
  this->expect_loss("class_weights", CrossEntropy{.class_weights = class_weights}, this->labels);
  this->expect_loss("both", both, this->labels);
  this->expect_loss("weighted_both", both, this->labels, this->weights);
  this->expect_loss("weighted_squared", MeanSquaredError{}, this->y, this->weights);
}

TYPED_TEST(PyTorchTraining, SampleLosses) {
  std::vector<TypeParam> values;
  std::vector<std::array<TypeParam, 2>> actions;
  for (std::size_t i = 0; i < this->labels.size(); ++i) {
    values.push_back(this->y[3 * i]);
    actions.push_back({static_cast<TypeParam>(this->labels[i]), values.back()});
  }
  const auto gaussian = [](auto output, auto target) {
    return 0.5 * (output[1] + pow(output[0] - target[0], 2) * exp(-output[1]));
  };
  const auto action = [](const auto& q, const auto& target) {
    return Huber{}(select(target[0] == 0, q[0], select(target[0] == 1, q[1], q[2])), target[1]);
  };
  this->expect_loss("gaussian", SampleLoss<1>(gaussian), values);
  this->expect_loss("action", SampleLoss<2>(action), actions);
}

TYPED_TEST(PyTorchTraining, Optimizers) {
  this->expect_steps("adamw_defaults", AdamW{});
  this->expect_steps("adamw", AdamW{0.02, 0.8, 0.99, 1e-6, 0.5});
  this->expect_steps("sgd_defaults", Sgd{});
  this->expect_steps("momentum", Sgd{0.1, 0.9, 0.05});
  this->expect_steps("nesterov", Sgd{0.1, 0.9, 0.05, true});
}

TYPED_TEST(PyTorchTraining, PenaltiesClippingSchedulesAndFrozenLayers) {
  this->expect_steps("penalties",
                     Sgd{.learning_rate = 0.1, .l1_penalty = 0.01, .l2_penalty = 0.02});
  this->expect_steps(
      "clipping",
      Sgd{.learning_rate = 0.3, .weight_decay = 0.05, .l2_penalty = 0.02, .clip_norm = 0.5});
  this->expect_steps(
      "cosine", AdamW{.learning_rate = 0.02,
                      .weight_decay = 0.5,
                      .schedule = {.warmup_steps = 3, .cosine_steps = 7, .cosine_floor = 0.25}});
  this->expect_steps("decay", Sgd{.learning_rate = 0.1,
                                  .momentum = 0.5,
                                  .schedule = {.decay_steps = 3, .decay_factor = 0.5}});
  this->expect_steps(
      "frozen_adam",
      Adam{.learning_rate = 0.02, .weight_decay = 0.1, .l1_penalty = 0.01, .clip_norm = 0.5}, true);
  this->expect_steps("frozen_sgd", Sgd{0.1, 0.9}, true);
}

TYPED_TEST(PyTorchTraining, Jacobians) {
  std::vector<TypeParam> jacobians(this->x.size() * Net::output_size);
  Backprop(this->start()).jacobian(this->x, jacobians);
  this->expect_row("jacobian", jacobians);
}

}  // namespace
}  // namespace kinglet::test
