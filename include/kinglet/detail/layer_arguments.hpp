#pragma once

#include <concepts>
#include <kinglet/detail/layer_spec.hpp>
#include <kinglet/detail/trace.hpp>
#include <kinglet/layers/options.hpp>
#include <type_traits>

namespace kinglet::detail {

// A layer type has `spec`, its description as a plain value; `Function`, its functor or void;
// and `arguments`, the verdict on its template arguments. A container also has `InnerLayers`.
template <class Type>
concept Layer = requires {
  { Type::spec.infer(Shape{}) } -> std::same_as<Inferred>;
  { Type::arguments } -> std::convertible_to<Inferred>;
  typename Type::Function;
};

// The base of a layer whose template arguments cannot be wrong, and which has no activation.
struct PlainLayer {
  using Function = void;
  static constexpr Inferred arguments = Shape{};
};

// The base of such a layer that, in prediction, hands its values on unchanged.
struct PassingLayer : PlainLayer {};

template <class... Types>
struct TypeList {
  static constexpr int size = sizeof...(Types);
};

template <class Type>
concept IsOption = requires { Type::option_kind; };

template <class... Arguments>
struct FirstNonOption : std::type_identity<void> {};

template <class First, class... Rest>
struct FirstNonOption<First, Rest...>
    : std::conditional_t<IsOption<First>, FirstNonOption<Rest...>, std::type_identity<First>> {};

KINGLET_REASON(repeated_option, "an option is given twice");
KINGLET_REASON(two_activations, "a layer takes one activation; add the second with Apply");

template <class Argument, OptionKind... Kinds>
concept OptionAmong = IsOption<Argument> && ((Argument::option_kind == Kinds) || ...);

template <class Argument>
concept ActivationArgument = !IsOption<Argument> && Activation<Argument>;

// Reads the template arguments that follow a layer's sizes: options of the `Known` kinds and
// perhaps an activation, in any order.
template <OptionKind... Known>
class OptionSet {
 public:
  // `unknown` is the reason for an argument of any other sort.
  template <class... Arguments>
  static constexpr Inferred check(const Reason& unknown) {
    if (!((OptionAmong<Arguments, Known...> || ActivationArgument<Arguments>) && ...)) {
      return unknown;
    }
    if (((uses<Known, Arguments...> > 1) || ...)) return repeated_option;
    if ((0 + ... + (IsOption<Arguments> ? 0 : 1)) > 1) return two_activations;
    return Shape{};
  }

  // The same for a layer that takes no activation.
  template <class... Arguments>
  static constexpr Inferred check_options(const Reason& unknown) {
    return (IsOption<Arguments> && ...) ? check<Arguments...>(unknown) : Inferred(unknown);
  }

  template <class... Arguments, class Spec>
  static constexpr Spec apply(Spec spec) {
    (apply_one<Arguments>(spec), ...);
    return spec;
  }

 private:
  template <OptionKind Kind, class... Arguments>
  static constexpr int uses = (0 + ... + (OptionAmong<Arguments, Kind> ? 1 : 0));

  template <class Argument, class Spec>
  static constexpr void apply_one([[maybe_unused]] Spec& spec) {
    if constexpr (OptionAmong<Argument, Known...>) Argument::apply(spec);
  }
};

}  // namespace kinglet::detail
