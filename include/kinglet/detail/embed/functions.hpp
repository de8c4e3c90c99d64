#pragma once

#include <kinglet/activations.hpp>
#include <kinglet/detail/embed/eager_value.hpp>
#include <type_traits>
#include <utility>

// The functions of a graph as compiled code.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// `y` may be one of the inputs.
template <class L, class Functor, int... Index>
KINGLET_FLATTEN void apply_functor(const typename L::Real* const* inputs, typename L::Real* y,
                                   int count) {
  const Functor functor{};
  const typename L::Real* const from[] = {inputs[Index]...};
  for (int i = 0; i < count; i += L::lanes) {
    EagerValue<L> x[] = {EagerValue<L>(L::load(from[Index] + i))...};
    const EagerValue<L> result = functor(x[Index]...);
    L::store(y + i, result.vector());
  }
}

// The FunctionPolicy of kinglet::embed.
template <class L>
struct CompiledFunctions {
  struct Function {
    void (*apply)(const typename L::Real* const* inputs, typename L::Real* y, int count) = nullptr;
    bool is_identity = false;
    bool is_relu = false;
  };

  template <class Functor, int Arity>
  static constexpr Function of() {
    return of<Functor>(std::make_integer_sequence<int, Arity>());
  }
  static constexpr bool is_identity(const Function& function) { return function.is_identity; }
  static constexpr sample::Fused recognize(const Function& function) {
    return function.is_relu ? sample::Fused::relu : sample::Fused::none;
  }

 private:
  template <class Functor, int... Index>
  static constexpr Function of(std::integer_sequence<int, Index...> /*arguments*/) {
    return {&apply_functor<L, Functor, Index...>, std::is_same_v<Functor, Identity>,
            std::is_same_v<Functor, Relu>};
  }
};

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
