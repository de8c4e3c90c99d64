#include "src/runtime/cpu/variant.hpp"

#include <algorithm>
#include <limits>

#include "src/graph/winograd.hpp"
#include "src/runtime/cpu/kernel_table.hpp"

namespace kinglet::detail {

template <class T>
Machine machine_of(const Variant& variant) {
  Machine machine = kernel_table<T>(variant.set).machine;
  machine.strips = variant.strips;
  machine.winograd_samples = variant.winograd_samples;
  machine.batch_panels = variant.batch_panels;
  machine.shares_tiles = variant.shares_tiles;
  return machine;
}

template <class T>
VariantChooser<T>::VariantChooser(const Plan& plan, const std::optional<LossPlan>& loss,
                                  const CpuOptions& options)
    : plan_(plan),
      loss_(loss),
      options_(options),
      may_use_winograd_(!options.direct_convolution &&
                        std::ranges::any_of(plan.graph.operations, suits_winograd)),
      has_batch_norm_(plan.has_batch_norm()) {}

template <class T>
Variant VariantChooser<T>::choose(Passes passes, std::size_t samples) {
  // In training alone, so that a prediction is the direct sum whatever its batch.
  const bool uses_winograd = may_use_winograd_ && passes.loss && passes.parameter_gradient;
  Variant best;
  double least = std::numeric_limits<double>::infinity();
  const auto consider = [&](InstructionSet set) {
    const auto width = static_cast<std::size_t>(kernel_table<T>(set).machine.panel_width());
    const int most_winograd_samples = uses_winograd ? Machine::most_cpu_tile_samples : 0;
    for (const StripOption& option : options_for({passes, set, {}, most_winograd_samples})) {
      const int count = option.strips.count();
      const std::size_t lanes = samples * static_cast<std::size_t>(count);
      const std::size_t panels = (lanes + width - 1) / width;
      const double cost = options_.strips > 0 ? std::abs(count - options_.strips)
                                              : option.panel_cost * static_cast<double>(panels);
      if (cost >= least) continue;
      least = cost;
      best = {passes, set, option.strips, uses_winograd ? Machine::about(lanes) : 0,
              has_batch_norm_ && passes.batch_statistics ? Machine::room_for(panels) : 1};
    }
  };
  // AVX-512's panels are four times as wide as AVX2's, which waste fewer lanes on a small batch.
  if (options_.set == InstructionSet::avx512 && !options_.keeps_set &&
      2 * samples <= std::size_t(kernel_table<T>(options_.set).machine.panel_width())) {
    consider(InstructionSet::avx2);
  }
  consider(options_.set);
  return best;
}

template <class T>
const std::vector<StripOption>& VariantChooser<T>::options_for(const Variant& variant) {
  std::vector<StripOption>& known = strip_options_[variant];
  if (known.empty()) known = strip_options(plan_, loss_, variant.passes, machine_of<T>(variant));
  return known;
}

template Machine machine_of<float>(const Variant&);
template Machine machine_of<double>(const Variant&);
template class VariantChooser<float>;
template class VariantChooser<double>;

}  // namespace kinglet::detail
