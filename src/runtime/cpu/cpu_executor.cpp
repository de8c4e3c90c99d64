#include "src/runtime/cpu/cpu_executor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/runtime/batch_norm_limits.hpp"
#include "src/runtime/cpu/gradient_buffer.hpp"
#include "src/runtime/cpu/runner_cache.hpp"
#include "src/runtime/cpu/shared_launch.hpp"
#include "src/runtime/cpu/update.hpp"
#include "src/runtime/request.hpp"
#include "src/runtime/tile_settings.hpp"

namespace kinglet::detail {
namespace {

template <class T>
class CpuExecutor final : public Executor<T> {
 public:
  CpuExecutor(Plan plan, std::optional<LossPlan> loss, CpuOptions options)
      : parameter_count_(plan.parameter_count),
        runners_(std::move(plan), std::move(loss)),
        chooser_(runners_.plan(), runners_.loss(), options),
        team_(options.threads),
        cut_(options),
        launcher_(team_, cut_),
        update_(options) {}

  void forward(const T* parameters, const Batch<T>& batch, T* outputs) override {
    run(parameters, batch, Request<T>::forward(outputs));
  }

  void backward(const T* parameters, const Batch<T>& batch, BackwardOutputs<T> outputs) override {
    // Only a user's own layer can throw halfway.
    const Plan& plan = runners_.plan();
    const bool may_throw = std::ranges::any_of(plan.graph.operations, &Operation::is<op::Host>);
    accumulate_whole(outputs, may_throw ? batch.count * std::size_t(plan.input_size) : 0,
                     [&](auto staged) { run(parameters, batch, Request<T>::backward(staged)); });
    if (outputs.parameter_gradient != nullptr) {
      deliver<T>(summed_gradient(), outputs.parameter_gradient, outputs.accumulate);
    }
  }

  Score evaluate(const T* parameters, const Batch<T>& batch) override {
    return run(parameters, batch, Request<T>::evaluate());
  }

  LentGradient<T> lend_gradient(const T* parameters, const Batch<T>& batch) override {
    const double loss = run(parameters, batch, Request<T>::gradient(batch.context)).loss;
    return {loss, summed_gradient()};
  }

  std::size_t train(T* parameters, OptimizerState<T>& state, const Batch<T>& data,
                    std::size_t batch_size, std::span<Step> steps) override {
    std::size_t made = 0;
    for (Step& step : steps) {
      Batch<T> batch = data.batch(made, batch_size);
      batch.context = step.context;
      step.loss = run(parameters, batch, Request<T>::step(state)).loss;
      if (!update_.finish(step, {gradients_, parameters, &state})) break;
      move_statistics(parameters);
      ++made;
    }
    return made;
  }

  void move_statistics(T* parameters) override {
    copy_runs<T>(statistics_, gradients_.front(), parameters);
  }

 private:
  // A fixed part of the batch, with sums of its own.
  struct alignas(buffer_alignment) Slice {
    GradientBuffer<T> gradient;
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t tiles = 0;
    Score totals;
  };

  // What the slices of one call have in common.
  struct Job {
    const TileRunner<T>& runner;
    const T* parameters;
    const Batch<T>& batch;
    const Request<T>& request;
    double divisor;
    bool shares_tiles;
  };

  Score run(const T* parameters, const Batch<T>& batch, const Request<T>& request) {
    const Passes& passes = request.passes;
    Variant variant = chooser_.choose(passes, batch.count);
    const TileRunner<T>& alone = runners_.get(variant, request.ranges);
    const std::size_t panels = (batch.count + alone.panel_samples() - 1) / alone.panel_samples();
    const std::size_t slice_count = cut_.slices(
        alone.schedule(),
        {panels, alone.work_per_sample() * static_cast<double>(alone.panel_samples()),
         passes.parameter_gradient ? parameter_count_ + alone.schedule().transformed_count() : 0});
    const bool shares_tiles = variant.shares_tiles = slice_count == 0;
    const TileRunner<T>& runner = runners_.get(variant, request.ranges);
    check_whole_batch(runners_.plan(), request.ranges, runner.schedule(),
                      static_cast<int>(runner.panel_samples()), batch.count);
    statistics_ = runner.schedule().statistics;
    const double terms = loss_divisor(batch, runner.schedule());
    const Job job{
        runner,      runner.prepare(packed_, parameters), batch, request, passes.loss ? terms : 1,
        shares_tiles};

    const std::span slices = cut_slices(job, panels, shares_tiles ? 1 : slice_count);
    run_launches(job, Frequency::before_tiles, bare_tile(job, workspaces_.front(), nullptr),
                 nullptr);
    team_.share(static_cast<int>(slices.size()), [&](int index, int member) {
      run_slice(job, slices[static_cast<std::size_t>(index)],
                workspaces_[static_cast<std::size_t>(member)]);
    });
    Score score;
    for (const Slice& slice : slices) {
      score.loss += slice.totals.loss;
      score.correct += slice.totals.correct;
    }
    score.loss /= terms;
    return score;
  }

  std::span<Slice> cut_slices(const Job& job, std::size_t panels, std::size_t count) {
    const std::size_t width = job.runner.panel_samples();
    const std::size_t members = std::min(count, static_cast<std::size_t>(team_.size()));
    if (workspaces_.size() < members) workspaces_.resize(members);
    for (std::size_t member = 0; member < members; ++member) {
      job.runner.prepare(workspaces_[member], job.batch.count);
    }
    if (slices_.size() < count) slices_.resize(count);
    gradients_.clear();
    for (std::size_t index = 0; index < count; ++index) {
      Slice& slice = slices_[index];
      slice.first = panels * index / count * width;
      slice.count = std::min(job.batch.count, panels * (index + 1) / count * width) - slice.first;
      slice.tiles = (slice.count + job.runner.tile_samples() - 1) / job.runner.tile_samples();
      slice.totals = {};
      if (!job.request.passes.parameter_gradient) continue;
      slice.gradient.prepare(std::size_t(job.runner.schedule().weight_count), slice.tiles);
      gradients_.push_back(slice.gradient.data());
    }
    return std::span(slices_).first(count);
  }

  // With no samples.
  Tile<T> bare_tile(const Job& job, Workspace<T>& workspace, T* gradient) {
    Tile<T> tile = job.runner.tile_in(workspace, job.parameters, {});
    tile.packed = packed_.data();
    tile.gradient = gradient;
    return tile;
  }

  void run_slice(const Job& job, Slice& slice, Workspace<T>& workspace) {
    const TileRunner<T>& runner = job.runner;
    const Request<T>& request = job.request;
    const Batch<T> samples = job.batch.part(slice.first, slice.count);
    Tile<T> tile = bare_tile(job, workspace, slice.gradient.data());
    Scratch<T>* const own_scratch = job.shares_tiles ? nullptr : &workspace.scratch;
    for (std::size_t index = 0; index < slice.tiles; ++index) {
      const std::size_t start = index * runner.tile_samples();
      const Batch<T> part = samples.part(start, runner.tile_samples());
      tile.settings = tile_settings(runner.schedule(), part, slice.first + start, job.divisor,
                                    GradientBuffer<T>::accumulates(index));
      if (job.shares_tiles) {
        launcher_.load(runner, tile, part);
      } else {
        runner.fill(tile, part);
      }
      run_launches(job, Frequency::each_tile, tile, own_scratch);

      if (request.rows != nullptr) {
        runner.store(tile, request.rows, slice.first + start, request.accumulates);
      }
      if (request.passes.loss) runner.add_totals(tile, slice.totals);
      if (request.passes.parameter_gradient) slice.gradient.finish_tile(index, slice.tiles);
    }
    run_launches(job, Frequency::after_tiles, tile, own_scratch);
  }

  // On the calling thread if it has scratch of its own, and else on the whole team.
  void run_launches(const Job& job, Frequency frequency, const Tile<T>& tile, Scratch<T>* scratch) {
    for (const Launch& launch : job.runner.schedule().launches) {
      if (launch.frequency != frequency) continue;
      if (scratch != nullptr) {
        job.runner.run(launch, tile, *scratch);
      } else {
        launcher_.run(job.runner, launch, tile);
      }
    }
  }

  std::span<T> summed_gradient() {
    update_.sum(gradients_, parameter_count_);
    return {gradients_.front(), parameter_count_};
  }

  std::size_t parameter_count_;
  RunnerCache<T> runners_;
  VariantChooser<T> chooser_;
  Team team_;
  WorkCut cut_;
  SharedLauncher<T> launcher_;
  CpuUpdate<T> update_;
  std::vector<Workspace<T>> workspaces_;  // one for each member of the team
  AlignedBuffer<T> packed_;
  std::vector<Slice> slices_;
  std::vector<T*> gradients_;              // of the slices in use
  std::span<const StoredRun> statistics_;  // of the last call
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
