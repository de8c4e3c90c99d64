#pragma once

#include <cstddef>
#include <iosfwd>
#include <kinglet/device.hpp>
#include <kinglet/trainer.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace kinglet {

/// One pass of one layer, over the whole batch and on one thread.
struct ProfileRow {
  int layer = 0;          ///< counted from 1, after the Input; 0 for work that is no layer's
  std::string name = {};  ///< of the layer, as in "Conv<16, 5>"
  /// "layout", "forward", "loss", "weight_gradient", "input_gradient", "gradient_norm" or "update"
  std::string pass = {};
  std::string kernels = {};  ///< what runs, for people to read: these names change
  double seconds = 0;
  double flops = 0;          ///< of products with weights
  double bytes = 0;          ///< where there are no FLOPs, what the pass has to read and write
  double share_of_peak = 0;  ///< of `peak_flops`, or else of `peak_bytes`; 1 is all
};

/// What `profile` returns. Each time is the least over repeats.
struct Profile {
  std::vector<ProfileRow> rows = {};  ///< in the order of a step; none on a GPU
  double peak_flops = 0;              ///< a second, in multiply-adds on one thread
  double peak_bytes = 0;              ///< a second, in a copy within the L1 cache

  /// The whole step, as the Trainer makes it.
  Device device = Device::cpu;
  int threads = 0;  ///< 0 on a GPU
  std::size_t samples = 0;
  double step_seconds = 0;
  double step_flops = 0;
  double step_share_of_peak = 0;  ///< of the peak of all those threads; 0 on a GPU

  /// All this as a table.
  [[nodiscard]] std::string text() const;
};

std::ostream& operator<<(std::ostream& stream, const Profile& profile);

/// The options of `profile`.
struct ProfileOptions {
  double seconds = 0.5;  ///< to go on repeating for; it makes at least seven steps
};

namespace detail {
template <class T>
Profile profile_of(const TrainerCore<T>& core, Samples<T> samples, OptimizerSettings optimizer,
                   ProfileOptions options);
}  // namespace detail

/// Times a step on this batch, and each pass of each layer in it. It works on copies, so the model
/// and the Trainer stay as they are.
template <Network Net, detail::LossFunction Loss, detail::BuiltInOptimizer Optimizer,
          detail::Precision T>
[[nodiscard]] Profile profile(
    const Trainer<Net, Loss, Optimizer, T>& trainer,
    const std::type_identity_t<detail::Values<T>>& x,
    const std::conditional_t<detail::takes_labels<Loss>, detail::Labels, detail::Values<T>>& y,
    ProfileOptions options = {}) {
  return detail::profile_of<T>(detail::Access::core(trainer), {x, y}, &trainer.optimizer(),
                               options);
}

}  // namespace kinglet
