#pragma once

#include <concepts>
#include <kinglet/detail/graph/graph.hpp>
#include <string_view>
#include <utility>

namespace kinglet::detail {

// How a graph keeps its functions. It also has `of<Functor, Arity>()`, which gives a Function.
template <class Type>
concept FunctionPolicy = requires(const typename Type::Function& function) {
  { Type::is_identity(function) } -> std::same_as<bool>;
};

// A run of a model's stored values.
struct DeclaredTensor {
  int layer = 0;
  std::string_view name;  // such as "weight" or "bias"
  Shape shape;
  int offset = 0;
  Start start;
};

// What a layer's `build` adds its tensors and primitives to. Shapes are already checked.
template <FunctionPolicy Functions>
class GraphBuilder {
 public:
  BasicGraph<typename Functions::Function> graph;
  List<DeclaredTensor> tensors;
  int layer = 0;  // the one that is being built

  // Fixed values are stored behind all parameters, so those have to be counted first.
  constexpr GraphBuilder(Shape input, int parameter_count) : stored_count_(parameter_count) {
    graph.input = graph.values.push_back({static_cast<int>(input.size())});
  }

  [[nodiscard]] constexpr std::int64_t stored_count() const { return stored_count_; }

  // These two return the tensor's offset.
  constexpr int add_parameters(std::string_view name, Shape shape, Start start) {
    return declare(name, shape, start, parameter_count_);
  }
  constexpr int add_fixed(std::string_view name, Shape shape, double value) {
    return declare(name, shape, {value}, stored_count_);
  }

  constexpr Tensor add(const Primitive& primitive, const List<Tensor>& operands, Shape result) {
    const ValueId output = graph.values.push_back(
        {static_cast<int>(result.size()), std::holds_alternative<op::RandomMask>(primitive)});
    Operation operation{primitive, {}, {output}, layer};
    for (const Tensor& operand : operands) operation.inputs.push_back(operand.id);
    graph.operations.push_back(std::move(operation));
    return {output, result};
  }

  constexpr Tensor move(const op::Move& how, Tensor x) {
    for (int axis = 0; axis < how.input.rank; ++axis) {
      if (!how.keeps(axis)) return add(how, {x}, how.output);
    }
    return {x.id, how.output};
  }

  // Repeats each axis of length 1 to match a shape of the same rank.
  constexpr Tensor broadcast(Tensor x, Shape shape) {
    op::Move how = op::Move::copy(x.shape);
    for (int axis = 0; axis < shape.rank; ++axis) {
      how = how.repeated(axis, shape[axis] / x.shape[axis]);
    }
    return move(how, x);
  }

  // New parameters, one for each channel of `shape`, repeated over its positions.
  constexpr Tensor channel_parameters(std::string_view name, Shape shape, Start start) {
    const Planes planes = planes_of(shape);
    const op::Parameters values{add_parameters(name, {planes.channels}, start)};
    const Tensor column = add(values, {}, {planes.channels, 1});
    return {broadcast(column, {planes.channels, planes.positions}).id, shape};
  }

  template <class Functor, int Arity>
  constexpr int add_function() {
    return graph.functions.push_back(Functions::template of<Functor, Arity>());
  }

  // One of the graph's functions, on operands of one shape.
  constexpr Tensor map(int function, const List<Tensor>& operands) {
    if (operands.size() == 1 && Functions::is_identity(graph.functions[function])) {
      return operands[0];
    }
    return add(op::Map{function}, operands, operands[0].shape);
  }

  // The same for a functor, as users write them.
  template <class Functor, std::same_as<Tensor>... Operands>
    requires std::is_class_v<Functor>
  constexpr Tensor map(Functor /*functor*/, Operands... operands) {
    return map(add_function<Functor, sizeof...(Operands)>(), List<Tensor>{operands...});
  }

 private:
  constexpr int declare(std::string_view name, Shape shape, Start start, std::int64_t& count) {
    // A count beyond the range of int is refused once the network is built.
    const auto offset = static_cast<int>(std::exchange(count, count + shape.size()));
    tensors.push_back({layer, name, shape, offset, start});
    return offset;
  }

  std::int64_t parameter_count_ = 0;
  std::int64_t stored_count_;
};

}  // namespace kinglet::detail
