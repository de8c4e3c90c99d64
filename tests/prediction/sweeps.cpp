#include "tests/prediction/sweeps.hpp"

#include <kinglet/error.hpp>

#include "src/prediction/inference.hpp"

namespace kinglet::test {
namespace {

template <class T>
void check_in(const Expected& expected, detail::InstructionSet set) {
  detail::Inference<T> inference(expected.plan, converted<T>(expected.stored).data(), set);
  const auto inputs = static_cast<std::size_t>(expected.plan.input_size);
  const T not_a_number = std::numeric_limits<T>::quiet_NaN();
  std::vector<T> y(expected.outputs.size(), not_a_number);
  // This leaves NaN in the buffers' spare lanes, where it must do no harm.
  inference.run_one(std::vector<T>(inputs, not_a_number).data(), y.data());
  inference.run(converted<T>(expected.inputs).data(), y.data(), expected.inputs.size() / inputs);
  EXPECT_TRUE(expected.matches(y)) << name_of(set) << ", " << sizeof(T) << " bytes";
}

}  // namespace

void check(const Expected& expected) {
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    check_in<float>(expected, set);
    check_in<double>(expected, set);
  }
}

void check(const detail::NetworkDescription& network, std::size_t samples) {
  check(Expected(network, samples));
}

}  // namespace kinglet::test
