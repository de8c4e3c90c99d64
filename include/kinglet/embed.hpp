#pragma once

// Prediction with nothing to link. This header needs xsimd, and includes the layers and
// activations.

#include <concepts>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <kinglet/activations.hpp>
#include <kinglet/chain.hpp>
#include <kinglet/detail/embed/arguments.hpp>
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
  static_assert(std::same_as<in::NumberOf<const Stored>, T> &&
                    std::same_as<in::NumberOf<const X>, T> && std::same_as<in::NumberOf<Y>, T>,
                "the stored values, x, y and the Workspace must all be float, or all double");
  using Program = in::Program<Net, T>;
  constexpr std::size_t x_size = in::fixed_size<X>;
  constexpr std::size_t y_size = in::fixed_size<std::remove_cvref_t<Y>>;
  static_assert(in::fixed_size<Stored> == 0 || in::fixed_size<Stored> == Program::stored_count ||
                    !in::is_embeddable<Net>,
                "the network needs embed::stored_count<Net> stored values");
  static_assert(x_size % Net::input_size == 0, "x must hold whole samples of Net::input_size");
  static_assert(
      y_size % Net::output_size == 0 &&
          (x_size == 0 || y_size == 0 || x_size / Net::input_size == y_size / Net::output_size),
      "y must hold Net::output_size values for each sample in x");

  const std::size_t inputs = in::count_in(x, Net::input_size);
  const std::size_t outputs = in::count_in(y, Net::output_size);
  const std::size_t samples = inputs / Net::input_size;
  T* const results = in::first_number(y);
  if (in::count_in(stored, Program::stored_count) != Program::stored_count ||
      inputs % Net::input_size != 0 || outputs != samples * Net::output_size ||
      !in::holds_rows_of(x, Net::input_size) || !in::holds_rows_of(y, Net::output_size)) {
    if constexpr (!in::Pointer<Y>) {
      if (outputs != 0 && detail::layout_of(y).order != detail::DataLayout::Order::scattered) {
        std::memset(results, 0xFF, outputs * sizeof(T));  // all ones is a NaN
      }
    }
    return false;
  }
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
