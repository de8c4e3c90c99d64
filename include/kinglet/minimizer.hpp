#pragma once

#include <array>
#include <concepts>
#include <kinglet/objective.hpp>
#include <kinglet/optimizers.hpp>
#include <kinglet/variable.hpp>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace kinglet {
namespace detail {

class Collective;

template <class T>
struct MinimizerState;

using MinimizerSettings = std::variant<Adam, AdamW, Sgd, Lbfgs>;

template <class Type>
concept MinimizerOptimizer = BuiltInOptimizer<Type> || std::same_as<Type, Lbfgs>;

template <class T>
class MinimizerCore {
 public:
  MinimizerCore(const MinimizerSettings& optimizer,
                const std::vector<const ModelCore<T>*>& trained);
  MinimizerCore(MinimizerCore&& other) noexcept;
  MinimizerCore& operator=(MinimizerCore&& other) noexcept;
  ~MinimizerCore();

  double step(std::span<const TermView<T>> terms, const MinimizerSettings& optimizer);
  double gradient(const OutputValues<T>& out, std::span<const TermView<T>> terms);
  void reset();
  void distribute(std::shared_ptr<Collective> collective);

  // Throws, in the name of `call`, if this was moved from.
  [[nodiscard]] MinimizerState<T>& state(std::string_view call) const;

 private:
  std::unique_ptr<MinimizerState<T>> state_;
};

template <class Net, class T>
T precision_of(Model<Net, T>& model);
template <int N, class T>
T precision_of(Variable<N, T>& variable);

template <class Type>
using PrecisionOf = decltype(detail::precision_of(std::declval<Type&>()));

template <class Type>
concept Trainable = requires { typename PrecisionOf<Type>; };

}  // namespace detail

/// Trains Models and Variables, whose values it shares, on terms of objectives. Whatever else those
/// call stays fixed. It is move-only and serves one call at a time.
template <detail::MinimizerOptimizer Optimizer = Adam, detail::Precision T = float>
class Minimizer {
 public:
  template <detail::Trainable First, detail::Trainable... Rest>
  Minimizer(Optimizer optimizer, First& first, Rest&... rest)
      : optimizer_(optimizer), core_(optimizer, {core_of(first), core_of(rest)...}) {}

  /// Makes one update on the sum of the terms, and returns that sum before it.
  template <std::size_t First, std::size_t... Rest>
  T step(const detail::ObjectiveTerm<T, First>& first,
         const detail::ObjectiveTerm<T, Rest>&... rest) {
    return static_cast<T>(core_.step(std::array{first.view(), rest.view()...}, optimizer_));
  }

  /// Returns the sum and writes its gradient, in the order of the constructor's arguments, with no
  /// update.
  template <std::size_t First, std::size_t... Rest>
  T gradient(const detail::OutputValues<T>& out, const detail::ObjectiveTerm<T, First>& first,
             const detail::ObjectiveTerm<T, Rest>&... rest) {
    return static_cast<T>(core_.gradient(out, std::array{first.view(), rest.view()...}));
  }

  /// Starts the moments, the history and the count of steps again.
  void reset() { core_.reset(); }

  /// The settings of the next step.
  Optimizer& optimizer() { return optimizer_; }
  [[nodiscard]] const Optimizer& optimizer() const { return optimizer_; }

 private:
  friend struct detail::Access;

  template <class Trained>
  static const detail::ModelCore<T>* core_of(Trained& trained) {
    static_assert(std::same_as<detail::PrecisionOf<Trained>, T>,
                  "all that a Minimizer trains must have its precision: float, or double");
    if constexpr (std::same_as<detail::PrecisionOf<Trained>, T>) {
      return &detail::Access::core(trained);
    }
    return nullptr;
  }

  Optimizer optimizer_;
  detail::MinimizerCore<T> core_;
};

template <class Optimizer, detail::Trainable First, class... Rest>
Minimizer(Optimizer, First&, Rest&...) -> Minimizer<Optimizer, detail::PrecisionOf<First>>;

}  // namespace kinglet
