#pragma once

#include <compare>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "src/runtime/cpu/cpu_executor.hpp"
#include "src/schedule/strip_choice.hpp"

namespace kinglet::detail {

// One of the ways to run a network on a CPU, each of which has a schedule of its own.
struct Variant {
  Passes passes;
  InstructionSet set{};
  Strips strips = {};
  int winograd_samples = 0;
  int batch_panels = 1;
  bool shares_tiles = false;

  auto operator<=>(const Variant&) const = default;
};

template <class T>
Machine machine_of(const Variant& variant);

// Chooses from the network's shape and the batch's size alone, so that the bits of a result do not
// depend on how its work is scheduled.
template <class T>
class VariantChooser {
 public:
  // The plan and the loss must outlive it.
  VariantChooser(const Plan& plan, const std::optional<LossPlan>& loss, const CpuOptions& options);

  // For one thread.
  Variant choose(Passes passes, std::size_t samples);

 private:
  const std::vector<StripOption>& options_for(const Variant& variant);

  const Plan& plan_;
  const std::optional<LossPlan>& loss_;
  CpuOptions options_;
  bool may_use_winograd_;
  bool has_batch_norm_;
  std::map<Variant, std::vector<StripOption>> strip_options_;
};

}  // namespace kinglet::detail
