#include "tests/support/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "src/graph/make_plan.hpp"
#include "src/runtime/cpu/cpu_executor.hpp"
#include "src/runtime/loss_data.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {
namespace {

// Some tens of float roundings, for values of about 1.
constexpr double least_margin = 4e-6;

template <class T>
ExecutorMaker<T> cpu_maker(int threads, detail::InstructionSet set, int strips) {
  return [=](const detail::Plan& plan, const std::optional<detail::LossPlan>& loss) {
    return detail::make_cpu_executor<T>(plan, loss, {threads, set, true, true, false, strips});
  };
}

template <class T>
std::vector<T> not_yet_written(std::size_t size) {
  return std::vector<T>(size, std::numeric_limits<T>::quiet_NaN());
}

Values times(Values values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

}  // namespace

std::vector<Backend> cpu_backends(int threads, int strips) {
  std::vector<Backend> backends;
  for (const detail::InstructionSet set : detail::supported_instruction_sets()) {
    backends.push_back({std::string(detail::name_of(set)), cpu_maker<float>(threads, set, strips),
                        cpu_maker<double>(threads, set, strips)});
  }
  return backends;
}

::testing::AssertionResult all_near(const Values& actual, const Values& expected,
                                    double tolerance) {
  if (actual.size() != expected.size()) {
    return ::testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= tolerance)) {
      return ::testing::AssertionFailure()
             << "value " << i << " of " << actual.size() << " is " << actual[i] << ", not within "
             << tolerance << " of " << expected[i];
    }
  }
  return ::testing::AssertionSuccess();
}

double largest_magnitude(const Values& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

// The rounding error of a sum of n terms grows as sqrt(n) times their magnitude, and an elementary
// function is within a few units.
double roundings_of(const detail::PlannedLayer& layer, std::size_t samples) {
  const detail::LayerSpec& spec = layer.description.spec;
  if (is_any<detail::BlockSpec, detail::KeepSpec, detail::RecallSpec>(spec) &&
      !layer.description.activation)
    return 0;
  const auto inputs = static_cast<double>(layer.input.size());
  const auto outputs = static_cast<double>(layer.output.size());
  if (is_any<detail::ReduceSpec>(spec)) return 8 + std::sqrt(inputs / outputs);
  if (is_any<detail::BatchNormSpec>(spec)) {
    return 8 + 2 * std::sqrt(static_cast<double>(samples) * outputs / layer.output[0]);
  }
  if (layer.tensors.empty()) {
    // The gradient of what was repeated is a sum, and so is a mean.
    const bool sums =
        is_any<detail::AddSpec, detail::MultiplySpec, detail::CombineSpec, detail::LayerNormSpec>(
            spec);
    return 8 + (sums ? std::sqrt(outputs) : 0);
  }
  const Shape& weights = layer.tensors.front().shape;
  if (is_any<detail::LstmSpec, detail::GruSpec>(spec)) {
    // A sum runs over x and h, and each step hands on the errors of its cell's functions.
    const int hidden = layer.tensors[1].shape[1];
    return 8 + std::sqrt(weights[1] + hidden) + std::sqrt(1.0 * weights[0] * layer.input[1]);
  }
  const int rows = weights[is_any<detail::ConvTransposeSpec>(spec) ? 1 : 0];
  return 8 + std::sqrt(static_cast<double>(weights.size()) / rows) + std::sqrt(outputs);
}

Comparison::Comparison(const detail::NetworkDescription& network, detail::LossPlan loss,
                       std::size_t samples)
    : plan_(detail::make_plan(network)),
      loss_(std::move(loss)),
      problem_(plan_, loss_, samples),
      parameters_(to_values(problem_.parameters)),
      targets_(problem_.labels.empty() ? problem_.targets : to_values(problem_.labels)) {
  const auto input_size = static_cast<std::size_t>(plan_.input_size);
  std::uint64_t seed = 0;
  const auto draw_again = [&](std::size_t sample) {
    std::ranges::copy(detail::SyntheticProblem<double>(plan_, loss_, 1, ++seed).inputs,
                      problem_.inputs.data() + sample * input_size);
  };
  const auto clear_of_kinks = [&](std::size_t sample) {
    for (int attempt = 0; !is_clear_of_kinks(sample); ++attempt) {
      if (attempt == 100) throw TooNearKinks();
      draw_again(sample);
    }
  };
  for (std::size_t sample = 0; sample < samples; ++sample) clear_of_kinks(sample);
  // Through the statistics of the batch, one new sample moves them all.
  for (std::size_t attempt = 0; has_batch_norm(plan_); ++attempt) {
    in_training_ = reference_batch(plan_, loss_, parameters_, problem_.inputs, targets_,
                                   {.is_training = true});
    if (in_training_.margin.least >= least_margin) break;
    if (attempt == 100) throw TooNearKinks();
    draw_again(attempt % samples);
    clear_of_kinks(attempt % samples);
  }
  expected_ = reference_batch(plan_, loss_, parameters_, problem_.inputs, targets_);
  if (!has_batch_norm(plan_)) in_training_ = expected_;
}

bool Comparison::is_clear_of_kinks(std::size_t sample) const {
  ReferencePass pass(plan_, parameters_,
                     row_of(problem_.inputs, sample, static_cast<std::size_t>(plan_.input_size)));
  Values gradient;
  reference_loss(loss_, pass.output(), row_of(targets_, sample, targets_.size() / problem_.samples),
                 gradient, pass.margin());
  return pass.margin().least >= least_margin;
}

template <class T>
detail::SyntheticProblem<T> Comparison::problem() const {
  detail::SyntheticProblem<T> result(plan_, loss_, problem_.samples);
  std::ranges::transform(problem_.inputs, result.inputs.begin(),
                         [](double value) { return static_cast<T>(value); });
  return result;
}

template <class T>
double Comparison::tolerance(double scale) const {
  double roundings = 8 + std::sqrt(static_cast<double>(problem_.samples));
  for (const detail::PlannedLayer& layer : plan_.layers) {
    roundings += roundings_of(layer, problem_.samples);
  }
  return roundings * static_cast<double>(std::numeric_limits<T>::epsilon()) * scale;
}

double Comparison::output_scale() const {
  return std::max(1.0, largest_magnitude(expected_.outputs));
}

double Comparison::input_gradient_scale() const {
  return std::max(largest_magnitude(expected_.input_gradient),
                  largest_magnitude(expected_.output_gradient));
}

bool Comparison::is_well_conditioned() const {
  const auto stays = [&](const Values& actual, const Values& expected, double scale) {
    return bool(all_near(actual, expected, tolerance<float>(scale) / 2));
  };
  // Each amount moves the values in other directions, and one set of those may cancel by chance.
  return std::ranges::all_of(std::array{1.5, 1.75, 2.0, 2.25, 2.5}, [&](double roundings) {
    const double jitter = roundings * std::numeric_limits<float>::epsilon();
    const auto move = [&](bool is_training) {
      return reference_batch(plan_, loss_, jittered(parameters_, jitter),
                             jittered(problem_.inputs, jitter), targets_, {jitter, is_training});
    };
    const auto gradient_stays = [&](const ReferenceResult& moved, const ReferenceResult& expected) {
      return stays({moved.loss}, {expected.loss}, std::max(1.0, expected.loss)) &&
             stays(moved.parameter_gradient, expected.parameter_gradient,
                   expected.parameter_gradient_scale);
    };
    const ReferenceResult moved = move(false);
    return gradient_stays(moved, expected_) &&
           stays(moved.outputs, expected_.outputs, output_scale()) &&
           stays(moved.input_gradient, expected_.input_gradient, input_gradient_scale()) &&
           (!has_batch_norm(plan_) || gradient_stays(move(true), in_training_));
  });
}

template <class T>
void Comparison::check_gradient_of(detail::Executor<T>& executor) const {
  const detail::SyntheticProblem<T> data = problem<T>();
  std::vector gradient = not_yet_written<T>(plan_.parameter_count);
  EXPECT_NEAR(executor.gradient(data.parameters.data(), data.batch(), gradient.data()),
              in_training_.loss, tolerance<T>(std::max(1.0, in_training_.loss)));
  EXPECT_TRUE(all_near(to_values(gradient), in_training_.parameter_gradient,
                       tolerance<T>(in_training_.parameter_gradient_scale)));
}

template <class T>
void Comparison::check_with_loss(const ExecutorMaker<T>& make) const {
  const detail::SyntheticProblem<T> data = problem<T>();
  const auto executor = make(plan_, loss_);
  check_gradient_of(*executor);
  const detail::Score score = executor->evaluate(data.parameters.data(), data.batch());
  EXPECT_NEAR(score.loss, expected_.loss, tolerance<T>(std::max(1.0, expected_.loss)));
  EXPECT_EQ(score.correct, expected_.correct);
}

template <class T>
void Comparison::check_without_loss(const ExecutorMaker<T>& make) const {
  const detail::SyntheticProblem<T> data = problem<T>();
  const auto executor = make(plan_, std::nullopt);
  detail::Batch<T> batch;
  batch.inputs = data.inputs.data();
  batch.count = data.samples;
  std::vector outputs = not_yet_written<T>(expected_.outputs.size());
  executor->forward(data.parameters.data(), batch, outputs.data());
  EXPECT_TRUE(all_near(to_values(outputs), expected_.outputs, tolerance<T>(output_scale())));

  std::ranges::transform(expected_.output_gradient, outputs.begin(),
                         [](double value) { return static_cast<T>(value); });
  batch.targets = outputs.data();
  std::vector of_parameters = not_yet_written<T>(plan_.parameter_count);
  std::vector of_inputs = not_yet_written<T>(data.inputs.size());
  // Once together, and once more, one at a time, on top of that.
  executor->backward(data.parameters.data(), batch, {of_parameters.data(), of_inputs.data()});
  executor->backward(data.parameters.data(), batch, {of_parameters.data(), nullptr, true});
  executor->backward(data.parameters.data(), batch, {nullptr, of_inputs.data(), true});
  EXPECT_TRUE(all_near(times(to_values(of_parameters), 0.5), expected_.parameter_gradient,
                       tolerance<T>(expected_.parameter_gradient_scale)));
  EXPECT_TRUE(all_near(times(to_values(of_inputs), 0.5), expected_.input_gradient,
                       tolerance<T>(input_gradient_scale())));
}

void Comparison::check(const std::vector<Backend>& backends) const {
  for (const Backend& backend : backends) {
    SCOPED_TRACE(backend.name);
    check_with_loss(backend.make_float);
    check_without_loss(backend.make_float);
    if (!backend.make_double) continue;
    SCOPED_TRACE("double");
    check_with_loss(backend.make_double);
    check_without_loss(backend.make_double);
  }
}

void Comparison::check_gradient(const std::vector<Backend>& backends) const {
  for (const Backend& backend : backends) check_gradient_of(*backend.make_float(plan_, loss_));
}

template <class T>
void Comparison::check_steps(const ExecutorMaker<T>& make, std::size_t batch_size,
                             detail::ParameterRange frozen) const {
  // Adam divides by the gradient's size, so a tiny epsilon would blow rounding up into whole steps.
  const detail::UpdateRule rule{
      .learning_rate = 1e-3, .beta1 = 0.8, .beta2 = 0.95, .epsilon = 1e-3, .weight_decay = 0.01};
  detail::SyntheticProblem<T> data = problem<T>();
  std::vector<std::size_t> order(data.samples);
  std::iota(order.rbegin(), order.rend(), 0);
  detail::Batch<T> batch = data.batch();
  batch.order = order.data();
  std::vector steps((data.samples + batch_size - 1) / batch_size, detail::Step{.rule = rule});
  for (std::size_t step = 0; step < steps.size(); ++step) {
    steps[step].context.total_weight =
        summed_weight(loss_, batch.part(step * batch_size, batch_size));
  }
  detail::OptimizerState<T> state(plan_.parameter_count);
  if (frozen.begin < frozen.end) {
    state.ranges = {
        {0, frozen.begin}, {frozen.begin, frozen.end, true}, {frozen.end, plan_.parameter_count}};
    std::erase_if(state.ranges, [](const auto& range) { return range.begin == range.end; });
  }
  ASSERT_EQ(make(plan_, loss_)->train(data.parameters.data(), state, batch, batch_size, steps),
            steps.size());
  EXPECT_EQ(state.steps, steps.size());

  Values weights = parameters_;
  ReferenceAdam adam;
  double scale = largest_magnitude(weights);
  for (std::size_t step = 0; step < steps.size(); ++step) {
    const detail::Batch<T> part = batch.part(step * batch_size, batch_size);
    Values inputs;
    Values targets;
    for (std::size_t i = 0; i < part.count; ++i) {
      const Values input = row_of(problem_.inputs, part.row(i), std::size_t(plan_.input_size));
      const Values target = row_of(targets_, part.row(i), targets_.size() / data.samples);
      inputs.insert(inputs.end(), input.begin(), input.end());
      targets.insert(targets.end(), target.begin(), target.end());
    }
    const ReferenceResult result = reference_batch(plan_, loss_, weights, inputs, targets,
                                                   {.is_training = true, .frozen = frozen});
    EXPECT_NEAR(steps[step].loss, result.loss, tolerance<T>(std::max(1.0, result.loss)));
    adam.update(rule, result.parameter_gradient, weights);
    for (std::size_t i = frozen.begin; i < frozen.end; ++i) weights[i] = parameters_[i];
    for (const auto& [offset, value] : result.statistics) {
      weights[offset] = value;
      scale = std::max(scale, std::abs(value));
    }
    scale += result.parameter_gradient_scale * rule.learning_rate / rule.epsilon;
  }
  EXPECT_TRUE(all_near(to_values(data.parameters), weights, tolerance<T>(scale)));
}

void Comparison::check_training(const std::vector<Backend>& backends, std::size_t batch_size,
                                detail::ParameterRange frozen) const {
  for (const Backend& backend : backends) {
    SCOPED_TRACE(backend.name);
    check_steps(backend.make_float, batch_size, frozen);
    if (backend.make_double) check_steps(backend.make_double, batch_size, frozen);
  }
}

}  // namespace kinglet::test
