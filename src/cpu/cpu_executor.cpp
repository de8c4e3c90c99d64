#include "src/cpu/cpu_executor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/cpu/gradient_buffer.hpp"
#include "src/cpu/parallel.hpp"
#include "src/cpu/tile_runner.hpp"
#include "src/cpu/update.hpp"
#include "src/request.hpp"
#include "src/tile_settings.hpp"

namespace kinglet::detail {
namespace {

// About ten microseconds; less than that gains nothing from another thread.
constexpr double least_work_per_slice = 1e6;

template <class T>
class CpuExecutor final : public Executor<T> {
 public:
  CpuExecutor(Plan plan, std::optional<LossPlan> loss, CpuOptions options)
      : plan_(std::move(plan)),
        loss_(std::move(loss)),
        threads_(options.threads),
        set_(options.set),
        least_work_(options.always_splits ? 1 : least_work_per_slice),
        update_(threads_, set_) {}

  void forward(const T* parameters, const Batch<T>& batch, T* outputs) override {
    run(parameters, batch, Request<T>::forward(outputs));
  }

  void backward(const T* parameters, const Batch<T>& batch, BackwardOutputs<T> outputs) override {
    // Only a user's own layer can throw halfway.
    const bool may_throw = runner_for(Purpose::training).schedule().first_host_call() != nullptr;
    accumulate_whole(outputs, may_throw ? batch.count * std::size_t(plan_.input_size) : 0,
                     [&](auto staged) { run(parameters, batch, Request<T>::backward(staged)); });
    if (outputs.parameter_gradient != nullptr) {
      copy_gradient(outputs.parameter_gradient, outputs.accumulate);
    }
  }

  Score evaluate(const T* parameters, const Batch<T>& batch) override {
    return run(parameters, batch, Request<T>::evaluate());
  }

  double gradient(const T* parameters, const Batch<T>& batch, T* gradient) override {
    const double loss = run(parameters, batch, Request<T>::gradient()).loss;
    copy_gradient(gradient, false);
    return loss;
  }

  std::size_t train(T* parameters, OptimizerState<T>& state, const Batch<T>& data,
                    std::size_t batch_size, std::span<Step> steps) override {
    std::size_t made = 0;
    for (Step& step : steps) {
      Batch<T> batch = data.batch(made, batch_size);
      batch.context = step.context;
      step.loss = run(parameters, batch, Request<T>::gradient()).loss;
      const GradientSize size = update_.prepare(step.rule, gradients_, parameters, state);
      step.loss += size.penalty;
      step.squared_norm = size.squared_norm;
      if (!std::isfinite(step.loss) || !std::isfinite(step.squared_norm)) break;
      update_.apply(step.rule, size, gradients_.front(), parameters, state);
      ++made;
    }
    return made;
  }

 private:
  // A fixed part of the batch, with memory of its own.
  struct alignas(buffer_alignment) Slice {
    Workspace<T> workspace;
    GradientBuffer<T> gradient;
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t tiles = 0;
    Score totals;
  };

  const TileRunner<T>& runner_for(Purpose purpose) {
    auto& runner = purpose == Purpose::training ? training_ : inference_;
    if (runner) return *runner;
    return runner.emplace(make_schedule(plan_, loss_, purpose, kernel_table<T>(set_).machine),
                          set_);
  }

  // Slices depend on the plan, the batch and `threads` alone, and so do the bits of their sum.
  std::span<Slice> cut_slices(const TileRunner<T>& runner, std::size_t samples,
                              bool with_gradients) {
    const auto width = static_cast<std::size_t>(kernel_table<T>(set_).machine.panel_width());
    const std::size_t panels = (samples + width - 1) / width;
    const auto worthwhile = static_cast<std::size_t>(std::clamp<double>(
        runner.work_per_sample() * static_cast<double>(samples) / least_work_, 1, threads_));
    const std::size_t count = std::min(panels, worthwhile);
    if (slices_.size() < count) slices_.resize(count);
    gradients_.clear();
    for (std::size_t index = 0; index < count; ++index) {
      Slice& slice = slices_[index];
      slice.first = panels * index / count * width;
      slice.count = std::min(samples, panels * (index + 1) / count * width) - slice.first;
      slice.tiles = (slice.count + runner.tile_samples() - 1) / runner.tile_samples();
      slice.totals = {};
      runner.prepare(slice.workspace);
      if (!with_gradients) continue;
      slice.gradient.prepare(plan_.parameter_count, slice.tiles);
      gradients_.push_back(slice.gradient.data());
    }
    return std::span(slices_).first(count);
  }

  Score run(const T* parameters, const Batch<T>& batch, const Request<T>& request) {
    const TileRunner<T>& runner = runner_for(request.passes.purpose);
    const std::span slices = cut_slices(runner, batch.count, request.passes.parameter_gradient);
    const double terms = loss_divisor(batch, runner.schedule());
    parallel_for(static_cast<int>(slices.size()), [&](int index) {
      run_slice(runner, slices[static_cast<std::size_t>(index)], parameters, batch, request,
                request.passes.loss ? terms : 1);
    });
    Score score;
    for (const Slice& slice : slices) {
      score.loss += slice.totals.loss;
      score.correct += slice.totals.correct;
    }
    score.loss /= terms;
    return score;
  }

  static void run_slice(const TileRunner<T>& runner, Slice& slice, const T* parameters,
                        const Batch<T>& batch, const Request<T>& request, double divisor) {
    const Schedule& schedule = runner.schedule();
    for (std::size_t index = 0; index < slice.tiles; ++index) {
      const std::size_t start = index * runner.tile_samples();
      const Batch<T> part = batch.part(slice.first, slice.count).part(start, runner.tile_samples());
      Tile<T> tile = runner.load(
          slice.workspace, parameters, part,
          tile_settings(part, slice.first + start, divisor, GradientBuffer<T>::accumulates(index)));
      tile.gradient = slice.gradient.data();
      for (const Launch& launch : schedule.launches) {
        if (request.passes.include(launch.pass)) runner.run(launch, tile, slice.workspace);
      }

      if (request.rows != nullptr) {
        const Features features = request.result(schedule);
        runner.store(tile, features,
                     request.rows + (slice.first + start) * std::size_t(features.size),
                     request.accumulates);
      }
      if (request.passes.loss) runner.add_totals(tile, slice.totals);
      if (request.passes.parameter_gradient) slice.gradient.finish_tile(index, slice.tiles);
    }
  }

  void copy_gradient(T* to, bool accumulate) {
    update_.sum(gradients_, plan_.parameter_count);
    deliver<T>({gradients_.front(), plan_.parameter_count}, to, accumulate);
  }

  Plan plan_;
  std::optional<LossPlan> loss_;
  int threads_;
  InstructionSet set_;
  double least_work_;
  CpuUpdate<T> update_;
  std::optional<TileRunner<T>> inference_;
  std::optional<TileRunner<T>> training_;
  std::vector<Slice> slices_;
  std::vector<T*> gradients_;  // of the slices in use
};

}  // namespace

template <class T>
std::unique_ptr<Executor<T>> make_cpu_executor(const Plan& plan,
                                               const std::optional<LossPlan>& loss,
                                               CpuOptions options) {
  return std::make_unique<CpuExecutor<T>>(plan, loss, options);
}

template std::unique_ptr<Executor<float>> make_cpu_executor(const Plan&,
                                                            const std::optional<LossPlan>&,
                                                            CpuOptions);
template std::unique_ptr<Executor<double>> make_cpu_executor(const Plan&,
                                                             const std::optional<LossPlan>&,
                                                             CpuOptions);

}  // namespace kinglet::detail
