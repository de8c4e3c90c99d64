#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>
#include <vector>

#include "src/cpu/flush_subnormals.hpp"
#include "src/random.hpp"
#include "src/training/settings.hpp"
#include "src/training/trainer_state.hpp"

namespace kinglet::detail {
namespace {

constexpr std::string_view call = "Trainer::fit";

// An executor gets this many steps at a time, and need not wait between them.
constexpr std::size_t longest_run = 1024;

// Each epoch starts from 0, 1, 2, ..., so its order depends only on the seed and its number.
void shuffle(std::span<std::size_t> order, std::uint64_t seed, std::size_t epoch) {
  const RandomStream random(seed, RandomUse::shuffle, epoch);
  std::iota(order.begin(), order.end(), std::size_t{0});
  for (std::size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1], order[random.below(left, left)]);
  }
}

// Returns the mean loss.
template <class T>
double run_epoch(TrainerState<T>& trainer, const Batch<T>& data, std::size_t batch_size,
                 const UpdateRule& rule) {
  const FlushSubnormals standard_mode;
  std::vector<Step> steps;
  double mean = 0;
  for (std::size_t done = 0; done < data.count;) {
    const Batch<T> run = data.part(done, longest_run * batch_size);
    steps.assign((run.count + batch_size - 1) / batch_size, Step{.rule = rule});
    trainer.train(call, run, batch_size, steps);
    for (const Step& step : steps) {
      const std::size_t samples = std::min(batch_size, data.count - done);
      mean += step.loss * (static_cast<double>(samples) / static_cast<double>(data.count));
      done += samples;
    }
  }
  return mean;
}

}  // namespace

template <class T>
History run_epochs(TrainerState<T>& trainer, const Batch<T>& data, const UpdateRule& rule,
                   const FitOptions& options) {
  const std::size_t epochs = checked_count(call, "epochs", options.epochs);
  std::size_t batch_size = checked_count(call, "batch_size", options.batch_size);
  if (batch_size == 0 || batch_size > data.count) batch_size = data.count;

  // The order within a single batch would change nothing but the rounding.
  Batch<T> ordered = data;
  std::vector<std::size_t> order;
  if (options.shuffle && batch_size < data.count) {
    order.resize(data.count);
    ordered.order = order.data();
  }

  History history;
  while (history.epochs.size() < epochs) {
    const auto start = std::chrono::steady_clock::now();
    shuffle(order, trainer.model->seed, trainer.epochs);
    const double loss = run_epoch(trainer, ordered, batch_size, rule);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    history.epochs.push_back({++trainer.epochs, loss, elapsed.count()});
  }
  return history;
}

template History run_epochs(TrainerState<float>&, const Batch<float>&, const UpdateRule&,
                            const FitOptions&);
template History run_epochs(TrainerState<double>&, const Batch<double>&, const UpdateRule&,
                            const FitOptions&);

}  // namespace kinglet::detail
