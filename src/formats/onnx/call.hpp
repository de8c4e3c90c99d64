#pragma once

// What an operator sees of its node. To refuse the node it throws, and the importer adds which.

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "src/base/fail.hpp"
#include "src/formats/onnx/graph.hpp"
#include "src/formats/onnx/steps.hpp"

namespace kinglet::detail::onnx_graph {

// A value inside a LayerNorm that is spelt out. r is gain / sqrt(variance + epsilon).
struct Moment {
  enum class Kind {
    centred,       // x - mean
    squared,       // (x - mean)^2
    variance,      // variance + epsilon
    deviation,     // its square root
    inverse,       // r
    scaled_input,  // x r
    scaled_mean,   // mean r
    offset,        // bias - mean r
  };
  Kind kind = Kind::centred;
  std::size_t source = 0;  // the step that gives x
  Integers shape;          // of x
  double epsilon = 0;
  Constant gain = {};
  Constant bias = {};
};

// The class with the largest score.
struct Label {
  PendingValue scores;
};

// Those of several recurrent layers, one after another along the first axis.
struct FinalStates {
  std::vector<PendingValue> layers;
};

// What the importer knows a tensor of the graph to be. Empty for an input that is left out.
using SymbolicValue =
    std::variant<std::monostate, Constant, PendingValue, Moment, Label, FinalStates>;

struct Import {
  Steps steps;
  std::int64_t opset = 0;
  std::int64_t batch = 1;  // or `open_size`. Only if it is 1 can the first axis be another one.
  std::size_t most_axes = 0;
  std::vector<std::string> classes = {};
  std::map<std::string, int> uses = {};  // how many nodes and outputs read each value
  bool is_recurrent = false;  // then the batch may leave the first axis, and have initial states
};

struct Call {
  const GraphNode& node;
  Import& import;
  std::vector<SymbolicValue> inputs;
  bool is_last = false;    // its result is an output of the graph, and nothing else reads it
  std::size_t output = 0;  // the one that is wanted

  [[nodiscard]] Steps& steps() const { return import.steps; }

  template <class Kind>
  [[nodiscard]] const Kind* get_if(std::size_t input) const {
    return input < inputs.size() ? std::get_if<Kind>(&inputs[input]) : nullptr;
  }
  [[nodiscard]] bool has_input(std::size_t input) const {
    return input < inputs.size() && inputs[input].index() != 0;
  }
  // These throw if the input is something else. Only `movable` lets the batch's size through.
  [[nodiscard]] const PendingValue& pending(std::size_t input) const;
  [[nodiscard]] const Tensor& movable(std::size_t input) const;
  [[nodiscard]] const Tensor& constant(std::size_t input) const;
  [[nodiscard]] double scalar(std::size_t input) const;

  template <class Type>
  [[nodiscard]] std::optional<Type> find(std::string_view attribute) const {
    const auto entry = node.attributes.find(attribute);
    if (entry == node.attributes.end()) return std::nullopt;
    if (const auto* value = std::get_if<Type>(&entry->second)) return *value;
    fail("attribute {} has the wrong type", attribute);
  }
  [[nodiscard]] std::int64_t integer(std::string_view attribute, std::int64_t otherwise) const;
  [[nodiscard]] double real(std::string_view attribute, double otherwise) const;
  // Throws unless the attribute, which is `otherwise` if left out, has that value.
  void require(std::string_view attribute, std::int64_t value, std::int64_t otherwise) const;
  // A list that older opsets give as an attribute and newer ones as an input.
  [[nodiscard]] std::optional<Integers> list(std::string_view attribute, std::size_t input) const;

  // A float as the shortest decimal that rounds to it, so that a slope of 0.3 reads as such.
  [[nodiscard]] double literal(double value) const;

  // Throws if the axis is that of the batch.
  void keep_batch(std::size_t axis, std::string_view attribute) const;

  // Counts a tensor of this shape against the limits, before it is made.
  void reserve(const Integers& shape) const;
};

Constant make_constant(Tensor tensor);
Integers integers_in(const Tensor& tensor);

// An axis or distinct axes, which count from the end if negative.
std::size_t axis_among(std::size_t rank, std::int64_t axis, std::string_view attribute);
Axes axes_among(std::size_t rank, const Integers& axes, std::string_view attribute);

struct KnownOperator {
  std::string_view type;
  SymbolicValue (*read)(const Call& call);
  std::size_t most_inputs = 1;
  std::vector<std::string_view> attributes = {};
  std::string_view domain = {};
  std::size_t outputs = 1;  // that can be used
};

inline constexpr std::size_t any_count = 1024;

std::vector<KnownOperator> classifier_operators();
std::vector<KnownOperator> constant_operators();
std::vector<KnownOperator> elementwise_operators();
std::vector<KnownOperator> layer_operators();
std::vector<KnownOperator> recurrent_operators();
std::vector<KnownOperator> reduction_operators();
std::vector<KnownOperator> shape_operators();
std::vector<KnownOperator> window_operators();

// The node's result, if it is an element-wise part of a LayerNorm.
std::optional<SymbolicValue> continue_layer_norm(const Call& call);
// `gain` and `bias` may be null.
PendingValue add_layer_norm(Steps& steps, const PendingValue& input, double epsilon,
                            const Tensor* gain, const Tensor* bias);

// A Gather from the result of a layer.
PendingValue pick(const Call& call);
// A Concat, if it is of final states: of several layers, or of the directions of one.
std::optional<SymbolicValue> join_states(const Call& call);

// [1 - p, p], with which a classifier of two classes ends.
PendingValue two_classes(const Call& call);

}  // namespace kinglet::detail::onnx_graph
