#include "src/runtime/cpu/launch_timer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/flush_subnormals.hpp"
#include "src/base/stopwatch.hpp"
#include "src/runtime/batch_norm_limits.hpp"
#include "src/runtime/cpu/variant.hpp"
#include "src/runtime/tile_settings.hpp"

namespace kinglet::detail {
namespace {

// Some clocks tick more slowly than they can be read, so this takes means of many readings.
double seconds_to_read_clock() {
  constexpr int readings = 32;
  double best = 1;
  Stopwatch watch;
  for (int repeat = 0; repeat < 8; ++repeat) {
    double sum = 0;
    for (int i = 0; i < readings; ++i) sum += watch.lap();
    best = std::min(best, sum / readings);
  }
  return best;
}

StepStage stage_of(Pass pass) {
  if (pass == Pass::forward) return StepStage::forward;
  if (pass == Pass::loss) return StepStage::loss;
  return pass == Pass::parameter_gradient ? StepStage::parameter_gradient
                                          : StepStage::input_gradient;
}

std::string kernel_name(const Launch& launch) {
  if (const auto* host = std::get_if<HostCall>(&launch.call)) return host->name;
  const auto* call = std::get_if<KernelCall>(&launch.call);
  if (call == nullptr) return "Function";
  const std::string_view kernel = kernel_names[static_cast<std::size_t>(call->kernel)];
  if (call->epilogue == EpilogueId::Plain) return std::string(kernel);
  return fmt::format("{}+{}", kernel, epilogue_names[static_cast<std::size_t>(call->epilogue)]);
}

template <class T>
TileRunner<T> runner_for(const Plan& plan, const std::optional<LossPlan>& loss, InstructionSet set,
                         std::size_t samples, const typename LaunchTimer<T>::Options& options) {
  Passes passes = training_passes;
  passes.input_gradient = options.input_gradient;
  const CpuOptions cpu{
      .set = set, .keeps_set = options.keeps_set, .direct_convolution = options.direct_convolution};
  const Variant variant = VariantChooser<T>(plan, loss, cpu).choose(passes, samples);
  TileRunner<T> runner(make_schedule(plan, loss, passes, machine_of<T>(variant)), variant.set);
  check_whole_batch(plan, {}, runner.schedule(), static_cast<int>(runner.panel_samples()), samples);
  return runner;
}

}  // namespace

template <class T>
LaunchTimer<T>::LaunchTimer(const Plan& plan, const LossPlan& loss, InstructionSet set,
                            const T* parameters, const Batch<T>& batch, const Options& options)
    : runner_(runner_for<T>(plan, loss, set, batch.count, options)),
      batch_(batch),
      rule_(options.rule),
      original_(parameters, parameters + plan.stored_count()),
      parameters_(original_),
      gradient_(static_cast<std::size_t>(runner_.schedule().weight_count)),
      other_gradient_(plan.parameter_count),
      state_(plan.parameter_count),
      update_({.set = set}),
      clock_seconds_(seconds_to_read_clock()) {
  const auto add = [&](StepPart part, const Launch* launch = nullptr) {
    parts_.push_back(std::move(part));
    launches_.push_back(launch);
  };
  add({StepStage::layout, 0, "Layout"});
  for (const Launch& launch : runner_.schedule().launches) {
    const StepStage stage = launch.layer == 0 ? StepStage::loss : stage_of(launch.pass);
    add({stage, launch.layer, kernel_name(launch), launch.flops * runner_.schedule().lanes_each},
        &launch);
  }
  add({StepStage::gradient_sum, 0, "GradientSum"});
  add({StepStage::gradient_norm, 0, "GradientNorm"});
  add({StepStage::update, 0, rule_.is_sgd ? "Sgd" : "Adam"});
  runner_.prepare(workspace_, batch_.count);
  weights_ = runner_.prepare(packed_, parameters_.data());
  first_tile_ = load_tile(0);
  time_step();  // so that a part that runs alone has real values to work on
}

template <class T>
std::vector<double> LaunchTimer<T>::time_step() {
  const FlushSubnormals flush;
  std::ranges::copy(original_, parameters_.begin());
  std::vector<double> seconds(parts_.size());
  Stopwatch watch;
  const auto count = [&](std::size_t part) { seconds[part] += watch.lap() - clock_seconds_; };
  std::size_t part = 0;
  for (std::size_t index = 0; index * runner_.tile_samples() < batch_.count; ++index) {
    const Tile<T> tile = load_tile(index);
    count(0);
    for (part = 1; launches_[part] != nullptr; count(part++)) {
      const Frequency frequency = launches_[part]->frequency;
      const bool is_last = (index + 1) * runner_.tile_samples() >= batch_.count;
      if (frequency == Frequency::before_tiles && index > 0) continue;
      if (frequency != Frequency::after_tiles || is_last) run_part(part, tile);
    }
  }
  for (; part < parts_.size(); count(part++)) run_part(part, first_tile_);
  for (double& time : seconds) time = std::max(time, 0.0);
  return seconds;
}

template <class T>
void LaunchTimer<T>::run_alone(std::size_t part, std::size_t repeats) {
  const FlushSubnormals flush;
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) run_part(part, first_tile_);
}

template <class T>
std::size_t LaunchTimer<T>::alone_samples() const {
  return std::min(batch_.count, runner_.tile_samples());
}

template <class T>
Tile<T> LaunchTimer<T>::load_tile(std::size_t index) {
  const std::size_t start = index * runner_.tile_samples();
  const Batch<T> part = batch_.part(start, runner_.tile_samples());
  const double divisor = loss_divisor(batch_, runner_.schedule());
  Tile<T> tile = runner_.tile_in(
      workspace_, weights_, tile_settings(runner_.schedule(), part, start, divisor, index > 0));
  runner_.fill(tile, part);
  tile.packed = packed_.data();
  tile.gradient = gradient_.data();
  return tile;
}

template <class T>
void LaunchTimer<T>::run_part(std::size_t part, const Tile<T>& tile) {
  if (launches_[part] != nullptr) return runner_.run(*launches_[part], tile, workspace_.scratch);
  const std::array buffers{gradient_.data(), other_gradient_.data()};
  const StepStage stage = parts_[part].stage;
  if (stage == StepStage::layout) {
    load_tile(0);
  } else if (stage == StepStage::gradient_sum) {
    update_.sum(buffers, other_gradient_.size());
  } else if (stage == StepStage::gradient_norm) {
    update_.prepare(rule_, std::span(buffers).first(1), parameters_.data(), state_);
  } else {
    update_.apply(rule_, {}, gradient_.data(), parameters_.data(), state_);
  }
}

template class LaunchTimer<float>;
template class LaunchTimer<double>;

}  // namespace kinglet::detail
