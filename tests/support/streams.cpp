#include "tests/support/streams.hpp"

#include <algorithm>
#include <limits>

#include "src/prediction/streamer.hpp"
#include "tests/support/expected.hpp"

namespace kinglet::test {
namespace {

template <class T>
void check_in(const Expected& expected, const std::vector<int>& cuts, detail::InstructionSet set) {
  SCOPED_TRACE(testing::Message() << name_of(set) << ", " << sizeof(T) << " bytes");
  const auto inputs = static_cast<std::size_t>(expected.plan.input_shape[0]);
  const auto outputs = static_cast<std::size_t>(expected.plan.output_shape[0]);
  const std::size_t length = expected.inputs.size() / inputs;
  const std::vector<T> x = converted<T>(transposed(expected.inputs, inputs));
  detail::Streamer<T> stream(expected.plan, converted<T>(expected.stored).data(), set);
  detail::Streamer<T> fresh = stream;

  std::vector<T> y(length * outputs);
  stream.run(std::vector<T>(x.size(), std::numeric_limits<T>::quiet_NaN()).data(), y.data(),
             length);
  stream.reset();
  for (std::size_t done = 0, call = 0; done < length; ++call) {
    const std::size_t count =
        std::min(static_cast<std::size_t>(cuts[call % cuts.size()]), length - done);
    stream.run(x.data() + done * inputs, y.data() + done * outputs, count);
    done += count;
  }
  std::vector<T> at_once(y.size());
  fresh.run(x.data(), at_once.data(), length);
  EXPECT_EQ(y, at_once);

  // The window leaves out any warm-up.
  y.erase(y.begin(), y.end() - std::ssize(expected.outputs));
  EXPECT_TRUE(expected.matches(transposed(y, y.size() / outputs)));
}

}  // namespace

void check_stream(const detail::NetworkDescription& network, const std::vector<int>& cuts) {
  const Expected expected(network, 1);
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    check_in<float>(expected, cuts, set);
    check_in<double>(expected, cuts, set);
  }
}

}  // namespace kinglet::test
