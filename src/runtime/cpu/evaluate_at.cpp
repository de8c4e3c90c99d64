#include <array>
#include <kinglet/activations.hpp>
#include <vector>

#include "src/base/flush_subnormals.hpp"
#include "src/expression/differentiate.hpp"
#include "src/runtime/cpu/instruction_set.hpp"
#include "src/runtime/cpu/program.hpp"

namespace kinglet::detail {
namespace {

template <class T>
ValueAndDerivative<T> run_on_one_value(const Expression& function, T x) {
  const FlushSubnormals flush;
  const Program<T> program(with_derivatives(function, 1), chosen_instruction_set());
  std::vector<T> scratch(program.scratch_size());
  std::array<T, 16> values{};  // a whole number of vectors in every instruction set
  std::array<T, 16> derivatives{};
  values.fill(x);
  const std::array arrays{values.data(), derivatives.data()};
  program.run(arrays.data(), arrays.data(), values.size(), scratch.data());
  return {values[0], derivatives[0]};
}

}  // namespace

ValueAndDerivative<float> evaluate_at(const Expression& function, float x) {
  return run_on_one_value(function, x);
}

ValueAndDerivative<double> evaluate_at(const Expression& function, double x) {
  return run_on_one_value(function, x);
}

}  // namespace kinglet::detail
