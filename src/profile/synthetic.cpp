#include "src/profile/synthetic.hpp"

#include "src/base/random.hpp"
#include "src/runtime/loss_data.hpp"

namespace kinglet::detail {
namespace {

template <class T>
void fill_uniform(std::span<T> values, double low, double high, const RandomStream& random) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(low + (high - low) * random.fraction(i));
  }
}

}  // namespace

template <class T>
SyntheticProblem<T>::SyntheticProblem(const Plan& plan, const LossPlan& loss,
                                      std::size_t sample_count, std::uint64_t seed)
    : samples(sample_count),
      parameters(plan.stored_count()),
      inputs(samples * static_cast<std::size_t>(plan.input_size)) {
  std::uint64_t round = 0;
  const auto next_stream = [&] { return RandomStream(seed, RandomUse::initial_weights, ++round); };
  for (const PlannedLayer& layer : plan.layers) {
    std::vector<ParameterTensor> tensors = layer.tensors;
    tensors.insert(tensors.end(), layer.fixed.begin(), layer.fixed.end());
    for (const ParameterTensor& tensor : tensors) {
      // Wider than a new model's, so that signals do not fade and no tensor is all one value.
      const double middle = (tensor.low + tensor.high) / 2;
      const double reach = tensor.low < tensor.high ? tensor.high - tensor.low : 0.5;
      fill_uniform(std::span(parameters).subspan(tensor.offset, std::size_t(tensor.shape.size())),
                   middle - reach, middle + reach, next_stream());
    }
  }
  fill_uniform(std::span(inputs), -1.5, 1.5, next_stream());

  const auto outputs = static_cast<std::size_t>(plan.output_size);
  const RandomStream random = next_stream();
  if (std::holds_alternative<CrossEntropyPlan>(loss)) {
    labels.resize(samples);
    for (std::size_t i = 0; i < samples; ++i)
      labels[i] = static_cast<int>(random.below(outputs, i));
  } else {
    targets.resize(samples * static_cast<std::size_t>(target_shape(plan, loss).size()));
    fill_uniform(std::span(targets), 0, 1, random);
  }
  total_weight = summed_weight(loss, batch());
}

template <class T>
Batch<T> SyntheticProblem<T>::batch() const {
  Batch<T> result;
  result.inputs = inputs.data();
  result.count = samples;
  result.context.total_weight = total_weight;
  if (labels.empty()) {
    result.targets = targets.data();
  } else {
    result.labels = {labels.data(), labels.size(), sizeof(int), true};
  }
  return result;
}

template struct SyntheticProblem<float>;
template struct SyntheticProblem<double>;

}  // namespace kinglet::detail
