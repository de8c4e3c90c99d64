#pragma once

#include <kinglet/detail/graph/list.hpp>
#include <kinglet/detail/graph/primitives.hpp>
#include <kinglet/detail/shape_rule.hpp>
#include <string_view>

// A spec is a layer as a plain value. It has
//   kind                     its name in files, and of its type unless it has a type_name();
//   fields(field)            its settings, in order, for files, converted headers and messages;
//   infer(input)             its shape rule;
//   build(graph, x, output)  which adds its tensors and primitives to a GraphBuilder.
// A field that is an enum has choices_of(value), which names its enumerators in order.
// Kinds, keys and choices are the file format, so they never change.
namespace kinglet::detail {

// How a field appears in the layer's type: as one of its first arguments, as part of its name...
struct AsArgument {};
struct InTypeName {};

// ...or as an option, unless it has the usual value. Neighbours of one name share that option.
template <class Setting>
struct AsOption {
  std::string_view name;
  Setting usual;
  bool is_optional = false;  // files leave the usual value out too, as those before it did
};
template <class Setting>
AsOption(const char*, Setting, bool = false) -> AsOption<Setting>;

// The base of a spec that has no settings.
struct NoFields {
  static constexpr void fields(auto& /*field*/) {}
  constexpr bool operator==(const NoFields&) const = default;
};

// The base of a spec that leaves every value where it is.
struct NoOperation {
  static constexpr Tensor build(auto& /*graph*/, Tensor x, Shape /*output*/) { return x; }
  constexpr bool operator==(const NoOperation&) const = default;
};

// What a container builds from, once the layers in it are built.
struct Joint {
  Tensor input;
  const List<Tensor>& results;  // of each branch, or the one of its layers in turn
  Shape output;
  int& function;
};

// A container has join(input, results) as its shape rule, and build(graph, joint).
struct ContainerSpec : NoFields {
  static constexpr Inferred infer(Shape input) { return input; }  // what its layers are given
};

// The base of one that gives its input to each of its layers.
struct BranchesSpec : ContainerSpec {};

}  // namespace kinglet::detail
