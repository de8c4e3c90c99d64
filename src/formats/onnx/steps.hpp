#pragma once

// While a graph is read, each tensor that depends on its inputs is the result of a step: a layer on
// the results of earlier steps. The steps that the output needs become the network.

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "src/expression/builder.hpp"
#include "src/formats/onnx/tensor.hpp"
#include "src/formats/safetensors/stored_model.hpp"

namespace kinglet::detail::onnx_graph {

struct Step {
  LayerDescription layer;
  Numbers values = {};  // its parameters, or its fixed values
  Shape output = {};
  std::vector<std::size_t> operands = {};   // one for each branch; none for step 0, the input
  int function = 0;                         // of an Apply, as in PendingValue
  std::optional<std::size_t> mean_of = {};  // the step whose whole sample this one averages
  bool only_pads = false;                   // a Conv that stands for a Pad node

  template <class... Specs>
  [[nodiscard]] bool is() const {
    return (std::holds_alternative<Specs>(layer.spec) || ...);
  }
};

// The axis that holds the batch, as [outer][batch][inner].
struct BatchPlace {
  std::size_t axis = 0;
  std::int64_t outer = 1;
  bool is_guess = false;  // among several axes of size 1

  bool operator==(const BatchPlace& other) const {
    return axis == other.axis && outer == other.outer;
  }
};

// A step's output in another shape, with a function applied to each value. Neither becomes a layer
// until one is needed, so a function can grow node by node.
struct PendingValue {
  std::size_t step = 0;
  Integers shape = {};  // as in the graph, for a batch of one
  int function = 0;     // a node of Steps::functions, where node 0 is the step's output
  ElementType type = ElementType::float32;
  std::optional<BatchPlace> batch = {};

  [[nodiscard]] std::int64_t size() const { return count_of(shape); }
  // The result of a further step, which leaves the type and the batch as they are.
  [[nodiscard]] PendingValue after(std::size_t next, Integers sizes) const {
    return {next, std::move(sizes), 0, type, batch};
  }
  [[nodiscard]] PendingValue after(std::size_t next) const { return after(next, shape); }
};

// (x - mean) * scale + shift, with three tensors of one shape that broadcasts to that of x.
struct Affine {
  Integers shape;
  Numbers mean;
  Numbers scale;
  Numbers shift;
};

// A shape of the graph as that of a sample, which lacks a first axis of 1.
Shape sample_shape(const Integers& shape);

class Steps {
 public:
  // `given` counts the values that the file holds.
  Steps(Shape input, bool is_double, std::size_t given, const FileLimits& limits);

  Step& operator[](std::size_t index) { return steps_[index]; }
  [[nodiscard]] std::size_t size() const { return steps_.size(); }
  [[nodiscard]] bool is_double() const { return is_double_; }

  // To be called before that many values are computed. Throws once they outgrow the file by far.
  void reserve(std::int64_t count);
  // To be called before that many operations are added to a function.
  void reserve_operations(std::size_t count);

  // The step that gives exactly these values, in any shape or in that one.
  std::size_t settle(const PendingValue& pending);
  std::size_t view(const PendingValue& pending, Shape shape);
  // A shape whose first dimension is `channels`, which needs no Reshape if that can be.
  Shape with_channels(const PendingValue& pending, std::int64_t channels);

  std::size_t add(std::size_t operand, const LayerSpec& spec, Numbers values = {});
  std::size_t add_constant(Shape shape, Numbers values);
  // A layer with a branch for each operand.
  std::size_t add_join(LayerDescription layer, std::vector<std::size_t> operands);

  PendingValue transpose(const PendingValue& pending, const Axes& order);
  PendingValue move_axis(const PendingValue& pending, std::size_t from, std::size_t to);
  // Moves an axis to the channels' place, calls `work`, and moves it back.
  template <class Work>
  PendingValue along(const PendingValue& pending, std::size_t axis, const Work& work) {
    const std::size_t front = axis > 0 && pending.shape[0] == 1 ? 1 : 0;
    return move_axis(work(move_axis(pending, axis, front), front), front, axis);
  }
  PendingValue normalize(const PendingValue& pending, const Affine& affine);

  // Makes one Apply start from the result of another on the same operand, if it contains that.
  void continue_activation(std::size_t later, std::size_t earlier);

  ExpressionBuilder functions;

 private:
  std::size_t append(Step step, Shape input, const Inferred& result);
  // Node `function` as a function of node `argument`, if it depends on nothing else.
  [[nodiscard]] std::optional<Expression> extract(int function, int argument) const;

  std::vector<Step> steps_;
  std::map<std::pair<std::size_t, int>, std::size_t> settled_;
  bool is_double_;
  bool has_recurrence_ = false;
  std::size_t allowance_;
  std::size_t most_operations_;
  std::size_t most_layers_;
  std::size_t operations_ = 0;
};

}  // namespace kinglet::detail::onnx_graph
