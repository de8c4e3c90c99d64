#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <kinglet/activations.hpp>

#include "src/base/fail.hpp"
#include "src/cli/commands.hpp"
#include "src/cli/networks/loss_samplers.hpp"
#include "src/cli/trial.hpp"
#include "src/profile/clock.hpp"
#include "src/runtime/gpu/devices.hpp"

namespace kinglet::detail {
namespace {

struct Check {
  Workload workload;
  bool is_small = false;
  bool is_objective = false;  // then the workload has only a name and a batch size
};

// Enough channels for a CPU to take Winograd's method, and enough work for a GPU to spread it.
using WinogradSampler =
    Chain<Input<16, 4, 4>, Conv<16, 3, Tanh, Pad<1>>, Conv<20, 3>, Flatten, Dense<3>>;

std::vector<Check> choose_checks(const SelftestOptions& options) {
  std::vector<Check> checks;
  for (const Workload& sampler : layer_samplers()) checks.push_back({sampler, true});
  for (const Workload& sampler : loss_samplers()) checks.push_back({sampler, true});
  checks.push_back({{"winograd", describe<WinogradSampler>(), CrossEntropyPlan{}, 70}, true});
  for (const Workload& workload : workloads()) checks.push_back({workload, false});
  checks.push_back({workload("tagger"), false});
  checks.push_back({{"burgers", {}, {}, 4096}, true, true});

  std::vector<std::string> names;
  for (Check& check : checks) {
    names.push_back(check.workload.name);
    if (options.most_samples == 0) continue;
    check.workload.batch_size = std::min(check.workload.batch_size, options.most_samples);
  }
  for (const std::string& name : options.only) {
    if (std::ranges::count(names, name) > 0) continue;
    fail("there is no network named \"{}\"; there are: {}", name, fmt::join(names, ", "));
  }
  std::erase_if(checks, [&](const Check& check) {
    return !options.only.empty() && std::ranges::count(options.only, check.workload.name) == 0;
  });
  return checks;
}

// Prints one row, and returns whether it matched.
template <class T>
bool run_check(const Check& check, Device device) {
  constexpr bool is_float = std::is_same_v<T, float>;
  // Rounding stays within a thousand units. But among a large network's millions of ReLUs a few are
  // within float's rounding of zero, and each of those changes one sample's gradient outright.
  const double rounding = 1000 * static_cast<double>(std::numeric_limits<T>::epsilon());
  const double with_kinks = is_float && !check.is_small ? 5e-3 : rounding;

  fmt::print("{:<16}{:<8}{:>7}", check.workload.name, is_float ? "float" : "double",
             check.workload.batch_size);
  std::fflush(stdout);
  try {
    const Trial trial = check.is_objective
                            ? run_objective_trial<T>(check.workload.batch_size, device)
                            : run_trial<T>(check.workload, device);
    const bool matches = trial.loss_error <= rounding && trial.gradient_error <= with_kinks &&
                         trial.update_error <= with_kinks;
    fmt::print("{:>10.1e}{:>10.1e}{:>10.1e}{:>12}{:>12}  {}\n", trial.loss_error,
               trial.gradient_error, trial.update_error, as_time(trial.step_seconds),
               check.is_objective ? "" : as_time(trial.fit_step_seconds),
               matches ? "ok" : "MISMATCH");
    return matches;
  } catch (const Error& error) {
    fmt::print("  FAILED: {}\n", error.what());
    return false;
  }
}

}  // namespace

bool run_selftest(const SelftestOptions& options) {
  const std::vector<Check> checks = choose_checks(options);
  std::vector<Device> devices = options.devices;
  if (devices.empty()) {
    devices = available_devices();
    if (devices.size() > 1) {
      std::erase(devices, Device::cpu);
    } else {
      fmt::print("No GPU is available; `kinglet info` says why.\n");
    }
  }

  int passed = 0;
  int failed = 0;
  for (const Device device : devices) {
    fmt::print("{} ({}): relative errors against the CPU in double, and the time of a step\n",
               name_of(device),
               device == Device::cpu ? std::string(instruction_set())
                                     : open_driver(device)->device_name());
    fmt::print("{:<16}{:<8}{:>7}{:>10}{:>10}{:>10}{:>12}{:>12}\n", "network", "type", "batch",
               "loss", "gradient", "update", "alone", "in fit");
    for (const Check& check : checks) {
      ++(run_check<float>(check, device) ? passed : failed);
      if (check.is_small && device == Device::cuda) {
        ++(run_check<double>(check, device) ? passed : failed);
      }
    }
    fmt::print("\n");
  }
  fmt::print("{} matched, {} did not\n", passed, failed);
  return failed == 0;
}

}  // namespace kinglet::detail
