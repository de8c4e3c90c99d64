#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <kinglet/detail/objective_term.hpp>
#include <kinglet/model.hpp>
#include <kinglet/traced_functions.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace kinglet {
namespace detail {

// A Seed, an integer, or nothing.
struct OptionalSeed {
  OptionalSeed() = default;
  OptionalSeed(Seed seed) : value(seed.value()) {}
  template <Integer Number>
  OptionalSeed(Number number) : OptionalSeed(Seed(number)) {}

  std::optional<std::uint64_t> value;
};

}  // namespace detail

/// Where an Objective computes, and what its noise is drawn from.
struct ObjectiveOptions {
  Count threads = 0;  ///< 0 means all
  Device device = Device::cpu;
  /// Of its noise and its Dropout. The default depends on the function and on its models' seeds.
  detail::OptionalSeed seed = {};
  bool direct_convolution = false;  ///< as in ExecutionOptions
};

namespace detail {

using ObjectiveFunction = std::function<AnyVector(const Traced* arguments)>;

template <class T>
class ObjectiveCore {
 public:
  ObjectiveCore(std::vector<int> sizes, const ObjectiveFunction& function,
                const ObjectiveOptions& options);
  ObjectiveCore(const ObjectiveCore&) = delete;
  ObjectiveCore& operator=(const ObjectiveCore&) = delete;
  ObjectiveCore(ObjectiveCore&&) noexcept = default;
  ObjectiveCore& operator=(ObjectiveCore&&) noexcept = default;
  ~ObjectiveCore() = default;

  [[nodiscard]] std::vector<T> values(std::span<const ObjectiveArgument<T>> arguments) const;

  // Throws, in the name of `call`, if this was moved from.
  [[nodiscard]] const std::shared_ptr<ObjectiveState<T>>& state(std::string_view call) const;

 private:
  std::shared_ptr<ObjectiveState<T>> state_;
};

template <class Function, class... Vectors>
AnyVector call_objective(Function& function, Vectors... arguments) {
  if constexpr (std::invocable<Function&, Vectors&...>) {
    using Result = std::remove_cvref_t<std::invoke_result_t<Function&, Vectors&...>>;
    static_assert(VectorOrCondition<Result>,
                  "the function of an Objective must return a traced vector");
    if constexpr (VectorOrCondition<Result>) return Tracing::open(function(arguments...));
  } else {
    static_assert(std::invocable<Function&, Vectors&...>,
                  "the function of an Objective<Sizes...> takes a traced vector for each size");
  }
  return {};
}

}  // namespace detail

/// A loss for one sample, whose function may call any models and differentiate them. The function
/// gets a TracedVector of each size, and is called once, here. The loss is the mean of its result's
/// elements over the samples. An objective is move-only and serves one call at a time.
template <detail::Precision T, int... Sizes>
class BasicObjective {
  template <int>
  using Data = detail::ObjectiveArgument<T>;

 public:
  template <class Function>
    requires(!std::same_as<std::remove_cvref_t<Function>, BasicObjective>)
  explicit BasicObjective(Function&& function, const ObjectiveOptions& options = {})
      : core_(
            {Sizes...},
            [&](const detail::Traced* arguments) {
              return call(function, arguments, std::make_index_sequence<sizeof...(Sizes)>());
            },
            options) {}

  /// A term for a Minimizer. It refers to the arrays, which hold equally many samples.
  detail::ObjectiveTerm<T, sizeof...(Sizes)> operator()(Data<Sizes>... data) const {
    return {core_.state("Objective"), {std::move(data)...}};
  }

  /// The function's results, sample by sample, with no Dropout and with running statistics.
  std::vector<T> values(Data<Sizes>... data) const {
    return core_.values(std::array<Data<0>, sizeof...(Sizes)>{std::move(data)...});
  }

 private:
  template <class Function, std::size_t... Index>
  static detail::AnyVector call(Function& function,
                                [[maybe_unused]] const detail::Traced* arguments,
                                std::index_sequence<Index...> /*indices*/) {
    return detail::call_objective(function, detail::Tracing::make<Sizes>(arguments[Index], {})...);
  }

  detail::ObjectiveCore<T> core_;
};

template <int... Sizes>
using Objective = BasicObjective<float, Sizes...>;

}  // namespace kinglet
