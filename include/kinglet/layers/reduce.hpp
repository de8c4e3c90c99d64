#pragma once

#include <array>
#include <kinglet/detail/layer_arguments.hpp>

namespace kinglet {
namespace detail {

KINGLET_REASON(reduce_axes,
               "a reduction names one or more axes of its input, each once, counting from 0");

enum class Reduction { sum, mean, max, min };
constexpr auto choices_of(Reduction /*any*/) { return std::array{"sum", "mean", "max", "min"}; }

struct ReduceSpec {
  static constexpr std::string_view kind = "Reduce";
  Reduction reduction = Reduction::sum;
  Shape axes = {};

  constexpr void fields(auto& field) {
    field("reduction", reduction, InTypeName{});
    field("axes", axes, AsArgument{});
  }
  [[nodiscard]] constexpr std::string_view type_name() const {
    constexpr std::string_view names[] = {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"};
    return names[static_cast<int>(reduction)];
  }
  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (axes.rank < 1 || axes.rank > input.rank) return reduce_axes;
    bool is_taken[Shape::max_rank] = {};
    for (const int axis : axes) {
      if (axis < 0 || axis >= input.rank || std::exchange(is_taken[axis], true)) return reduce_axes;
      input.dimensions[axis] = 1;
    }
    return input;
  }

  struct Negate {
    auto operator()(auto x) const { return -x; }
  };
  // Each run of neighbouring axes is the height of one window, from the innermost run outwards.
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    const Shape input = x.shape;
    if (reduction == Reduction::min) x = graph.map(Negate{}, x);
    int inner = 1;
    for (int axis = input.rank - 1; axis >= 0;) {
      int length = 1;
      for (; axis >= 0 && output[axis] == 1; --axis) length *= input[axis];
      if (length > 1) x = reduce(graph, x, length, inner);
      if (axis >= 0) inner *= input[axis--];
    }
    return reduction == Reduction::min ? graph.map(Negate{}, x) : x;
  }
  constexpr bool operator==(const ReduceSpec&) const = default;

 private:
  constexpr Tensor reduce(auto& graph, Tensor x, int length, int inner) const {
    const int outer = static_cast<int>(x.shape.size()) / length / inner;
    const Extent plane = inner == 1 ? Extent{1, length} : Extent{length, inner};
    const Extent kernel = inner == 1 ? plane : Extent{length, 1};
    const Pooling pooling{{outer, plane}, {outer, {1, inner}}, {kernel, {}, {}}};
    if (reduction == Reduction::max || reduction == Reduction::min) {
      return graph.add(op::WindowMax{pooling}, {x}, {outer, inner});
    }
    return graph.add(op::WindowSum{pooling, reduction == Reduction::mean}, {x}, {outer, inner});
  }
};

template <Reduction Kind, int... Axes>
struct Reduce : PlainLayer {
  static constexpr ReduceSpec spec{Kind, Shape{Axes...}};
};

}  // namespace detail

/// The sum over these axes of a sample, which count from 0. They stay, with a length of 1.
template <int... Axes>
struct ReduceSum : detail::Reduce<detail::Reduction::sum, Axes...> {};

/// The same for the mean.
template <int... Axes>
struct ReduceMean : detail::Reduce<detail::Reduction::mean, Axes...> {};

/// The same for the largest value. Of equal ones, the first gets the gradient.
template <int... Axes>
struct ReduceMax : detail::Reduce<detail::Reduction::max, Axes...> {};

/// The same for the smallest value.
template <int... Axes>
struct ReduceMin : detail::Reduce<detail::Reduction::min, Axes...> {};

}  // namespace kinglet
