// Values, gradients and steps against the fixture of make_fixtures.py.

#include <gtest/gtest.h>

#include <kinglet/kinglet.hpp>

#include "tests/support/comparison.hpp"
#include "tests/support/fixture_rows.hpp"

namespace kinglet::test {
namespace {

using Field = Chain<Input<2>, Dense<4, Tanh>, Dense<4, Gelu>, Dense<1>>;
using Normed = Chain<Input<2>, Dense<3, NoBias>, BatchNorm>;

template <class T>
class Autograd : public testing::Test {
 protected:
  Autograd() { std::ranges::copy(rows.at("field"), field.parameters().begin()); }

  void expect_row(const std::string& name, const std::vector<T>& actual) const {
    // A hundred roundings in float; in double, the fixture's 14 digits set the limit.
    const double relative = std::is_same_v<T, float> ? 1.2e-5 : 1e-12;
    const Values& expected = rows.at(name);
    EXPECT_TRUE(all_near(to_values(actual), expected, relative * largest_magnitude(expected)))
        << name;
  }

  void expect_case(const std::string& name, const BasicObjective<T, 2, 1>& objective) {
    expect_row(name, objective.values(x, labels));
    std::vector<T> result(1 + Field::parameter_count + 2);
    result[0] =
        Minimizer(Sgd{}, field, scale).gradient(std::span(result).subspan(1), objective(x, labels));
    expect_row(name + "_gradient", result);
  }

  FixtureRows rows = read_rows("objectives/pytorch.txt");
  std::vector<T> x{rows.at("x").begin(), rows.at("x").end()};
  std::vector<int> labels{rows.at("labels").begin(), rows.at("labels").end()};
  Model<Field, T> field;
  Variable<2, T> scale{0.75};
};

using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(Autograd, Precisions, );

TYPED_TEST(Autograd, GivesTheSameValuesAndGradients) {
  using Case = BasicObjective<TypeParam, 2, 1>;
  const auto& field = this->field;
  const auto& scale = this->scale;
  this->expect_case("burgers", Case([&](auto x, auto /*label*/) {
                      const auto u = field(x);
                      const auto u_x = derivative(u, x, 0);
                      const auto u_t = derivative(u, x, 1);
                      return pow(u_t + u * u_x - scale()[0] * derivative(u_x, x, 0), 2);
                    }));
  this->expect_case("fourth_order", Case([&](auto x, auto /*label*/) {
                      auto mixed = field(x * scale());
                      for (const int index : {0, 1, 1, 0}) mixed = derivative(mixed, x, index);
                      return mixed * mixed;
                    }));
  this->expect_case("forces", Case([&](auto x, auto /*label*/) {
                      const auto inner = sin(x * scale());
                      return pow(gradient(field(inner) * field(x), inner) + x, 2);
                    }));
  this->expect_case("classes", Case([&](auto x, auto label) {
                      const auto logits = concat(field(x), x * scale());
                      const auto spread =
                          logsumexp(logits) * detach(max(logits)) + softmax(logits)[2];
                      return spread - pick(log_softmax(logits), label) +
                             sum(clamp(logits, -0.25, 0.5)) + mean(floor(logits));
                    }));
}

TYPED_TEST(Autograd, TakesTheSameStepsAndMovesRunningStatisticsCallByCall) {
  Model<Normed, TypeParam> normed;
  std::ranges::copy(this->rows.at("normed"), normed.parameters().begin());
  const BasicObjective<TypeParam, 2> twice([&](auto x) {
    const auto first = normed(x);
    return first * normed(cos(x * this->scale()));
  });
  const BasicObjective<TypeParam, 2> once([&](auto x) { return exp(normed(x) * this->field(x)); });
  Minimizer minimizer(Adam{.learning_rate = 0.05, .clip_norm = 0.5}, normed, this->scale);
  std::vector<TypeParam> all(5);
  for (auto& loss : all)
    loss = minimizer.step(twice(this->x), 3 * once(std::span(this->x).first(8)));
  all.insert(all.end(), normed.parameters().begin(), normed.parameters().end());
  all.insert(all.end(), this->scale.values().begin(), this->scale.values().end());
  std::ranges::copy(normed.predict(this->x), std::back_inserter(all));
  this->expect_row("steps", all);
}

}  // namespace
}  // namespace kinglet::test
