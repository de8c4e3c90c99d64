#pragma once

#include <concepts>
#include <cstdint>
#include <kinglet/detail/fraction.hpp>
#include <kinglet/detail/layer_arguments.hpp>
#include <kinglet/layer_tiles.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace kinglet {
namespace detail {

template <class Definition, class T>
concept PassesIn = requires(const ForwardTile<T>& forward, const BackwardTile<T>& backward) {
  Definition::forward(forward);
  Definition::backward(backward);
};

}  // namespace detail

/// A type whose static members define a layer: `name`, `output_shape(input)`, `forward(tile)` and
/// `backward(tile)`, and perhaps `parameters(input)` and `initialize(input, parameters)`.
template <class Type>
concept LayerDefinition = requires(Shape input) {
  { Type::name } -> std::convertible_to<std::string_view>;
  { Type::output_shape(input) } -> std::convertible_to<std::optional<Shape>>;
} && detail::PassesIn<Type, float> && detail::PassesIn<Type, double>;

namespace detail {

KINGLET_REASON(custom_definition,
               "Custom takes a type with the static members name, output_shape(Shape), and "
               "forward(tile) and backward(tile) for both float and double");
KINGLET_REASON(custom_optional_member,
               "a Custom layer's parameters must be a static function of a Shape, and its "
               "initialize one of a Shape and a ParameterView, for both float and double");
KINGLET_REASON(custom_refuses, "the layer's output_shape refuses its input");
KINGLET_REASON(
    custom_shape,
    "a Custom layer's output and parameters have one to six dimensions, each at least 1");
KINGLET_REASON(custom_names, "a Custom layer needs a name, and a different one for each Parameter");
KINGLET_REASON(custom_range, "a Parameter starts between a finite low and a high that is no less");

// A LayerDefinition without its type.
struct CustomSpec {
  static constexpr std::string_view kind = "Custom";
  CustomCode code = {};
  Inferred (*rule)(Shape input) = nullptr;
  std::vector<Parameter> (*parameters)(Shape input) = nullptr;

  constexpr void fields(auto& field) { field("name", code.name, InTypeName{}); }
  [[nodiscard]] constexpr std::string_view type_name() const { return code.name; }
  [[nodiscard]] constexpr Inferred infer(Shape input) const { return rule(input); }
  Tensor build(auto& graph, Tensor x, Shape output) const {
    op::Host host{code, x.shape, output};
    for (const Parameter& tensor : parameters(x.shape)) {
      const int first = graph.add_parameters(tensor.name, tensor.shape, {tensor.low, tensor.high});
      if (host.parameter_count == 0) host.parameters = first;
      host.parameter_count += static_cast<int>(tensor.shape.size());
    }
    return graph.add(host, {x}, output);
  }
};

template <class Definition>
concept HasParameters = requires(Shape input) {
  { *Definition::parameters(input).begin() } -> std::convertible_to<Parameter>;
};

template <class Definition>
concept Initializes =
    requires(Shape input, ParameterView<float> floats, ParameterView<double> doubles) {
      Definition::initialize(input, floats);
      Definition::initialize(input, doubles);
    };

// An optional member of the wrong form must not pass for one that was left out. If the definition
// has a member of such a name, in any form, the name is ambiguous in this class.
struct OptionalMembers {
  int parameters;
  int initialize;
};
template <class Definition>
struct BesideOptionalMembers : Definition, OptionalMembers {};

template <class Definition>
constexpr bool has_malformed_member() {
  if constexpr (std::is_final_v<Definition>) {
    return false;
  } else {
    using Both = BesideOptionalMembers<Definition>;
    return !(HasParameters<Definition> || requires { &Both::parameters; }) ||
           !(Initializes<Definition> || requires { &Both::initialize; });
  }
}

template <class Definition>
struct CustomAdapter {
  static constexpr Inferred infer(Shape input) {
    if (std::string_view(Definition::name).empty()) return custom_names;
    const std::optional<Shape> output = Definition::output_shape(input);
    if (!output) return custom_refuses;
    if (check_input(*output).refused) return custom_shape;
    std::int64_t count = 0;
    if constexpr (HasParameters<Definition>) {
      const auto all = Definition::parameters(input);
      for (const Parameter& one : all) {
        if (check_input(one.shape).refused) return custom_shape;
        if (!is_finite_number(one.low) || !is_finite_number(one.high) || one.low > one.high) {
          return custom_range;
        }
        int namesakes = 0;
        for (const Parameter& other : all) namesakes += other.name == one.name ? 1 : 0;
        if (one.name.empty() || namesakes > 1) return custom_names;
        count += one.shape.size();
      }
    }
    return {*output, count};
  }

  static std::vector<Parameter> parameters([[maybe_unused]] Shape input) {
    if constexpr (HasParameters<Definition>) {
      const auto all = Definition::parameters(input);
      return {all.begin(), all.end()};
    } else {
      return {};
    }
  }

  template <class T>
  static void initialize([[maybe_unused]] Shape input, [[maybe_unused]] ParameterView<T> values) {
    if constexpr (Initializes<Definition>) Definition::initialize(input, values);
  }
  template <class T>
  static void forward(const ForwardTile<T>& tile) {
    Definition::forward(tile);
  }
  template <class T>
  static void backward(const BackwardTile<T>& tile) {
    Definition::backward(tile);
  }

  template <class T>
  static constexpr CustomFunctions<T> functions{&initialize<T>, &forward<T>, &backward<T>};
  static constexpr CustomSpec spec{
      {Definition::name, functions<float>, functions<double>}, &infer, &parameters};
};

// Outside of the template, where GCC 16 crashes on these braces.
inline constexpr CustomSpec empty_custom_spec{};

}  // namespace detail

/// A layer of your own, given by a LayerDefinition. It runs on the CPU only.
template <class Definition>
struct Custom {
  using Function = void;
  static constexpr detail::Inferred arguments = detail::custom_definition;
  static constexpr detail::CustomSpec spec = detail::empty_custom_spec;
};

template <LayerDefinition Definition>
struct Custom<Definition> {
  using Function = void;
  static constexpr detail::Inferred arguments =
      detail::has_malformed_member<Definition>() ? detail::Inferred(detail::custom_optional_member)
                                                 : detail::Inferred(Shape{});
  static constexpr detail::CustomSpec spec = detail::CustomAdapter<Definition>::spec;
};

}  // namespace kinglet
