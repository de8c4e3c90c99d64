#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <kinglet/activations.hpp>

#include "src/expression/differentiate.hpp"
#include "tests/functions/run_program.hpp"

namespace kinglet::test {
namespace {

using detail::Expression;
using detail::Program;
using detail::Traced;

constexpr int beyond_the_end = -12345;

// Small whole numbers, so that every result is exact. The period does not divide a block.
template <class T>
Columns<T> counting_columns(std::size_t columns, std::size_t count) {
  Columns<T> result(columns, std::vector<T>(count + 1, beyond_the_end));
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t i = 0; i < count; ++i) {
      result[column][i] = static_cast<T>((i * (column + 1) + column) % 23) - 11;
    }
  }
  return result;
}

Expression loss_with_both_derivatives(const auto& loss) {
  return with_derivatives(detail::trace_loss(loss), 2);
}

template <class T>
void check_every_length() {
  const Expression expression =
      loss_with_both_derivatives([](auto a, auto b) { return (a * a + 3) * b; });
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    const Program<T> program(expression, set);
    const std::size_t bytes = set == detail::InstructionSet::avx512 ? 64
                              : set == detail::InstructionSet::avx2 ? 32
                                                                    : 16;
    for (std::size_t count = 0; count < 1100; count += bytes / sizeof(T)) {
      Columns<T> inputs = counting_columns<T>(2, count);
      Columns<T> outputs = counting_columns<T>(3, count);
      Columns<T> expected = outputs;
      for (std::size_t i = 0; i < count; ++i) {
        const T a = inputs[0][i];
        const T b = inputs[1][i];
        expected[0][i] = (a * a + 3) * b;
        expected[1][i] = 2 * a * b;
        expected[2][i] = a * a + 3;
      }
      run_on(program, pointers_to(inputs), pointers_to(outputs), count);
      ASSERT_EQ(outputs, expected) << name_of(set) << ", " << count << " values";
      ASSERT_EQ(inputs, counting_columns<T>(2, count));
    }
  }
}

TEST(Program, WritesExactlyItsOutputsAtEveryLength) {
  check_every_length<float>();
  check_every_length<double>();
}

TEST(Program, LetsAnyOutputBeAnyInput) {
  constexpr std::size_t count = 1040;
  const std::array expressions{
      loss_with_both_derivatives([](auto a, auto) { return a; }),
      loss_with_both_derivatives([](auto, auto) { return 4; }),
      loss_with_both_derivatives([](auto a, auto b) { return a * b; }),
      loss_with_both_derivatives([](auto a, auto b) { return exp(a + b); }),
      loss_with_both_derivatives([](auto a, auto b) { return pow(a - b, 2); }),
      loss_with_both_derivatives([](auto a, auto b) { return tanh(a * b); }),
      loss_with_both_derivatives([](auto a, auto b) { return select(a < b, a * a, b) * a; })};
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    for (const Expression& expression : expressions) {
      const Program<float> program(expression, set);
      const Columns<float> expected =
          outputs_of(expression, set, counting_columns<float>(2, count));
      // Columns 0 and 1 are the inputs. Each output takes a different one of the five.
      for (std::size_t choice = 0; choice < 125; ++choice) {
        const std::array<std::size_t, 3> to{choice % 5, choice / 5 % 5, choice / 25};
        if (to[0] == to[1] || to[0] == to[2] || to[1] == to[2]) continue;
        Columns<float> columns = counting_columns<float>(5, count);
        const std::vector<float*> all = pointers_to(columns);
        run_on(program, {all[0], all[1]}, {all[to[0]], all[to[1]], all[to[2]]}, count);
        for (std::size_t i = 0; i < 3; ++i) {
          ASSERT_TRUE(std::equal(all[to[i]], all[to[i]] + count, expected[i].begin()))
              << name_of(set) << ", expression " << &expression - expressions.data() << ", choice "
              << choice;
        }
      }
    }
  }
}

TEST(Program, PairsOperatorsAndCopiesOnlyWhatWouldOverwriteAnInput) {
  const Expression pairs = loss_with_both_derivatives([](auto a, auto b) {
    return (a * a + b) * (b * b - a) + (3 - a * 5) * (a * b * 7) - (a + 2) * b - (a + b + 1);
  });
  const auto results = outputs_of<float>(pairs, detail::chosen_instruction_set(), {{2}, {3}});
  EXPECT_EQ(results, (Columns<float>{{-263}, {-340}, {-54}}));

  const Expression early =
      loss_with_both_derivatives([](auto a, auto b) { return exp(a * b + 1); });
  const auto copies = [&](std::array<int, 3> outputs) {
    const detail::SlotCode code = make_slot_code(early, {std::array{0, 1}, outputs});
    return std::ranges::count(code.steps, detail::Operator::input, &detail::SlotStep::op);
  };
  EXPECT_EQ(make_slot_code(early, {std::array{0, 1}, std::array{2, 3, 4}}).steps.size(), 4U);
  EXPECT_EQ(copies({2, 3, 4}), 0);
  EXPECT_EQ(copies({0, 3, 4}), 1);
}

TEST(Program, RunsASquaredErrorInThreeStepsOnOneSlot) {
  const auto loss = [](auto prediction, auto target) { return pow(prediction - target, 2); };
  const detail::SlotCode code = make_slot_code(with_derivatives(detail::trace_loss(loss), 1));
  EXPECT_EQ(code.steps.size(), 3U);
  EXPECT_EQ(code.slot_count, 1);
}

TEST(Program, ReusesSlotsAlongAVeryLongChain) {
  const Expression chain = detail::trace_activation([](auto x) {
    for (int i = 0; i < 20000; ++i) x += 1;
    return x;
  });
  EXPECT_EQ(make_slot_code(chain).slot_count, 1);
  EXPECT_EQ(outputs_of<float>(with_derivatives(chain, 1), detail::chosen_instruction_set(), {{5}}),
            (Columns<float>{{20005}, {1}}));
}

TEST(Program, DifferentiatesManyInputsAtLinearCost) {
  constexpr std::size_t width = 200;
  constexpr std::size_t count = 160;
  const Expression loss = detail::trace(2 * width, [](const Traced* inputs) {
    Traced sum;
    for (std::size_t i = 0; i < width; ++i) sum += pow(inputs[i] - inputs[width + i], 2);
    return sum;
  });
  const Expression gradient = with_derivatives(loss, width);
  EXPECT_LE(gradient.nodes.size(), loss.nodes.size() + width);

  const Columns<float> inputs = counting_columns<float>(2 * width, count);
  const Columns<float> outputs = outputs_of(gradient, detail::chosen_instruction_set(), inputs);
  for (std::size_t sample = 0; sample < count; ++sample) {
    float sum = 0;
    for (std::size_t i = 0; i < width; ++i) {
      const float difference = inputs[i][sample] - inputs[width + i][sample];
      sum += difference * difference;
      ASSERT_EQ(outputs[1 + i][sample], 2 * difference);
    }
    ASSERT_EQ(outputs[0][sample], sum);
  }
}

}  // namespace
}  // namespace kinglet::test
