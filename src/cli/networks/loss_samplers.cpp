#include "src/cli/networks/loss_samplers.hpp"

#include <kinglet/activations.hpp>
#include <kinglet/losses.hpp>

namespace kinglet::detail {
namespace {

using Net = Chain<Input<5>, Dense<4, Tanh>>;

std::vector<Workload> make_samplers() {
  const CrossEntropy smoothed{.label_smoothing = 0.25, .class_weights = {0.5, 2, 1, 1.5}};
  // A Gaussian likelihood, and an error on the output that the target picks.
  const auto whole_sample = SampleLoss<3>([](const auto& output, const auto& target) {
    const auto picked = select(target[1] < 0.5, output[2], output[3]);
    return output[1] + pow(output[0] - target[0], 2) * exp(-output[1]) +
           Huber{0.5}(picked, target[2]);
  });
  return {{"smoothed", describe<Net>(), plan_loss(smoothed), 37},
          {"binary", describe<Net>(), plan_loss(BinaryCrossEntropy{}), 37},
          {"whole_sample", describe<Net>(), plan_loss<Net::output_size>(whole_sample), 37}};
}

}  // namespace

const std::vector<Workload>& loss_samplers() {
  static const std::vector<Workload> all = make_samplers();
  return all;
}

}  // namespace kinglet::detail
