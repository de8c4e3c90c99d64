#pragma once

#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(apply_argument, "Apply takes an activation: a functor of one value, such as Relu");

struct ApplySpec : NoFields, NoOperation {
  static constexpr std::string_view kind = "Apply";
  static constexpr bool takes_functor = true;

  [[nodiscard]] static constexpr Inferred infer(Shape input) { return input; }
  constexpr bool operator==(const ApplySpec&) const = default;
};

}  // namespace detail

/// An activation as a layer of its own, on input of any shape.
template <class Functor>
struct Apply {
  using Function = Functor;
  static constexpr auto arguments = detail::OptionSet<>::check<Functor>(detail::apply_argument);
  static constexpr detail::ApplySpec spec{};
};

}  // namespace kinglet
