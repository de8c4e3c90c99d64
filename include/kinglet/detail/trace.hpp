#pragma once

#include <concepts>
#include <kinglet/detail/expression.hpp>
#include <kinglet/detail/traced_value.hpp>
#include <utility>

namespace kinglet::detail {

using Traced = traced::Value;

template <class F, class... Arguments>
concept Traceable = requires(const F& functor, Arguments... arguments) {
  { functor(arguments...) } -> std::convertible_to<Traced>;
};

}  // namespace kinglet::detail

namespace kinglet {

/// A default-constructible functor of one value, such as `auto operator()(auto x) const`.
template <class F>
concept Activation = std::default_initializable<F> && detail::Traceable<F, detail::Traced>;

/// A functor of one element's prediction and target.
template <class F>
concept ElementwiseLoss = detail::Traceable<F, detail::Traced, detail::Traced>;

}  // namespace kinglet

namespace kinglet::detail {

using TracedCall = Traced (*)(const void* functor, const Traced* inputs);
Expression trace_call(int input_count, TracedCall call, const void* functor);

// Calls `body` once, with a pointer to `input_count` inputs. Two bodies that apply the same
// operations to the same operands give equal expressions, whatever else they compute on the way.
template <Traceable<const Traced*> Body>
Expression trace(int input_count, const Body& body) {
  const TracedCall call = [](const void* functor, const Traced* inputs) -> Traced {
    return (*static_cast<const Body*>(functor))(inputs);
  };
  return trace_call(input_count, call, &body);
}

template <int Arity, class F>
Expression trace_functor(const F& functor) {
  return detail::trace(Arity, [&](const Traced* inputs) {
    return [&]<int... Index>(std::integer_sequence<int, Index...> /*arguments*/) -> Traced {
      Traced copies[] = {inputs[Index]...};  // which a functor that takes `auto&&` may change
      return functor(copies[Index]...);
    }(std::make_integer_sequence<int, Arity>());
  });
}

template <Traceable<Traced> F>
Expression trace_activation(const F& activation) {
  return detail::trace_functor<1>(activation);
}

// Input 0 is the prediction and input 1 the target.
template <ElementwiseLoss F>
Expression trace_loss(const F& loss) {
  return detail::trace_functor<2>(loss);
}

}  // namespace kinglet::detail
