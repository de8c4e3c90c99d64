#pragma once

// Prediction with nothing to link. This header needs xsimd, and includes the layers and
// activations.

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <kinglet/activations.hpp>
#include <kinglet/chain.hpp>
#include <kinglet/detail/embed/arguments.hpp>
#include <kinglet/detail/embed/process.hpp>
#include <kinglet/detail/embed/program.hpp>
#include <kinglet/detail/float_mode.hpp>
#include <kinglet/detail/layer_list.hpp>
#include <type_traits>

namespace kinglet::embed {
inline namespace KINGLET_EMBED_ARCHITECTURE {

/// How many values `predict` needs: the parameters, then those of each Normalize and BatchNorm that
/// are not trained.
template <Network Net>
inline constexpr std::size_t stored_count = detail::embedded::Program<Net, float>::stored_count;

/// The memory that `predict` works in. It serves one call at a time.
template <Network Net, class T = float>
  requires std::same_as<T, float> || std::same_as<T, double>
struct Workspace {
  alignas(64) T values[detail::embedded::Program<Net, T>::size] = {};
};

/// Writes the outputs of the samples in `x` to `y`. Each argument is a container, or a pointer to
/// all stored values or to one sample. A wrong size that the types show does not compile; for any
/// other, the result is false and a container `y` is filled with NaN.
template <Network Net, detail::embedded::Numbers Stored, class T,
          detail::embedded::Numbers X = std::initializer_list<T>, detail::embedded::Numbers Y>
bool predict(const Stored& stored, const X& x, Y&& y, Workspace<Net, T>& workspace) noexcept {
  namespace in = detail::embedded;
  using Program = in::Program<Net, T>;
  static_assert(in::fixed_size<X> % Net::input_size == 0,
                "x must hold whole samples of Net::input_size");
  static_assert(in::sizes_agree<X, Y>(Net::input_size, Net::output_size),
                "y must hold Net::output_size values for each sample in x");
  if (!in::check_arguments<T, Program::stored_count, in::is_embeddable<Net>>(
          stored, x, y, Net::input_size, Net::output_size)) {
    return false;
  }
  const std::size_t samples = in::count_in(x, Net::input_size) / Net::input_size;
  T* const results = in::first_number(y);
  const detail::KernelMode mode;
  for (std::size_t i = 0; i < samples; ++i) {
    Program::run(in::first_number(stored), in::first_number(x) + i * Net::input_size,
                 results + i * Net::output_size, workspace.values);
  }
  return true;
}

/// The same, with a Workspace on the stack. Any number of threads may call this at once.
template <
    Network Net, detail::embedded::Numbers Stored,
    detail::embedded::Numbers X = std::initializer_list<detail::embedded::NumberOf<const Stored>>,
    detail::embedded::Numbers Y>
bool predict(const Stored& stored, const X& x, Y&& y) noexcept {
  Workspace<Net, detail::embedded::NumberOf<const Stored>> workspace;
  return embed::predict<Net>(stored, x, y, workspace);
}

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::embed
