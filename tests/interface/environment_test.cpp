// Training among the caller's threads, and in the caller's floating-point mode.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <cfenv>
#include <stdexcept>
#include <thread>

#include "tests/interface/common.hpp"

namespace kinglet::test {
namespace {

// Large enough that a batch of 100 is shared between threads.
using Wide = Chain<Input<64>, Dense<256, Relu>, Dense<64, Tanh>, Dense<2>>;

struct Measured {
  float loss = 0;
  std::vector<float> gradient;
};

template <class Net>
Measured measure(const std::vector<float>& x, const std::vector<float>& y, int threads) {
  Model<Net> model;
  Measured result{0, std::vector<float>(Net::parameter_count)};
  result.loss =
      Trainer(model, MeanSquaredError{}, {.threads = threads}).gradient(x, y, result.gradient);
  return result;
}

std::vector<float> trained(int threads) {
  Model<Wide> model;
  Trainer trainer(model, MeanSquaredError{}, {.threads = threads});
  trainer.fit(noise(64 * 130), noise(2 * 130), {.batch_size = 100});
  return parameters_of(model);
}

TEST(Threads, LoseNoSampleOfASmallBatch) {
  for (const std::size_t count : {3U, 5U, 100U}) {
    const Measured one = measure<Wide>(noise(64 * count), noise(2 * count), 1);
    const Measured four = measure<Wide>(noise(64 * count), noise(2 * count), 4);
    EXPECT_NEAR(four.loss / one.loss, 1, reordering);
    EXPECT_LE(relative_error(four.gradient, one.gradient), reordering);
  }
}

TEST(Threads, GiveTheSameBitsEveryTime) {
  const std::vector<float> expected = trained(4);
  for (int repeat = 0; repeat < 3; ++repeat) EXPECT_TRUE(trained(4) == expected);
}

TEST(CallersTbb, AThrowingSiblingDoesNotCutAStepShort) {
  const std::vector<float> expected = trained(4);
  std::vector<float> actual;
  const tbb::global_control workers(tbb::global_control::max_allowed_parallelism, 2);
  std::atomic<int> started = 0;
  const auto task = [&](int /*index*/) {
    if (started++ == 1) throw std::logic_error("sibling");
    while (!tbb::is_current_task_group_canceling()) std::this_thread::yield();
    actual = trained(4);
  };
  tbb::task_arena arena(2);
  // Its type is lost where oneTBB was built for another standard library.
  EXPECT_ANY_THROW(
      arena.execute([&] { tbb::parallel_for(0, 2, task, tbb::simple_partitioner()); }));
  EXPECT_TRUE(actual == expected);
}

bool keeps_subnormals() {
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  const volatile float half = smallest_normal / 2;
  return half != 0;
}

TEST(FloatingPointMode, IsNeitherUsedNorChanged) {
  const std::vector<float> expected = trained(2);
  const Measured measured = measure<Small>(noise(12), noise(6), 1);
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
  EXPECT_EQ(measure<Small>(noise(12), noise(6), 1).gradient, measured.gradient);
  const std::vector<float> actual = trained(2);
  Model<Small> model;
  Updater(model).step(noise(58));
  EXPECT_ERROR(SmallTrainer(model).step({not_a_number, 0, 0, 0}, {0, 0}), "NaN");
  const volatile float tiny = 1e-30F;
  const volatile float rounded_up = 1 + tiny;
  std::fesetround(FE_TONEAREST);
  EXPECT_GT(rounded_up, 1.0F);
  EXPECT_TRUE(keeps_subnormals());
  EXPECT_TRUE(actual == expected);
}

}  // namespace
}  // namespace kinglet::test
