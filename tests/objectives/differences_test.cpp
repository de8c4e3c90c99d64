// Derivatives and gradients against central differences, in double.

#include <gtest/gtest.h>

#include <functional>
#include <kinglet/kinglet.hpp>
#include <random>

#include "src/cli/networks/workloads.hpp"
#include "src/training/objective_state.hpp"
#include "tests/support/comparison.hpp"

namespace kinglet::test {
namespace {

using detail::AnyVector;
using detail::Traced;
using Core = detail::ModelCore<double>;
using Function = std::function<AnyVector(AnyVector x)>;
namespace vectors = detail::vectors;

// A central difference is off by step^2 times a third derivative, and by 1e-16 / step.
constexpr double step = 1e-6;
constexpr double tolerance = 1e-6;

void randomize(std::span<double> values, std::mt19937& random, double center = 0) {
  for (double& value : values) value = center + static_cast<double>(random()) / 0x1p31 - 1;
}

// An objective of one argument, whose size is known only at run time.
class Subject {
 public:
  Subject(int size, const Function& function)
      : core_({size},
              [&](const Traced* arguments) {
                return function({vectors::named(*arguments, {}), size});
              },
              {.threads = 1}) {}

  [[nodiscard]] Values values(const Values& x) const { return core_.values(Arguments{x}); }

  // With the same Dropout each time.
  double loss(const std::vector<const Core*>& trained, const Values& x, Values& gradient) const {
    core_.state("")->noise().uses = 0;
    const Arguments arguments{x};
    const std::array terms{detail::TermView<double>{core_.state("").get(), arguments}};
    return detail::MinimizerCore<double>(Sgd{}, trained).gradient(gradient, terms);
  }

 private:
  using Arguments = std::array<detail::ObjectiveArgument<double>, 1>;
  detail::ObjectiveCore<double> core_;
};

// Returns whether the derivative has any size.
bool expect_derivative(const Subject& function, const Subject& derivative, Values x, int size,
                       int index) {
  const Values actual = derivative.values(x);
  const auto values_after = [&](double shift) {
    for (auto i = std::size_t(index); i < x.size(); i += std::size_t(size)) x[i] += shift;
    return function.values(x);
  };
  Values expected = values_after(step);
  const double scale = largest_magnitude(expected);
  const Values below = values_after(-2 * step);
  for (std::size_t i = 0; i < below.size(); ++i)
    expected[i] = (expected[i] - below[i]) / (2 * step);
  EXPECT_TRUE(all_near(actual, expected, tolerance * (largest_magnitude(expected) + scale / 100)));
  return largest_magnitude(actual) > 0;
}

// Along a random direction in each model.
void expect_gradient(const Subject& subject, const std::vector<const Core*>& trained,
                     const Values& x, std::mt19937& random) {
  Values gradient;
  for (const Core* model : trained) gradient.resize(gradient.size() + model->parameters().size());
  Values unused = gradient;
  const double loss = subject.loss(trained, x, gradient);
  for (std::size_t first = 0; const Core* model : trained) {
    const std::span<double> parameters = model->parameters();
    Values direction(parameters.size());
    randomize(direction, random);
    const auto loss_after = [&](double shift) {
      for (std::size_t i = 0; i < direction.size(); ++i) parameters[i] += shift * direction[i];
      return subject.loss(trained, x, unused);
    };
    const double above = loss_after(step);
    const double expected = (above - loss_after(-2 * step)) / (2 * step);
    double actual = 0;
    double size = std::abs(loss) / 100;
    for (std::size_t i = 0; i < direction.size(); ++i, ++first) {
      parameters[i] += step * direction[i];
      actual += gradient[first] * direction[i];
      size += std::abs(gradient[first] * direction[i]);
    }
    EXPECT_NEAR(actual, expected, tolerance * size);
  }
}

Function differentiated(const Function& function, int index) {
  return [=](AnyVector x) -> AnyVector {
    const AnyVector y = function(x);
    return {vectors::named(vectors::derivative(y, x, index), {y.elements}), y.size};
  };
}

// A random chain of operations, each on the last result and an earlier one.
struct Generated {
  using Vector = TracedVector<3>;
  using Net = Chain<Input<3>, Dense<5, Tanh>, LayerNormWithEpsilon<0.5>, Dense<3, Gelu>>;

  Vector operator()(const Vector& x) const {
    std::mt19937 random(seed);
    std::vector<Vector> pool{x, model(x * scale()) + x};
    for (int count = 0; count < 6; ++count) {
      const Vector other = pool[random() % pool.size()];
      pool.push_back(operation(random() % 12, pool.back(), other, x));
    }
    return pool.back() + model(pool[random() % pool.size()]);
  }

  [[nodiscard]] Vector operation(std::size_t kind, const Vector& a, const Vector& b,
                                 const Vector& x) const {
    // clang-format off
    switch (kind) {
      case 0:  return model(a);
      case 1:  return fixed(a) * b;
      case 2:  return sin(a) / (2 + cos(b));
      case 3:  return softmax(a) - log_softmax(b)[1];
      case 4:  return concat(slice<1, 3>(a), logsumexp(b));
      case 5:  return select(a > b, Softplus{}(a), erf(b)) * mean(a);
      case 6:  return max(a, b) + max(a) * min(b, 0.3) + abs(a);
      case 7:  return pow(1.5 + sigmoid(a), b) + sqrt(1 + b * b);
      case 8:  return gradient(sum(tanh(a * b)), a);
      case 9:  return b + derivative(a, x, 2) * scale();
      case 10: return clamp(a, -0.5, b[0]) + pick(b, floor(1.5 + sin(x[0])));
      default: return Elu{}(a) + log(1 + exp(-b * b));
    }
    // clang-format on
  }

  unsigned seed;
  Model<Net, double> model{Seed{seed}};
  Model<Net, double> fixed{Seed{seed + 100}};
  Variable<3, double> scale{0.7};
};

class GeneratedObjective : public testing::TestWithParam<unsigned> {};

TEST_P(GeneratedObjective, MatchesDifferencesWithMixedDerivativesToFourthOrder) {
  const Generated generated{GetParam()};
  std::mt19937 random(GetParam());
  Values x(3 * 5);
  randomize(x, random);
  Function function = [&](AnyVector input) {
    TracedVector<3> typed = detail::Tracing::make<3>(input.elements, {});
    return detail::Tracing::open(generated(typed));
  };
  Subject subject(3, function);
  for (unsigned order = 1; order <= 1 + GetParam() % 4; ++order) {
    const auto index = static_cast<int>(random() % 3);
    function = differentiated(function, index);
    Subject derivative(3, function);
    EXPECT_TRUE(expect_derivative(subject, derivative, x, 3, index)) << "order " << order;
    subject = std::move(derivative);
  }
  expect_gradient(subject,
                  {&detail::Access::core(generated.scale), &detail::Access::core(generated.model)},
                  x, random);
}

INSTANTIATE_TEST_SUITE_P(Seeds, GeneratedObjective, testing::Range(0U, 12U));

class EveryLayer : public testing::TestWithParam<std::size_t> {};

TEST_P(EveryLayer, CanBeDifferentiatedAndCalledTwice) {
  const detail::Workload& sampler = detail::layer_samplers()[GetParam()];
  SCOPED_TRACE(sampler.name);
  std::mt19937 random(1);
  const Core model(sampler.network, Seed{1});
  const Core scale(1, 0.9);
  detail::ModelState<double>& state = *model.state("");
  randomize(state.fixed(), random, 1.5);
  const int size = state.plan.input_size;
  Values x(3 * std::size_t(size));
  randomize(x, random);

  const Function twice = [&](AnyVector input) -> AnyVector {
    const Traced scaled = input.elements * vectors::broadcast(scale.trace({}), size);
    const Traced first = model.trace({scaled, size});
    const AnyVector y{sin(first) * model.trace({cos(scaled), size}), state.plan.output_size};
    return {vectors::apply(detail::VectorFunction::sum, y), 1};
  };
  expect_gradient({size, twice}, {&model, &scale}, x, random);

  const auto gradient = [&](AnyVector input) -> AnyVector {
    return {vectors::gradient(twice(input).elements, input), size};
  };
  const int index = size / 2;
  const Function element = [&](AnyVector input) -> AnyVector {
    return {vectors::slice(gradient(input), index, 1), 1};
  };
  EXPECT_TRUE(expect_derivative({size, twice}, {size, element}, x, size, index));
  const Subject mixed(size, differentiated(gradient, index));
  EXPECT_TRUE(expect_derivative({size, gradient}, mixed, x, size, index));
  std::vector trained{&scale};
  if (!state.plan.has_batch_norm()) trained.push_back(&model);
  expect_gradient(mixed, trained, x, random);
}

INSTANTIATE_TEST_SUITE_P(Samplers, EveryLayer,
                         testing::Range(std::size_t{0}, detail::layer_samplers().size()));

}  // namespace
}  // namespace kinglet::test
