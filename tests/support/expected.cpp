#include "tests/support/expected.hpp"

#include <cmath>
#include <utility>

#include "src/graph/make_plan.hpp"
#include "tests/support/networks.hpp"

namespace kinglet::test {

Expected::Expected(const detail::NetworkDescription& network, std::size_t samples, Values given)
    : plan(detail::make_plan(network)) {
  const detail::SyntheticProblem<double> problem(plan, squared_error(), samples);
  stored = given.empty() ? to_values(problem.parameters) : std::move(given);
  inputs = problem.inputs;
  for (std::size_t i = 0; i < samples; ++i) {
    const ReferencePass sample(plan, stored,
                               row_of(inputs, i, static_cast<std::size_t>(plan.input_size)));
    outputs.insert(outputs.end(), sample.output().begin(), sample.output().end());
  }
  // A sum of n terms is off by about sqrt(n) roundings, and an elementary function by a few. They
  // are roundings of the outputs or, where those cancel, of terms of about 1.
  for (const detail::PlannedLayer& layer : plan.layers) {
    tolerance += 8;
    if (layer.tensors.empty()) continue;
    const detail::Shape& weights = layer.tensors.front().shape;
    tolerance += std::sqrt(static_cast<double>(weights.size()) / weights[0]);
  }
  tolerance *= std::max(1.0, largest_magnitude(outputs));
}

}  // namespace kinglet::test
