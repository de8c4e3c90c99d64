#include <cmath>
#include <numeric>

#include "tests/files/common.hpp"
#include "tests/interface/common.hpp"
#include "tests/support/custom_layers.hpp"

namespace kinglet::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Dropping = Chain<Input<4>, Dense<8, NoBias>, BatchNorm, Dropout<0.5>, Dense<2>>;

class Objectives : public InFolder {
 protected:
  std::vector<float> x = noise(4 * 50);
  std::vector<float> y = noise(2 * 50, 2);
  Model<Small> model{Seed{1}};
  Objective<4, 2> squares{[&](auto input, auto target) { return pow(model(input) - target, 2); }};
};

TEST_F(Objectives, RestatedLossTakesTheStepsOfATrainerBitForBit) {
  const AdamW settings{
      .learning_rate = 0.01, .l1_penalty = 1e-3, .clip_norm = 0.2, .schedule = {.warmup_steps = 3}};
  Model other = model;
  Trainer trainer(other, MeanSquaredError{}, settings);
  Minimizer minimizer(settings, model);
  for (int step = 0; step < 5; ++step) EXPECT_EQ(minimizer.step(squares(x, y)), trainer.step(x, y));
  minimizer.reset();
  trainer.reset();
  EXPECT_EQ(minimizer.step(squares(x, y)), trainer.step(x, y));
  EXPECT_EQ(parameters_of(model), parameters_of(other));
}

// Only an objective without a derivative is cut into strips, so an unused one gives the reference.
TEST_F(Objectives, AFewLargeSamplesGiveTheSameInStrips) {
  using Signal = Chain<Input<2, 601>, Conv<8, 5, Tanh, Causal>, Dropout<0.25>, Conv<1, 3, Causal>>;
  Model<Signal> signal(Seed{1});
  const std::vector<float> inputs = noise(2 * 1202);
  const std::vector<float> gains{0.5, 2};
  const auto results = [&](bool is_whole) {
    const Objective<1202, 1> objective(
        [&](auto input, auto gain) {
          if (is_whole) derivative(input, input, 0);
          const auto output = signal(input / 2);
          const auto shift = sum(sin(output)) / 99 + max(cos(output)) + normal_noise<1>();
          return pow(gain * output + shift, 2);
        },
        {.seed = 1});
    std::vector<float> all(Signal::parameter_count);
    const float loss = Minimizer(Sgd{}, signal).gradient(all, objective(inputs, gains));
    all.push_back(loss);
    std::ranges::copy(objective.values(inputs, gains), std::back_inserter(all));
    return all;
  };
  EXPECT_THAT(results(false), testing::Pointwise(testing::FloatNear(1e-3F), results(true)));
}

TEST_F(Objectives, DerivativesGoByValuesAsTheyWereWritten) {
  const Objective<1> cases([](auto t) {
    const auto a = 2 * t;
    const auto b = 2 * t;
    const auto slope = derivative(3 * t, t, 0);
    const TracedVector<1> two = 2;
    return concat(derivative(a * b, a, 0), derivative(a * b, t, 0), derivative(slope, t, 0),
                  derivative(detach(a) * t, t, 0), derivative(pow(t, 0), t, 0), gradient(t, t),
                  derivative(t * two * two, two, 0));
  });
  EXPECT_THAT(cases.values({5}), ElementsAre(10, 40, 0, 10, 0, 1, 20));
}

TEST_F(Objectives, HeldElementsAddNothingWhereTheirSlopeIsInfinite) {
  const Objective<3> cases([](auto p) {
    const auto cone = concat(sqrt(p[0] * p[0] + p[1] * p[1]), p[2] * p[2]);
    const auto slope = derivative(sum(sqrt(p)), p, 2);
    return concat(derivative(sqrt(cone), p, 2), slope, derivative(slope, p, 2),
                  derivative(log(slice<0, 2>(p)), p, 2));
  });
  EXPECT_THAT(cases.values({0, 0, 4}), ElementsAre(0, 1, 0.25, -1.0 / 32, 0, 0));
}

TEST_F(Objectives, HubersLossIsSmoothAtZero) {
  const Objective<1> curvature([](auto error) {
    const TracedVector<1> shift;
    return derivative(derivative(Huber{}(error + shift, 0), shift, 0), shift, 0);
  });
  EXPECT_THAT(curvature.values({-2, -0.5, 0, 0.5, 2}), ElementsAre(0, 1, 1, 1, 0));
}

TEST_F(Objectives, TermsKeepTemporaryVectorsOfAnyKind) {
  Variable<1> scale(1);
  const Objective<1, 2> total([&](auto a, auto b) { return scale() * (a + sum(b)); });
  using Rows = std::vector<std::array<float, 2>>;
  const auto first = total(std::vector<int>(100, 3), Rows(100, {10, 20}));
  const auto second = total(std::vector<int>(100, 400), Rows(100, {5000, 6000}));
  std::vector<float> gradient(1);
  EXPECT_EQ(Minimizer(Sgd{}, scale).gradient(gradient, first, second), 11433);
}

TEST_F(Objectives, BranchesNotTakenKeepTheirOverflowOut) {
  Variable<1> scale(1);
  const Objective<1> steep([&](auto t) {
    const auto slope = gradient(Softplus{}(scale() * t), t);
    return slope + derivative(slope, t, 0) + logsumexp(concat(t, -INFINITY)) - t;
  });
  std::vector<float> gradient(1);
  EXPECT_EQ(Minimizer(Sgd{}, scale).gradient(gradient, steep({200})), 1);
  EXPECT_EQ(gradient[0], 1);
}

TEST_F(Objectives, TermsAreWeightedAndReadArraysAndValuesAfresh) {
  Variable<1> setting(2);
  const Objective<1, 2, 1> sums(
      [&](auto a, auto b, auto c) { return setting() * (a + sum(b) * c); });
  const Objective<> prior([&] { return setting() * setting(); });
  std::vector<std::uint8_t> small{1, 2};
  const std::array<std::array<float, 2>, 2> rows{{{1, 2}, {3, 4}}};
  const auto term = -0.5 * sums(small, rows, std::vector<float>{10, 100});
  Minimizer minimizer(Sgd{}, setting);
  std::vector<float> gradient(1);
  EXPECT_EQ(minimizer.gradient(gradient, term, prior() * 3, 0 * prior()), -366.5 + 12);
  EXPECT_EQ(gradient[0], -183.25 + 12);
  EXPECT_EQ(minimizer.gradient(gradient, prior(), 10 * prior()), 44);
  EXPECT_EQ(gradient[0], 44);
  small[0] = 5;
  setting.values()[0] = 4;
  EXPECT_EQ(minimizer.gradient(gradient, term), -737);
}

TEST_F(Objectives, DropoutAndBatchNormTrainOnlyInTrainedModels) {
  Model<Dropping> dropping;
  Variable<1> shift;
  const Objective<4> output([&](auto input) { return dropping(input) + shift(); });
  const std::vector<float> predicted = dropping.predict(x);
  const float mean = std::accumulate(predicted.begin(), predicted.end(), 0.0F) / 100;
  const Sgd still{.learning_rate = 0};
  EXPECT_EQ(output.values(x), predicted);
  EXPECT_NEAR(Minimizer(still, shift).step(output(x)), mean, reordering);
  EXPECT_EQ(dropping.predict(x), predicted);

  const Objective<4> difference([&](auto input) {
    const auto first = dropping(input);
    return abs(first - dropping(input));
  });
  EXPECT_THAT(difference.values(x), Each(0));
  EXPECT_GT(Minimizer(still, dropping).step(difference(x)), 0.1);
  EXPECT_NE(dropping.predict(x), predicted);

  Model<Dropping> follower{Seed{3}};
  blend(follower, dropping, 1);
  EXPECT_EQ(follower.predict(x), dropping.predict(x));
}

TEST_F(Objectives, BlendMovesPartOfTheWay) {
  Model<Small> target;
  std::ranges::fill(target.parameters(), 1);
  std::ranges::fill(model.parameters(), 5);
  blend(target, model, 0.25);
  EXPECT_THAT(parameters_of(target), Each(2));
  EXPECT_ERROR(blend(target, model, NAN), "blend: the rate is");
}

TEST_F(Objectives, NoiseHasItsDistributionAndIsNewInEachPlaceAndUse) {
  const auto draw = [](auto /*sample*/) {
    const auto first = normal_noise<2>();
    const auto second = normal_noise<1>();
    const auto u = uniform_noise<1>();
    return concat(first, first * first, pow(second, 4), first[0] * first[1], first[0] * second, u,
                  u * u, u >= 0 && u < 1);
  };
  const Objective<1> moments(draw, {.seed = 7});
  const std::vector<float> samples(40'000);
  const std::vector<float> values = moments.values(samples);
  // Each with five standard deviations of its mean.
  const std::pair<double, double> expected[] = {
      {0, 0.025}, {0, 0.025}, {1, 0.036},   {1, 0.036},       {3, 0.25},
      {0, 0.025}, {0, 0.025}, {0.5, 0.008}, {1.0 / 3, 0.008}, {1, 0}};
  for (std::size_t column = 0; const auto& [mean, margin] : expected) {
    double total = 0;
    for (std::size_t i = column++; i < values.size(); i += 10) total += values[i];
    EXPECT_NEAR(total / 40'000, mean, margin) << column;
  }
  EXPECT_NE(moments.values(samples), values);
  EXPECT_EQ(Objective<1>(draw, {.threads = 3, .seed = Seed{7}}).values(samples), values);
  EXPECT_NE(Objective<1>(draw, {.seed = 8}).values(samples), values);

  const auto with_default_seed = [](double unused) {
    return Objective<1>([&](auto t) { return normal_noise<1>() + unused * t; }).values({0});
  };
  EXPECT_EQ(with_default_seed(1), with_default_seed(1));
  EXPECT_NE(with_default_seed(1), with_default_seed(2));
}

template <class T>
void expect_rosenbrocks_minimum(double tolerance) {
  Variable<10, T> point(-1.2);
  const BasicObjective<T> valley([&] {
    const auto front = slice<0, 9>(point());
    return sum(100 * pow(slice<1, 10>(point()) - front * front, 2) + pow(1 - front, 2));
  });
  Minimizer minimizer(Lbfgs{.history = 8}, point);
  T before = INFINITY;
  for (int step = 0; step < 150; ++step) {
    const T loss = minimizer.step(valley());
    EXPECT_LE(loss, std::exchange(before, loss));
  }
  for (const T value : point.values()) EXPECT_NEAR(value, 1, tolerance);
}

TEST_F(Objectives, LbfgsFindsRosenbrocksMinimumAndNeverGoesUp) {
  expect_rosenbrocks_minimum<double>(1e-12);
  expect_rosenbrocks_minimum<float>(1e-4);
}

TEST_F(Objectives, LbfgsMovesParametersThatAStepOfOneWouldNotChange) {
  Variable<1000> far(1e9);
  const Objective<> distance([&] { return pow(far() / 1e9 - 2, 2); });
  Minimizer minimizer(Lbfgs{}, far);
  for (int step = 0; step < 10; ++step) minimizer.step(distance());
  EXPECT_THAT(far.values(), Each(testing::FloatNear(2e9, 2e4)));
}

TEST_F(Objectives, LbfgsHoldsNoiseFixedAndBacksOutOfNaN) {
  Variable<1> place(0.01);
  const auto noisy = [&](auto /*sample*/) { return concat(uniform_noise<1>(), 0 * place())[0]; };
  const Objective<1> draws(noisy, {.seed = 1});
  const Objective<1> distance([&](auto t) { return pow(place() - noisy(t), 2); }, {.seed = 1});
  Minimizer minimizer(Lbfgs{}, place);
  for (int step = 0; step < 4; ++step) {
    minimizer.step(distance({0}));
    const float target = draws.values({0})[0];
    // From the second on, a step knows the curvature.
    EXPECT_TRUE(step == 0 || std::abs(place.values()[0] - target) < 1e-5) << step;
  }

  const Objective<> barrier([&] { return 1000 * place() - log(place()); });
  minimizer.reset();
  for (int step = 0; step < 40; ++step) minimizer.step(barrier());
  EXPECT_NEAR(place.values()[0], 1e-3, 1e-6);
}

// Its objectives are made in the order of the members, so one before a checkpoint is loaded.
template <class Optimizer>
struct Session {
  std::vector<float> go_on(const std::vector<float>& x) {
    std::vector<float> results = acting.values(x);
    for (int step = 0; step < 3; ++step) results.push_back(minimizer.step(learning(x)));
    std::ranges::copy(model.predict(x), std::back_inserter(results));
    return results;
  }

  Optimizer optimizer;
  Model<Dropping> model;
  Variable<2> spread{0.5};
  Objective<4> acting{[&](auto x) { return model(x) + spread() * normal_noise<2>(); }};
  Minimizer<Optimizer> minimizer{optimizer, model, spread};
  Objective<4> learning{[&](auto x) { return pow(model(x) - spread() - uniform_noise<2>(), 2); }};
};

TEST_F(Objectives, CheckpointsGoOnBitForBit) {
  const auto check = [&]<class Optimizer>(Optimizer optimizer) {
    Session<Optimizer> first{optimizer, Model<Dropping>(Seed{1})};
    first.go_on(x);
    save(first.minimizer, path_);
    const std::vector<float> expected = first.go_on(x);
    Session<Optimizer> second{{}, Model<Dropping>(Seed{2})};
    load(second.minimizer, path_);
    EXPECT_EQ(second.go_on(x), expected);
    load(first.minimizer, path_);
    EXPECT_EQ(first.go_on(x), expected);
  };
  check(Adam{.learning_rate = 0.1, .schedule = {.cosine_steps = 9}});
  check(Lbfgs{.history = 2});
}

TEST_F(Objectives, CheckpointsKeepWhatAModelsOwnFileHas) {
  model.set_classes({"yes", "no"});
  const std::string labelled =
      edited(saved(model), R"("format")",
             R"("kinglet.sample_rate":"48000","kinglet.inputs":"[{'name':'a','size':4}]",)"
             R"("kinglet.outputs":"[{'name':'b','size':2}]","format")");
  load(model, std::as_bytes(std::span(labelled)));
  const std::string expected = saved(model);
  ASSERT_THAT(expected, testing::AllOf(HasSubstr("48000"), HasSubstr("kinglet.outputs")));
  save(Minimizer(Adam{}, model), path_);
  Model<Small> other(Seed{1});
  Minimizer minimizer(Adam{}, other);
  load(minimizer, path_);
  EXPECT_TRUE(saved(other) == expected);
}

TEST_F(Objectives, NoiseGoesOnInAnObjectiveThatIsMadeAfterLoading) {
  const auto noisy = [&](auto input) { return model(input) * normal_noise<2>(); };
  Minimizer minimizer(Sgd{}, model);
  float expected = 0;
  {
    const Objective<4> first(noisy);
    minimizer.step(first(x));
    save(minimizer, path_);
    expected = minimizer.step(first(x));
  }
  load(minimizer, path_);
  save(minimizer, path_);  // while no objective holds the count
  EXPECT_EQ(minimizer.step(Objective<4>(noisy)(x)), expected);
  load(minimizer, path_);
  EXPECT_EQ(minimizer.step(Objective<4>(noisy)(x)), expected);
}

TEST_F(Objectives, WrongCheckpointsAreRefused) {
  Variable<2> two;
  Variable<3> three;
  Model<Dropping> other;
  Minimizer minimizer(Adam{}, model, two);
  const auto cause = [&](const auto& source) { return refusal(minimizer, saved(source)); };
  EXPECT_THAT(cause(Minimizer(Lbfgs{}, model, two)), HasSubstr("with Lbfgs, but this Minimizer"));
  EXPECT_THAT(cause(Minimizer(Adam{}, model)), HasSubstr("holds 1 Models and Variables"));
  EXPECT_THAT(cause(Minimizer(Adam{}, two, model)), HasSubstr("the file has a Variable there"));
  EXPECT_THAT(cause(Minimizer(Adam{}, model, three)), HasSubstr("for the Variable in place 2"));
  EXPECT_THAT(cause(Minimizer(Adam{}, other, two)), HasSubstr("for the Model in place 1"));
  EXPECT_THAT(cause(model), HasSubstr("not the checkpoint of a Minimizer"));
  EXPECT_THAT(refusal(model, saved(minimizer)), HasSubstr("the checkpoint of a Minimizer"));
  EXPECT_THAT(refusal(minimizer, edited(saved(minimizer), "'version':1", "'version':2")),
              HasSubstr("format version 2"));
}

TEST_F(Objectives, TracingRefusesWhatItCannotDo) {
  const auto cause = [](const auto& function) {
    return error_from([&] { const Objective<4> refused(function); });
  };
  EXPECT_THAT(cause([&](auto v) { return derivative(model(v), v[0], 0); }),
              HasSubstr("derivative is taken by a value that the result was not computed from"));
  EXPECT_THAT(cause([](auto v) { return gradient(sum(v), 1 * v); }),
              HasSubstr("gradient is taken"));
  EXPECT_THAT(cause([](auto v) { return derivative(v, v, 4); }), HasSubstr("by element 4 of"));
  EXPECT_THAT(cause([](auto v) { return v[-1]; }), HasSubstr("has no element -1"));
  const Variable<4, double> precise;
  EXPECT_THAT(cause([&](auto v) { return v * precise(); }), HasSubstr("BasicObjective<double"));

  TracedVector<4> kept;
  const Objective<4> keeper([&](auto v) { return kept = v; });
  EXPECT_THAT(cause([&](auto v) { return v + kept; }), HasSubstr("cannot keep values"));
  EXPECT_THAT(cause([&](auto /*v*/) { return kept; }), HasSubstr("cannot keep values"));
  EXPECT_ERROR(model(kept), "outside the function of an Objective");
  EXPECT_ERROR(kept + 1, "cannot keep values");
}

TEST_F(Objectives, CustomLayersTrainButHaveNoInputDerivative) {
  Model<Chain<Input<4>, Custom<NeighbourProducts>>> custom;
  const Objective<4> once([&](auto v) { return custom(v); });
  const Objective<4> twice([&](auto v) { return custom(v) + custom(-v); });  // it is even
  Minimizer minimizer(Sgd{}, custom);
  std::vector<float> expected(4);
  std::vector<float> actual(4);
  minimizer.gradient(expected, 2 * once(x));
  minimizer.gradient(actual, twice(x));
  EXPECT_EQ(actual, expected);
  EXPECT_ERROR(Objective<4>([&](auto v) { return derivative(custom(v), v, 0); }),
               "passes through NeighbourProducts (layer 1)");
}

TEST_F(Objectives, RefusedStepsNameTheCauseAndChangeNothing) {
  Model<Dropping> normed;
  Variable<1> unused;
  Minimizer minimizer(Adam{}, model, normed);
  const Objective<4, 1> picked(
      [&](auto v, auto i) { return pick(normed(v + normal_noise<4>()), i); });
  const Objective<4> slopes([&](auto v) { return derivative(normed(v), v, 0); });
  const Objective<4> root([&](auto v) { return sqrt(0 * normed(v)); });
  std::vector<int> labels(50);
  minimizer.step(squares(x, y), picked(x, labels));
  const std::string before = saved(minimizer);

  EXPECT_ERROR(
      minimizer.step(picked(x, labels), squares(x, std::span(y).first(98))),
      "array 1 holds 50 samples but array 2 holds 49 (98 values where 100 are needed) (in term 2)");
  EXPECT_ERROR(squares.values({1, 2, 3}, y), "no multiple of the 4 in one sample");
  EXPECT_ERROR(minimizer.step(squares(std::span(x).first(0), std::span(y).first(0)), root(x)),
               "the arrays of term 1 are empty");
  EXPECT_ERROR(minimizer.step(squares(x, y)), "no term calls the Model in place 2");
  EXPECT_ERROR(Minimizer(Adam{}, model, unused).step(squares(x, y)), "no term calls the Variable");
  EXPECT_ERROR(minimizer.step(squares(x, y), slopes(x)),
               "through BatchNorm (layer 2) of a trained");
  EXPECT_ERROR(minimizer.step(INFINITY * squares(x, y)), "weight is inf");
  EXPECT_ERROR(minimizer.step(squares(x, y), root(x)), "gradient's squared norm is not finite");
  EXPECT_ERROR(minimizer.gradient(y, squares(x, y), root(x)), "but 124 parameters are trained");
  labels[9] = 2;
  EXPECT_ERROR(minimizer.step(squares(x, y), picked(x, labels)), "in term 2, sample 9 gives NaN");
  y[7] = infinity;
  EXPECT_ERROR(minimizer.step(squares(x, y), root(x)),
               "step 2 was not made, because its loss is not finite (inf): in term 1, sample 3 of "
               "array 2 holds inf at position 1");
  EXPECT_ERROR(Minimizer(Lbfgs{}, model).step(squares(x, y)), "step 1 was not made");
  EXPECT_TRUE(saved(minimizer) == before);

  EXPECT_ERROR(Minimizer(Adam{}, model, model), "is given twice");
  EXPECT_ERROR(Minimizer(Lbfgs{.history = 0}, model), "history is 0");
}

}  // namespace
}  // namespace kinglet::test
