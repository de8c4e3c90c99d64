// Everything that may run at once does so here, and must give the bits that it gives alone.
// scripts/test-threads runs this under ThreadSanitizer.

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <functional>
#include <kinglet/kinglet.hpp>
#include <thread>

#include "src/graph/make_plan.hpp"
#include "src/profile/synthetic.hpp"
#include "src/runtime/cpu/cpu_executor.hpp"
#include "tests/support/custom_layers.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

using Floats = std::vector<float>;

// The threads go first, so that it is they who meet whatever is set up on first use.
void expect_as_if_alone(const std::function<Floats(int)>& work) {
  constexpr int count = 3;
  Floats results[count];
  std::thread threads[count];
  for (int i = 0; i < count; ++i) threads[i] = std::thread([&, i] { results[i] = work(i); });
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < count; ++i) EXPECT_TRUE(results[i] == work(i)) << "thread " << i;
}

// Large enough that a Trainer shares a batch of 100 among its threads.
using Net = Chain<Input<1, 10, 10>, Conv<8, 3, Relu>, MaxPool<2>, Flatten, Dense<64, Gelu>,
                  Dropout<0.25>, Dense<4>>;

class Concurrent : public testing::Test {
 protected:
  static std::string path_of(int thread) {
    return testing::TempDir() + "kinglet-races-" + std::to_string(getpid() * 10 + thread);
  }

  const detail::SyntheticProblem<float> data_{detail::make_plan(detail::describe<Net>()),
                                              detail::CrossEntropyPlan{}, 130};
  const Floats& x_ = data_.inputs;
};

TEST_F(Concurrent, TrainersShareTheirDataAndWriteCheckpoints) {
  expect_as_if_alone([&](int thread) {
    Model<Net> model(Seed{thread});
    Trainer trainer(model, CrossEntropy{}, {.threads = 1 + thread});
    trainer.fit(
        x_, data_.labels,
        {.batch_size = 100, .validation = {x_, data_.labels}, .checkpoint = path_of(thread)});
    load(trainer, path_of(thread));
    std::remove(path_of(thread).c_str());
    trainer.step(x_, data_.labels);
    return Floats(model.parameters().begin(), model.parameters().end());
  });
}

TEST_F(Concurrent, PredictorsAndBackpropsShareAModel) {
  const Model<Net> model;
  const Predictor original(model);
  save(model, path_of(0));
  expect_as_if_alone([&](int thread) {
    const std::size_t samples = 1 + 32 * static_cast<std::size_t>(thread);
    const std::span x = std::span(x_).first(samples * Net::input_size);
    Floats all = model.predict(x);
    Floats y(all.size());
    const auto keep = [&](const Floats& more) { all.insert(all.end(), more.begin(), more.end()); };
    Predictor copy = original;
    copy.update(model);
    copy(x, y);
    keep(y);
    AnyPredictor{path_of(0)}(x, y);
    keep(y);
    Floats gradient(Net::parameter_count);
    Backprop(model).backward(x, y, {.parameter_gradient = gradient});
    keep(gradient);
    return all;
  });
  std::remove(path_of(0).c_str());
}

TEST_F(Concurrent, AnotherThreadStopsAFit) {
  Model<Net> model;
  std::atomic<bool> stop = false;
  std::thread stopper;
  const auto ask = [&](const Epoch& epoch) {
    if (epoch.number == 1) stopper = std::thread([&] { stop = true; });
  };
  Trainer trainer(model, CrossEntropy{});
  EXPECT_TRUE(trainer.fit(x_, data_.labels, {.epochs = 100'000, .on_epoch = ask, .stop = &stop})
                  .interrupted);
  stopper.join();
}

// Each pass, and steps with Dropout.
Floats run_split(const detail::Workload& workload, std::size_t samples, int threads) {
  const detail::Plan plan = detail::make_plan(workload.network);
  detail::SyntheticProblem<float> data(plan, workload.loss, samples);
  const detail::CpuOptions options{.threads = threads,
                                   .set = detail::chosen_instruction_set(),
                                   .always_splits = true,
                                   .keeps_set = true};
  detail::Step steps[2] = {
      {.rule = {.learning_rate = 0.01, .epsilon = 1e-8}, .context = {.dropout_key = 1}}};
  steps[1] = steps[0];
  detail::OptimizerState<float> state(plan.parameter_count);
  detail::make_cpu_executor<float>(plan, workload.loss, options)
      ->train(data.parameters.data(), state, data.batch(), samples, steps);

  const auto executor = detail::make_cpu_executor<float>(plan, std::nullopt, options);
  Floats outputs(samples * static_cast<std::size_t>(plan.output_size));
  const detail::Batch<float> batch{data.inputs.data(), nullptr, {}, nullptr, 0, samples};
  executor->forward(data.parameters.data(), batch, outputs.data());
  Floats gradients(plan.parameter_count + data.inputs.size());
  executor->backward(data.parameters.data(),
                     {batch.inputs, outputs.data(), {}, nullptr, 0, samples},
                     {gradients.data(), gradients.data() + plan.parameter_count});
  return gradients;
}

// Few samples make threads share a panel's layers, and many make them share the batch.
TEST(OneExecutor, SharesEveryKindOfLayerAmongThreads) {
  std::vector<detail::Workload> workloads = detail::layer_samplers();
  const detail::NetworkDescription wide{{4, 6, 6},
                                        {conv(36, {.kernel = 3}, relu(), 2),
                                         max_pool({2, 2}),
                                         flatten(),
                                         dense(130, swish()),
                                         {Custom<NeighbourProducts>::spec},
                                         dense(37)}};
  workloads.push_back({"wide", wide, detail::CrossEntropyPlan{}, 0});
  for (const detail::Workload& workload : workloads) {
    for (const std::size_t samples : {3U, 33U, 130U}) {
      EXPECT_TRUE(run_split(workload, samples, 5) == run_split(workload, samples, 5))
          << workload.name << ", " << samples << " samples";
    }
  }
}

}  // namespace
}  // namespace kinglet::test
