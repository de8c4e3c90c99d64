#pragma once

// What an operator sees of its node. To refuse the node it throws, and the interpreter adds which.
// It checks its attributes first, so that they are judged even behind another obstacle.

#include <functional>
#include <kinglet/detail/trace.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "src/base/fail.hpp"
#include "src/formats/onnx/graph.hpp"
#include "src/formats/onnx/layer_norm.hpp"
#include "src/formats/onnx/steps.hpp"

namespace kinglet::detail::onnx_graph {

inline constexpr std::int64_t newest_opset = 29;

// A tensor behind an obstacle. It is thrown at whoever looks at it.
struct Blocked : std::exception {};

// What the importer knows a tensor of the graph to be. Empty for an input that is left out.
using SymbolicValue = std::variant<std::monostate, Constant, PendingValue, Blocked>;
using SymbolicValues = std::vector<SymbolicValue>;

// Equal for values that differ only in shape and type.
using ValueKey = std::pair<std::size_t, int>;
inline ValueKey key_of(const PendingValue& pending) { return {pending.step, pending.function}; }

using ElementFunction = std::function<Traced(std::span<const Traced>)>;

struct Import {
  Steps steps;
  FileLimits limits;
  std::int64_t batch = 1;  // the samples in a value that has a BatchPlace
  std::vector<std::string> classes = {};
  bool has_text_labels = false;
  std::map<ValueKey, PendingValue> labels = {};  // a classifier's, each with its scores
  std::map<ValueKey, Moment> moments = {};
};

struct Call {
  const GraphNode& node;
  Import& import;
  SymbolicValues inputs;
  std::int64_t opset = newest_opset;
  std::vector<bool> wanted = {true};      // of each output
  std::vector<bool> is_only_reader = {};  // of each input
  bool is_last = false;  // its result is the graph's last output, and nothing else reads it
  std::function<SymbolicValues(const Graph&, SymbolicValues)> run_subgraph = {};
  ElementFunction formula = {};  // in place of that of an element-wise operator

  [[nodiscard]] Steps& steps() const { return import.steps; }
  [[nodiscard]] bool wants(std::size_t output) const {
    return output < wanted.size() && wanted[output];
  }

  // The result of another operator, as the newest opset has it.
  SymbolicValue operator()(const std::string& type, SymbolicValues operands,
                           Attributes attributes = {}) const;

  [[nodiscard]] bool has_input(std::size_t input) const {
    return input < inputs.size() && inputs[input].index() != 0;
  }
  template <class Kind>
  [[nodiscard]] const Kind* get_if(std::size_t input) const {
    if (!has_input(input)) return nullptr;
    if (std::holds_alternative<Blocked>(inputs[input])) throw Blocked{};
    return std::get_if<Kind>(&inputs[input]);
  }
  // These throw if the input is missing, or holds no numbers.
  [[nodiscard]] const SymbolicValue& value(std::size_t input) const;
  [[nodiscard]] Integers shape(std::size_t input) const { return shape_of(value(input)); }
  [[nodiscard]] PendingValue pending(std::size_t input) const { return computed(value(input)); }
  [[nodiscard]] const Tensor& constant(std::size_t input) const;
  [[nodiscard]] double scalar(std::size_t input) const;

  // As in the file, for the whole batch.
  [[nodiscard]] Integers shape_of(const SymbolicValue& value) const;
  // A constant becomes a step.
  [[nodiscard]] PendingValue computed(const SymbolicValue& value) const;

  template <class Type>
  [[nodiscard]] std::optional<Type> find(std::string_view attribute) const {
    const auto entry = node.attributes.find(attribute);
    if (entry == node.attributes.end()) return std::nullopt;
    if (const auto* value = std::get_if<Type>(&entry->second)) return *value;
    fail("attribute {} has the wrong type", attribute);
  }
  [[nodiscard]] std::int64_t integer(std::string_view attribute, std::int64_t otherwise) const;
  [[nodiscard]] double real(std::string_view attribute, double otherwise) const;
  // One of these, of which the first is the default.
  [[nodiscard]] std::string_view choice(std::string_view attribute,
                                        std::initializer_list<std::string_view> choices) const;
  // Throws unless the attribute, which is `otherwise` if left out, has that value.
  void require(std::string_view attribute, std::int64_t value, std::int64_t otherwise) const;
  // A list that older opsets give as an attribute and newer ones as an input.
  [[nodiscard]] std::optional<Integers> list(std::string_view attribute, std::size_t input) const;
  // Attribute `axis`, among those of the first input.
  [[nodiscard]] std::size_t axis(std::int64_t otherwise) const;

  // A float as the shortest decimal that rounds to it, so that a slope of 0.3 reads as such.
  [[nodiscard]] double literal(double value) const;

  // Throws if one of the axes from `first` to `last`, along which it computes, holds the batch.
  static void keep_samples_apart(const PendingValue& x, std::size_t first, std::size_t last);
  // Where the batch cannot be followed any further. That is right only for a batch of one.
  void lose_batch(std::optional<BatchPlace>& batch) const;

  // Counts a tensor of this shape against the limits, before it is made.
  void reserve(const Integers& shape) const;
};

Constant make_constant(Tensor tensor);
Constant make_number(double value, ElementType type = ElementType::float32);
Constant make_list(const Integers& values);
ElementType type_of(const SymbolicValue& value);
Integers integers_in(const Tensor& tensor);

// An index that counts from the end if negative, kept from `low` to `high`.
std::int64_t clamped_index(std::int64_t index, std::int64_t size, std::int64_t low,
                           std::int64_t high);

// An axis or distinct axes, which count from the end if negative.
std::size_t axis_among(std::size_t rank, std::int64_t axis, std::string_view attribute);
Axes axes_among(std::size_t rank, const Integers& axes, std::string_view attribute);

}  // namespace kinglet::detail::onnx_graph
