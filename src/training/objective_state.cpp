#include "src/training/objective_state.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/fingerprint.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/graph/winograd.hpp"
#include "src/model/layout_check.hpp"
#include "src/objective/tracer.hpp"

namespace kinglet::detail {
namespace {

// Winograd's method writes the gradient of its filters once, so it cannot serve two calls of them.
bool repeats_filters(const Graph& graph) {
  std::multiset<int> uses;
  for (const Operation& operation : graph.operations) {
    if (const op::Linear* linear = linear_of(operation)) uses.insert(linear->parameters);
  }
  return std::ranges::any_of(graph.operations, [&](const Operation& operation) {
    return suits_winograd(operation) && uses.count(linear_of(operation)->parameters) > 1;
  });
}

// Rows that hold each sample's values of all these arguments. One array of reals is that already.
template <class T>
const T* side_by_side(std::span<const ObjectiveArgument<T>> arguments, std::size_t samples,
                      std::vector<T>& rows) {
  if (arguments.size() == 1 && !arguments[0].reals().empty()) return arguments[0].reals().data();
  std::size_t width = 0;
  for (const ObjectiveArgument<T>& argument : arguments) width += argument.size() / samples;
  rows.resize(samples * width);
  T* column = rows.data();
  for (const ObjectiveArgument<T>& argument : arguments) {
    const std::size_t size = argument.size() / samples;
    const std::span<const T> reals = argument.reals();
    for (std::size_t sample = 0, from = 0; sample < samples; ++sample) {
      for (std::size_t i = 0; i < size; ++i, ++from) {
        column[sample * width + i] =
            reals.empty() ? static_cast<T>(argument.integers()[from]) : reals[from];
      }
    }
    column += size;
  }
  return rows.data();
}

}  // namespace

template <class T>
ObjectiveState<T>::ObjectiveState(std::vector<int> sizes, const ObjectiveFunction& function,
                                  const ObjectiveOptions& options)
    : sizes_(std::move(sizes)),
      execution_(checked_options("Objective",
                                 {options.threads, options.device, options.direct_convolution})) {
  Tracer tracer(trace_, std::is_same_v<T, double>);
  const AnyVector result = function(tracer.arguments(sizes_).data());
  trace_.result = tracer.node_of(result.elements);
  trace_.result_size = result.size;
  while (array_names_.size() < sizes_.size()) {
    array_names_.push_back(fmt::format("array {}", array_names_.size() + 1));
  }

  Fingerprint identity{trace_.fingerprint()};
  if (options.seed.value) identity.add(*options.seed.value);
  std::uint64_t default_seed = identity.value;
  for (const Source& source : trace_.sources) {
    sources_.push_back(static_cast<ModelState<T>*>(source.state.get()));
    default_seed += Fingerprint().add(sources_.back()->seed).value;
  }
  const FlushSubnormals standard_mode;
  variant("Objective", {});  // so that a device that cannot run it says so now
  noise_ = std::make_shared<NoiseCounter>(
      NoiseCounter{identity.value, options.seed.value.value_or(default_seed)});
  for (ModelState<T>* source : sources_) source->noise.enrol(noise_);
}

template <class T>
std::size_t ObjectiveState<T>::count_samples(std::string_view call, Arguments arguments) const {
  std::size_t samples = 1;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::size_t size = arguments[index].size();
    const auto each = static_cast<std::size_t>(sizes_[index]);
    const std::string& name = array_names_[index];
    if (size != 0) check_layout({call, name}, arguments[index].layout(), {sizes_[index]});
    if (size % each != 0) {
      fail("{}: {} holds {} values, which is no multiple of the {} in one sample", call, name, size,
           each);
    }
    if (index == 0) samples = size / each;
    if (size / each == samples) continue;
    fail("{}: array 1 holds {} samples but {} holds {} ({} values where {} are needed)", call,
         samples, name, size / each, size, samples * each);
  }
  return samples;
}

template <class T>
std::uint64_t ObjectiveState<T>::noise_key(std::uint64_t ahead, int rank) const {
  for (const ModelState<T>* source : sources_) rank = std::max(rank, source->noise.rank);
  return RandomStream(noise_->seed, RandomUse::noise, static_cast<std::uint64_t>(rank))
      .bits(noise_->uses + ahead);
}

template <class T>
ObjectiveVariant<T>& ObjectiveState<T>::variant(std::string_view call,
                                                std::span<ModelState<T>* const> trained) {
  is_trained_.clear();
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    is_trained_.push_back(std::ranges::count(trained, sources_[index]) > 0);
    const int layer = trace_.sources[index].differentiated_norm;
    if (layer == 0 || !is_trained_.back()) continue;
    fail(
        "{}: a derivative or a gradient passes through BatchNorm (layer {}) of a trained model, "
        "where each sample's result depends on the others; use LayerNorm, or keep the model fixed",
        call, layer);
  }
  const auto known = std::ranges::find(variants_, is_trained_, &ObjectiveVariant<T>::trained);
  if (known != variants_.end()) return *known;

  auto [plan, layout] = lower(trace_, is_trained_);
  ExecutorOptions options = execution_;
  options.direct_convolution = options.direct_convolution || repeats_filters(plan.graph);
  const bool needs_copy = sources_.size() != 1 || !layout.norm_calls.empty();
  ObjectiveVariant<T> made{is_trained_,
                           std::move(layout),
                           plan.parameter_count,
                           {{0, plan.parameter_count}},
                           AlignedBuffer<T>(needs_copy ? plan.stored_count() : 0),
                           make_executor<T>(plan, std::nullopt, options)};
  if (plan.fixed_count > 0)
    made.ranges.push_back({plan.parameter_count, plan.stored_count(), true});
  return variants_.emplace_back(std::move(made));
}

template <class T>
Batch<T> ObjectiveState<T>::batch(Arguments arguments, std::size_t samples) {
  static constexpr T nothing = 0;
  Batch<T> batch;
  batch.inputs = arguments.empty() ? &nothing : side_by_side(arguments.first(1), samples, inputs_);
  if (arguments.size() > 1) batch.targets = side_by_side(arguments.subspan(1), samples, targets_);
  batch.count = samples;
  return batch;
}

template <class T>
const T* ObjectiveState<T>::stored_values(ObjectiveVariant<T>& variant) {
  if (variant.stored.empty()) return sources_.empty() ? nullptr : sources_[0]->stored.data();
  T* const copy = variant.stored.data();
  for (std::size_t index = 0; const SourceLayout::Place place : variant.layout.places) {
    ModelState<T>& source = *sources_[index++];
    std::copy_n(source.stored.data(), source.parameters().size(), copy + place.parameters);
    std::ranges::copy(source.fixed(), copy + place.fixed);
  }
  for (const SourceLayout::NormCall& norm : variant.layout.norm_calls) {
    std::copy_n(sources_[std::size_t(norm.source)]->stored.data() + norm.running.first,
                norm.running.count, copy + norm.copy);
  }
  return copy;
}

template <class T>
std::vector<T> ObjectiveState<T>::values(std::string_view call, Arguments arguments,
                                         std::uint64_t key) {
  const std::size_t samples = count_samples(call, arguments);
  std::vector<T> results(samples * result_size());
  if (samples == 0) return results;
  ObjectiveVariant<T>& untrained = variant(call, {});
  Batch<T> data = batch(arguments, samples);
  data.context.dropout_key = key;
  untrained.executor->forward(stored_values(untrained), data, results.data());
  return results;
}

template class ObjectiveState<float>;
template class ObjectiveState<double>;

}  // namespace kinglet::detail
