#pragma once

// While a graph is read, each tensor that depends on its input is the end of a run of layers. The
// runs form a tree, in which the one that leads to the output becomes the network.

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
  Numbers values = {};  // its parameters, or the fixed values of a Normalize
  Shape output = {};
  std::size_t parent = 0;
  std::size_t depth = 0;                    // step 0 is the input
  std::vector<std::size_t> body = {};       // of a Residual
  std::size_t nesting = 0;                  // of a Residual: how many deep it is
  int function = 0;                         // of an Apply, as in PendingValue
  std::optional<std::size_t> mean_of = {};  // the step whose whole sample this one averages
  bool only_pads = false;                   // a Conv that stands for a Pad node
};

// A step's output in another shape, with a function applied to each value. Neither becomes a layer
// until one is needed, so a function can grow node by node.
struct PendingValue {
  std::size_t step = 0;
  Integers shape;              // as in the graph, but with 1 for the batch
  int function = 0;            // a node of Steps::functions, where node 0 is the step's output
  std::size_t batch_axis = 0;  // another only around an LSTM or a GRU

  [[nodiscard]] std::int64_t size() const { return count_of(shape); }
};

// (x - mean) * scale + shift, with three tensors of one shape that broadcasts to that of x.
struct Affine {
  Integers shape;
  Numbers mean;
  Numbers scale;
  Numbers shift;
};

// A shape of the graph as that of a sample.
Shape sample_shape(const Integers& shape);

class Steps {
 public:
  // `given` counts the values that the file holds.
  Steps(Shape input, bool is_double, std::size_t given, const FileLimits& limits);

  Step& operator[](std::size_t index) { return steps_[index]; }
  [[nodiscard]] bool is_double() const { return is_double_; }

  // To be called before that many values are computed. Throws once they outgrow the file by far.
  void reserve(std::int64_t count);

  // To be called before that many operations are added to `functions`.
  void reserve_operations(std::size_t count);

  // The step that gives exactly these values, in any shape or in that one.
  std::size_t settle(const PendingValue& pending);
  std::size_t view(const PendingValue& pending, Shape shape);
  // A shape whose first dimension is `channels`, which needs no Reshape if that can be.
  Shape with_channels(const PendingValue& pending, std::int64_t channels);

  std::size_t add(std::size_t parent, const LayerSpec& spec, Numbers values = {});

  PendingValue transpose(const PendingValue& pending, const Axes& order);
  // Moves an axis to the channels' place, calls `work`, and moves it back.
  template <class Work>
  PendingValue along(const PendingValue& pending, std::size_t axis, const Work& work) {
    const std::size_t front = axis > 0 && pending.shape[0] == 1 ? 1 : 0;
    const PendingValue result = work(move_axis(pending, axis, front), front);
    return move_axis(result, front, axis);
  }
  PendingValue normalize(const PendingValue& pending, const Affine& affine);
  // The sum of two pending values, one of which is computed from the other.
  PendingValue skip_connection(PendingValue first, PendingValue second);

  StoredModel finish(const PendingValue& output);

  ExpressionBuilder functions;

 private:
  PendingValue move_axis(const PendingValue& pending, std::size_t from, std::size_t to);
  // Node `function` as a function of node `argument`, if it depends on nothing else.
  std::optional<Expression> extract(int function, int argument) const;
  std::size_t add_activation(std::size_t parent, const Expression& function);
  // The steps after `start` up to `end`, if `end` is computed from it.
  [[nodiscard]] std::optional<std::vector<std::size_t>> path(std::size_t start,
                                                             std::size_t end) const;

  std::vector<Step> steps_;
  std::map<std::pair<std::size_t, int>, std::size_t> settled_;
  bool is_double_;
  std::size_t allowance_;
  std::size_t most_nesting_;
  std::size_t most_operations_;
  std::size_t most_layers_;
  std::size_t operations_ = 0;
};

// The network along `path`, with as few layers as give the same results. Takes the steps' values.
StoredModel assemble(Steps& steps, const std::vector<std::size_t>& path);

}  // namespace kinglet::detail::onnx_graph
