// A user's layer or functor may throw wherever it runs, and leaves everything usable.

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <functional>
#include <kinglet/detail/float_mode.hpp>
#include <stdexcept>

#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

// The user's code throws when this reaches 0.
std::atomic<int> calls_left = -1;

void maybe_throw() {
  if (calls_left-- == 0) throw std::range_error("the user's own");
}

struct Fragile {
  static constexpr const char* name = "Fragile";
  static constexpr Shape output_shape(Shape input) { return input; }
  static void initialize(Shape /*input*/, auto /*parameters*/) { maybe_throw(); }
  static void forward(const auto& tile) { copy(tile, tile.x, tile.y); }
  static void backward(const auto& tile) { copy(tile, tile.dy, tile.dx); }

  static void copy(const auto& tile, const auto& from, const auto& to) {
    for (int sample = 0; sample < tile.samples; ++sample) to(0, sample) = from(0, sample);
    maybe_throw();
  }
};

struct FragileFunctor {
  auto operator()(auto x, auto... target) const {
    const auto difference = (x - ... - target);
    maybe_throw();
    return difference * difference;
  }
};

using Net = Chain<Input<4>, Dense<1, FragileFunctor>, Custom<Fragile>, Normalize, Dense<2>>;

class Exceptions : public testing::Test {
 protected:
  // Lets the user's code throw at its first call, then at its second, and so on until `action`
  // gets through. Returns how often it threw.
  static int throw_everywhere(const std::function<void()>& action,
                              const std::function<void()>& check_afterwards) {
    const std::uint64_t callers_mode = detail::read_mode();
    for (int count = 0;; ++count) {
      calls_left = count;
      try {
        action();
        EXPECT_GE(calls_left.exchange(-1), 0) << "an exception was swallowed";
        return count;
      } catch (const std::range_error&) {
        EXPECT_EQ(detail::read_mode(), callers_mode);
        check_afterwards();
      }
    }
  }

  std::vector<float> x = noise(4 * 20);
  std::vector<float> y = noise(2 * 20, 2);
  Model<Net> model;
  Model<Net> twin;
  Trainer<Net, MeanSquaredError> trainer{model};
};

TEST_F(Exceptions, FromAConstructorSpoilNoLaterOne) {
  const double loss = trainer.evaluate(x, y).loss;
  const auto construct = [&] {
    Model<Net> another;
    EXPECT_EQ(Trainer(another, FragileFunctor{}).evaluate(x, y).loss, loss);
  };
  // The activation, `initialize`, the loss, and `forward` for each panel.
  EXPECT_GE(throw_everywhere(construct, construct), 4);
}

TEST_F(Exceptions, FromASingleCallChangeNothing) {
  const std::vector<float> outputs = twin.predict(x);
  Predictor predict(model);
  Backprop backprop(model);
  std::vector<float> gradient(Net::parameter_count);
  std::vector<float> jacobians(2 * x.size());
  std::vector<float> predicted(y.size());
  const auto is_unchanged = [&] { EXPECT_EQ(model.predict(x), outputs); };
  const std::function<void()> calls[] = {[&] { model.predict(x); },
                                         [&] { predict(x, predicted); },
                                         [&] { backprop.jacobian(x, jacobians); },
                                         [&] { trainer.evaluate(x, y); },
                                         [&] { trainer.gradient(x, y, gradient); },
                                         [&] { trainer.step(x, y); }};
  for (const auto& call : calls) EXPECT_GT(throw_everywhere(call, is_unchanged), 0);
  EXPECT_LE(relative_error(predicted, outputs), reordering);

  Trainer(twin, MeanSquaredError{}).step(x, y);
  const auto equals_twin = [&] { EXPECT_EQ(model.predict(x), twin.predict(x)); };
  equals_twin();
  EXPECT_GT(throw_everywhere([&] { set_normalization(model, x); }, equals_twin), 0);
}

// In a step or in the validation. What the trainer then does is what its checkpoint would do.
TEST_F(Exceptions, FromAnywhereInAFitLeaveAWholeTrainer) {
  const std::string path = testing::TempDir() + "kinglet-exceptions-" + std::to_string(getpid());
  const FitOptions options{.epochs = 2, .batch_size = 8, .validation = {x, y}, .patience = 100};
  Trainer resumed(twin, MeanSquaredError{});
  const auto goes_on = [&] {
    save(trainer, path);
    load(resumed, path);
    EXPECT_EQ(trainer.fit(x, y, options).epochs.at(1).loss,
              resumed.fit(x, y, options).epochs.at(1).loss);
    EXPECT_EQ(parameters_of(model), parameters_of(twin));
  };
  EXPECT_GE(throw_everywhere([&] { trainer.fit(x, y, options); }, goes_on), 2 * (3 * 2 + 1));
  std::remove(path.c_str());
}

}  // namespace
}  // namespace kinglet::test
