#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <new>

#if defined(__linux__)
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "tests/interface/common.hpp"
#include "tests/support/custom_layers.hpp"

namespace {

std::atomic<std::size_t> allocations = 0;

void* allocate(std::size_t size, std::size_t alignment) noexcept {
  ++allocations;
  void* memory = nullptr;
  const int status = posix_memalign(&memory, std::max(alignment, alignof(std::max_align_t)), size);
  return status == 0 ? memory : nullptr;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

}  // namespace

// These replace the allocator for the whole test program.
void* operator new(std::size_t size) { return or_throw(allocate(size, 1)); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return allocate(size, 1);
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  return or_throw(allocate(size, static_cast<std::size_t>(alignment)));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  operator delete(memory);
}
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  operator delete(memory);
}

namespace kinglet::test {
namespace {

struct Softsign {
  auto operator()(auto x) const { return x / (1 + abs(x)); }
};

template <class Net>
void expect_none_after_the_first_step() {
  const std::vector<float> x = noise(64 * 100);
  const std::vector<int> labels(100, 3);
  const std::vector<float> gradient = noise(Net::parameter_count);
  for (const int threads : {1, 2}) {
    const std::size_t at_start = allocations;
    Model<Net> model;
    Trainer trainer(model, CrossEntropy{}, {.threads = threads});
    Updater updater(model);
    trainer.step(x, labels);
    updater.step(gradient);
    const std::size_t after_first = allocations;
    ASSERT_GT(after_first, at_start) << "the counter sees nothing";
    for (int i = 0; i < 3; ++i) {
      trainer.step(x, labels);
      updater.step(gradient);
    }
    EXPECT_EQ(allocations, after_first);
  }
}

using Branching =
    Chain<Input<1, 8, 8>, Keep<"x">, Conv<4, 3, Pad<1>, Reflect>, BatchNorm, PRelu,
          Multiply<Block<>, ReduceMax<0>>, Concat<Slice<1, 3>, Recall<"x">>, MaxPool<2>,
          Add<Upsample<2>, ConvTranspose<3, 2, Stride<2>>>, Flatten, Dense<4>>;

TEST(Allocation, NoneInAStepAfterTheFirst) {
  expect_none_after_the_first_step<
      Chain<Input<1, 8, 8>, Conv<16, 3, Relu, Pad<1>>, MaxPool<2>, Flatten, Dense<32, Softsign>>>();
  expect_none_after_the_first_step<Branching>();
}

TEST(Allocation, NoneInAMinimizersStepAfterTheFirst) {
  const std::vector<float> x = noise(64 * 100);
  const std::vector<int> labels(100, 3);
  Model<Branching> model;
  Variable<1> scale(1);
  const Objective<64, 1, 1> noisy(
      [&](auto image, auto label, auto weight) {
        return weight * pow(pick(model(image + scale() * normal_noise<64>()), label), 2);
      },
      {.threads = 2});
  const Objective<> prior([&] { return scale() * scale(); });
  const auto check = [&](auto minimizer) {
    const auto step = [&] { minimizer.step(noisy(x, labels, labels), 2 * prior()); };
    step();
    const std::size_t after_first = allocations;
    for (int i = 0; i < 3; ++i) step();
    EXPECT_EQ(allocations, after_first);
  };
  check(Minimizer(Adam{}, model, scale));
  check(Minimizer(Lbfgs{.history = 2}, model, scale));
}

TEST(Allocation, NoneInAPredictorFromTheFirstCallOn) {
  using Net = Chain<Input<1, 8, 8>, Branching, Dense<64>, Reshape<1, 8, 8>, Normalize,
                    Conv<16, 3, Pad<1>, Stride<2>>, BatchNorm, PRelu, MaxPool<2>, BatchNorm,
                    Residual<AvgPool<1>, LayerNorm>, Permute<2, 0, 1>, Custom<NeighbourProducts>,
                    Dense<32, Softsign>, Dropout<0.5>, Dense<3, Tanh>, Softmax>;
  const std::vector<float> x = noise(64 * 37);
  const std::deque<std::array<float, 64>> rows(37);
  std::vector<float> y(3 * 37);
  const std::size_t at_start = allocations;
  const Model<Net> model;
  Predictor original(model);
  Predictor copy = original;
  const std::size_t when_ready = allocations;
  ASSERT_GT(when_ready, at_start) << "the counter sees nothing";
  for (Predictor<Net>* predict : {&copy, &original}) {
    (*predict)(std::span(x).first(64), std::span(y).first(3));
    (*predict)(x, y);
    (*predict)(rows, y);
    predict->update(model);
  }
  swap(original, copy);
  EXPECT_EQ(allocations, when_ready);
}

using Effect = Chain<Input<1, 32>, Conv<4, 3, Causal, Dilation<50>, Softsign>, BatchNorm,
                     Multiply<Lstm<5, InitialState>, Gru<5>>, Conv<1, 1>>;

// Every call that a stream has, and none that may allocate.
void use_stream(detail::StreamCore<float>& stream, std::span<float> signal) {
  for (const std::size_t frames : {1U, 0U, 37U, 300U})
    stream(signal.first(frames), signal.first(frames));
  std::ranges::fill(stream.state(), 0.5F);
  stream.reset();
}

TEST(Allocation, NoneInAStreamFromTheFirstCallOn) {
  std::vector<float> signal = noise(300);
  const std::size_t at_start = allocations;
  const Model<Effect> model;
  Stream original(model);
  Stream copy = original;
  const std::size_t when_ready = allocations;
  ASSERT_GT(when_ready, at_start) << "the counter sees nothing";
  for (Stream<Effect>* stream : {&copy, &original}) {
    use_stream(*stream, signal);
    stream->update(model);
  }
  swap(original, copy);
  EXPECT_EQ(allocations, when_ready);
}

// After SECCOMP_MODE_STRICT, any system call but read, write and exit ends the process. Emulators
// and sanitizers do not allow it.
#if defined(__linux__)
void expect_no_allocation_or_system_call(const std::function<void()>& calls) {
  const pid_t child = fork();
  if (child == 0) {
    const std::size_t when_ready = allocations;
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) _exit(2);
    calls();
    syscall(SYS_exit, allocations == when_ready ? 0 : 1);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  ASSERT_TRUE(WIFEXITED(status)) << "there was a system call";
  if (WEXITSTATUS(status) == 2) GTEST_SKIP() << "this system does not allow strict seccomp";
  EXPECT_EQ(WEXITSTATUS(status), 0) << "there was an allocation";
}

TEST(HeavyRealTime, NoAllocationOrSystemCallInAnyStream) {
  const Model<Effect> model;
  const std::string path = testing::TempDir() + "kinglet-stream-" + std::to_string(getpid());
  save(model, path);
  AnyStream any(path);
  std::remove(path.c_str());
  Stream typed(model);
  std::vector<float> signal = noise(300);
  expect_no_allocation_or_system_call([&] {
    use_stream(any, signal);
    use_stream(typed, signal);
    typed.update(model);
  });
}

TEST(HeavyRealTime, NoAllocationOrSystemCallInAnyPredictor) {
  using Net =
      Chain<Input<1, 8, 8>, Conv<4, 3, Relu>, MaxPool<2>, Flatten, Dense<3, Softsign>, Softmax>;
  const Model<Net> model;
  const std::string path = testing::TempDir() + "kinglet-real-time-" + std::to_string(getpid());
  save(model, path);
  AnyPredictor any(path);
  std::remove(path.c_str());
  Predictor typed(model);
  const std::vector<float> x = noise(64 * 37);
  std::vector<float> y(3 * 37);

  expect_no_allocation_or_system_call([&] {
    any(std::span(x).first(64), std::span(y).first(3));
    any(x, y);
    typed(std::span(x).first(64), std::span(y).first(3));
    typed(x, y);
    typed.update(model);
  });
}
#endif

}  // namespace
}  // namespace kinglet::test
