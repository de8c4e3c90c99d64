#include "src/runtime/gpu/gpu_executor.hpp"

#include <cmath>
#include <tuple>
#include <utility>

#include "src/base/fail.hpp"
#include "src/runtime/batch_norm_limits.hpp"
#include "src/runtime/gpu/compiled_schedule.hpp"
#include "src/runtime/gpu/device_data.hpp"
#include "src/runtime/gpu/device_state.hpp"
#include "src/runtime/gpu/devices.hpp"
#include "src/runtime/gpu/round.hpp"
#include "src/runtime/request.hpp"
#include "src/runtime/schedule_cache.hpp"
#include "src/runtime/update_factors.hpp"

namespace kinglet::detail {
namespace {

constexpr std::size_t most_output_values = std::size_t{1} << 24;

template <class T>
class GpuExecutor final : public Executor<T> {
 public:
  GpuExecutor(Plan plan, std::optional<LossPlan> loss, Device device)
      : plan_(std::move(plan)),
        loss_(std::move(loss)),
        device_(device),
        driver_(open_driver(device)) {}

  void forward(const T* parameters, const Batch<T>& batch, T* outputs) override {
    run_batch(parameters, batch, Request<T>::forward(outputs));
  }

  void backward(const T* parameters, const Batch<T>& batch, BackwardOutputs<T> outputs) override {
    accumulate_whole(outputs, batch.count * std::size_t(plan_.input_size), [&](auto staged) {
      run_batch(parameters, batch, Request<T>::backward(staged));
      if (staged.parameter_gradient != nullptr)
        deliver<T>(fetch_gradient(), staged.parameter_gradient, staged.accumulate);
    });
  }

  Score evaluate(const T* parameters, const Batch<T>& batch) override {
    return run_batch(parameters, batch, Request<T>::evaluate());
  }

  LentGradient<T> lend_gradient(const T* parameters, const Batch<T>& batch) override {
    const double loss = run_batch(parameters, batch, Request<T>::gradient(batch.context)).loss;
    return {loss, fetch_gradient()};
  }

  std::size_t train(T* parameters, OptimizerState<T>& optimizer, const Batch<T>& data,
                    std::size_t batch_size, std::span<Step> steps) override {
    state_.send(parameters, &optimizer);
    cut_chunks(optimizer.ranges, gpu_chunk_size(plan_.parameter_count), chunks_);
    buffers_.assign(Buffer::chunks, chunks_);
    buffers_.reserve<T>(Buffer::chunk_sums, 2 * chunks_.size());
    const Job<T> job{data.part(0, steps.size() * batch_size), batch_size, steps};
    const std::size_t made = run(job, Request<T>::step(optimizer), &optimizer);
    state_.fetch(parameters, optimizer);
    optimizer.count_steps(made);
    return made;
  }

  void move_statistics(T* parameters) override {
    const Schedule& schedule = installed_->schedule();
    if (!schedule.needs_whole_batch()) return;
    buffers_.download(Buffer::gradient, results_, std::size_t(schedule.statistics.back().end()));
    copy_runs<T>(schedule.statistics, results_.data(), parameters);
  }

  void keep(std::span<const Batch<T>> data_sets) override { data_.keep(data_sets); }

 private:
  Score run_batch(const T* parameters, const Batch<T>& batch, const Request<T>& request) {
    state_.send(parameters, nullptr);
    run({batch, batch.count, {}}, request, nullptr);
    return score_;
  }

  std::span<T> fetch_gradient() {
    buffers_.download(Buffer::gradient, gradient_, plan_.parameter_count);
    return gradient_;
  }

  CompiledSchedule compile(Passes passes, Machine machine, FrozenRuns frozen) {
    Schedule schedule = make_schedule(plan_, loss_, passes, machine, frozen);
    if (device_ == Device::metal && metal_tile_panels(schedule) < schedule.tile_panels) {
      machine.gpu_tile_panels = metal_tile_panels(schedule);
      schedule = make_schedule(plan_, loss_, passes, machine, frozen);
    }
    GpuSource source = make_source(plan_, schedule, device_, sizeof(T));
    return {*driver_, std::move(schedule), std::move(source)};
  }

  // Compiles the schedule if it is new, and gives the buffers its tables and its workspace.
  CompiledSchedule& install(const Request<T>& request, const Job<T>& job) {
    const Machine machine = gpu_machine(plan_, sizeof(T), job.batch_size);
    const bool may_need_batch = request.passes.batch_statistics && plan_.has_batch_norm();
    const CompiledSchedule* before = std::exchange(installed_, nullptr);
    CompiledSchedule* const compiled = &compiled_.get(
        request.ranges,
        {request.passes, machine.gpu_tile_panels, may_need_batch ? machine.batch_panels : 0},
        [&](FrozenRuns frozen) {
          before = nullptr;  // the cache may have dropped it
          return compile(request.passes, machine, frozen);
        });
    const Schedule& schedule = compiled->schedule();
    check_whole_batch(plan_, request.ranges, schedule, warp_size, job.batch(0).count);
    if (job.steps.size() > 1 && job.data.count % job.batch_size != 0) {
      check_whole_batch(plan_, request.ranges, schedule, warp_size,
                        job.data.count % job.batch_size);
    }
    if (before != compiled) {
      const auto panels = static_cast<std::size_t>(schedule.tile_panels);
      buffers_.assign(Buffer::tables, schedule.tables);
      results_.clear();
      for (const double value : schedule.constants) results_.push_back(static_cast<T>(value));
      buffers_.assign(Buffer::constants, results_);
      buffers_.reserve<T>(Buffer::values, panels * std::size_t(schedule.panel_values));
      buffers_.reserve<char>(Buffer::masks, panels * std::size_t(schedule.panel_mask_bytes));
      buffers_.reserve<T>(Buffer::scratch, schedule.is_fused
                                               ? panels * std::size_t(own_values(plan_, schedule))
                                               : std::size_t(schedule.scratch_values));
      buffers_.reserve<T>(Buffer::packed, std::size_t(schedule.packed_values));
    }
    installed_ = compiled;
    return *compiled;
  }

  // Returns how many batches came out finite. The host waits once for each round.
  std::size_t run(const Job<T>& job, const Request<T>& request,
                  const OptimizerState<T>* optimizer) {
    CompiledSchedule& compiled = install(request, job);
    const Schedule& schedule = compiled.schedule();
    const std::size_t tile_samples = compiled.tile_samples();
    const auto row_size = static_cast<std::size_t>(schedule.result.size);
    if (request.passes.parameter_gradient) {
      buffers_.reserve<T>(Buffer::gradient, job.batch_size > tile_samples
                                                ? 3 * plan_.parameter_count
                                                : plan_.stored_count());
    }
    std::size_t most_samples =
        data_.begin(job.data, plan_.input_size, schedule.targets.size, tile_samples);
    if (request.rows != nullptr) {
      most_samples = std::min(most_samples, std::max(tile_samples, most_output_values / row_size));
      buffers_.reserve<T>(Buffer::outputs, most_samples * row_size);
    }

    finished_ = 0;
    sums_ = {};
    round_.rewind();
    while (round_.advance(job, schedule, request.passes.loss, tile_samples, most_samples)) {
      send_round(job, schedule, optimizer);
      enqueue_round(compiled, optimizer != nullptr);
      if (request.rows != nullptr) {
        buffers_.download(Buffer::outputs, results_, round_.samples * row_size);
        deliver<T>(results_, request.rows + round_.first_sample * row_size, false);
      }
      if (request.passes.loss && !fetch_losses(job, schedule)) break;
    }
    return finished_;
  }

  void send_round(const Job<T>& job, const Schedule& schedule, const OptimizerState<T>* optimizer) {
    data_.send(job.data.part(round_.first_sample, round_.samples));
    buffers_.assign(Buffer::records, round_.records);
    buffers_.reserve<T>(Buffer::totals,
                        2 * round_.records.size() * std::size_t(schedule.tile_panels));
    // A batch that goes on from the last round may have failed there.
    kernels::Queue queue{.next = 0,
                         .tile = 0,
                         .failed = std::isfinite(sums_.loss) ? 0 : 1,
                         .chunk_count = static_cast<int>(chunks_.size()),
                         .range_count = 0};
    if (optimizer != nullptr) {
      queue.range_count = static_cast<int>(optimizer->ranges.size());
      factors_.clear();
      for (std::size_t step = round_.first_batch; step < round_.first_batch + round_.batches();
           ++step) {
        for (const ParameterRange& range : optimizer->ranges) {
          factors_.push_back(update_factors<T>(job.steps[step].rule,
                                               optimizer->steps - range.missed_steps + step + 1));
        }
      }
      buffers_.assign(Buffer::factors, factors_);
      buffers_.reserve<T>(Buffer::step_sums, 2 * round_.batches());
    }
    buffers_.assign(Buffer::queue, std::span(&queue, 1));
  }

  void enqueue_round(CompiledSchedule& compiled, bool updates) {
    compiled.bind(buffers_, static_cast<int>(chunks_.size()));
    for (const kernels::TileRecord<T>& record : round_.records) {
      compiled.enqueue_tile();
      if (updates && record.ends_batch != 0) compiled.enqueue_update();
    }
  }

  // Returns false at the step that the device refused.
  bool fetch_losses(const Job<T>& job, const Schedule& schedule) {
    const std::size_t stride = 2 * static_cast<std::size_t>(schedule.tile_panels);
    buffers_.download(Buffer::totals, results_, round_.records.size() * stride);
    if (!job.steps.empty()) buffers_.download(Buffer::step_sums, step_sums_, 2 * round_.batches());
    for (std::size_t index = 0; index < round_.records.size(); ++index) {
      const kernels::TileRecord<T>& record = round_.records[index];
      const T* totals = &results_[index * stride];
      for (int sample = 0; sample < record.settings.samples; sample += warp_size, totals += 2) {
        sums_.loss += static_cast<double>(totals[0]);
        sums_.correct += static_cast<std::size_t>(totals[1]);
      }
      if (record.ends_batch == 0) continue;
      score_ = std::exchange(sums_, {});
      score_.loss /= loss_divisor(job.batch(finished_), schedule);
      if (!job.steps.empty()) {
        const T* const sums = &step_sums_[2 * static_cast<std::size_t>(record.step)];
        Step& step = job.steps[finished_];
        step.squared_norm = static_cast<double>(sums[0]);
        step.loss = score_.loss + static_cast<double>(sums[1]);
        if (!std::isfinite(step.loss) || !std::isfinite(step.squared_norm)) return false;
      }
      ++finished_;
    }
    return true;
  }

  Plan plan_;
  std::optional<LossPlan> loss_;
  Device device_;
  std::unique_ptr<GpuDriver> driver_;
  BufferSet buffers_{*driver_};
  DeviceState<T> state_{buffers_, plan_};
  DeviceData<T> data_{*driver_, buffers_};
  ScheduleCache<std::tuple<Passes, int, int>, CompiledSchedule> compiled_;
  const CompiledSchedule* installed_ = nullptr;

  // Of the call under way.
  Round<T> round_;
  std::size_t finished_ = 0;  // batches
  Score sums_;                // of the batch after those
  Score score_;               // of the last of them

  // Kept, so that a step does not allocate.
  std::vector<ParameterChunk> chunks_;
  std::vector<UpdateFactors<T>> factors_;
  std::vector<T> results_;
  std::vector<T> gradient_;
  std::vector<T> step_sums_;
};

}  // namespace

template <class T>
std::unique_ptr<Executor<T>> make_gpu_executor(const Plan& plan,
                                               const std::optional<LossPlan>& loss, Device device) {
  if (device == Device::metal && !std::is_same_v<T, float>) {
    fail("Device::metal has no double; use a Model of float, or Device::cpu");
  }
  refuse_host_calls(make_schedule(plan, loss, {}, gpu_machine(sizeof(T), 1)));
  return std::make_unique<GpuExecutor<T>>(plan, loss, device);
}

template std::unique_ptr<Executor<float>> make_gpu_executor(const Plan&,
                                                            const std::optional<LossPlan>&, Device);
template std::unique_ptr<Executor<double>> make_gpu_executor(const Plan&,
                                                             const std::optional<LossPlan>&,
                                                             Device);

}  // namespace kinglet::detail
