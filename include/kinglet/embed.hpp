#pragma once

// Prediction with nothing to link. This header includes the layers and activations.

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <kinglet/activations.hpp>
#include <kinglet/chain.hpp>
#include <kinglet/detail/embed/arguments.hpp>
#include <kinglet/detail/embed/prediction.hpp>
#include <kinglet/detail/embed/process.hpp>
#include <kinglet/detail/layer_list.hpp>
#include <type_traits>

namespace kinglet::embed {
inline namespace KINGLET_EMBED_ARCHITECTURE {

/// How many values `predict` needs: the parameters, then those of each Normalize and BatchNorm that
/// are not trained.
template <Network Net>
inline constexpr std::size_t stored_count = detail::embedded::Prediction<Net, float>::stored_count;

/// The memory that `predict` works in. It serves one call at a time.
template <Network Net, class T = float>
  requires std::same_as<T, float> || std::same_as<T, double>
struct Workspace {
  alignas(64) T values[detail::embedded::Prediction<Net, T>::size] = {};
};

/// Writes the outputs of the samples in `x` to `y`. Each argument is a container, or a pointer to
/// all stored values or to one sample. A wrong size that the types show does not compile; for any
/// other, the result is false and a container `y` is filled with NaN.
template <Network Net, detail::embedded::Numbers Stored, class T,
          detail::embedded::Numbers X = std::initializer_list<T>, detail::embedded::Numbers Y>
bool predict(const Stored& stored, const X& x, Y&& y, Workspace<Net, T>& workspace) noexcept {
  return detail::embedded::Prediction<Net, T>::run(stored, x, y, workspace.values);
}

/// The same, with that memory on the stack. Any number of threads may call this at once.
template <
    Network Net, detail::embedded::Numbers Stored,
    detail::embedded::Numbers X = std::initializer_list<detail::embedded::NumberOf<const Stored>>,
    detail::embedded::Numbers Y>
bool predict(const Stored& stored, const X& x, Y&& y) noexcept {
  using T = detail::embedded::NumberOf<const Stored>;
  return detail::embedded::Prediction<Net, T>::run(stored, x, y);
}

/// The same two for stored values that are a constexpr array. They are faster, as the compiler
/// packs the weights.
template <Network Net, const auto& Stored, class T,
          detail::embedded::Numbers X = std::initializer_list<T>, detail::embedded::Numbers Y>
bool predict(const X& x, Y&& y, Workspace<Net, T>& workspace) noexcept {
  using Known = detail::embedded::Constants<Stored>;
  return detail::embedded::Prediction<Net, T, Known>::run(Stored, x, y, workspace.values);
}

template <Network Net, const auto& Stored,
          detail::embedded::Numbers X =
              std::initializer_list<typename detail::embedded::Constants<Stored>::Real>,
          detail::embedded::Numbers Y>
bool predict(const X& x, Y&& y) noexcept {
  using Known = detail::embedded::Constants<Stored>;
  return detail::embedded::Prediction<Net, typename Known::Real, Known>::run(Stored, x, y);
}

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::embed
