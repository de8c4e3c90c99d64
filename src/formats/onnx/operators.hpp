#pragma once

#include "src/formats/onnx/call.hpp"

namespace kinglet::detail::onnx_graph {

struct KnownOperator {
  std::string_view type;
  std::variant<SymbolicValue (*)(const Call&), SymbolicValues (*)(const Call&)> read;
  std::size_t most_inputs = 1;
  std::vector<std::string_view> attributes = {};
  std::string_view domain = {};
};

inline constexpr std::size_t any_count = 1 << 16;

std::vector<KnownOperator> classifier_operators();
std::vector<KnownOperator> constant_operators();
std::vector<KnownOperator> control_operators();
std::vector<KnownOperator> elementwise_operators();
std::vector<KnownOperator> index_operators();
std::vector<KnownOperator> norm_operators();
std::vector<KnownOperator> product_operators();
std::vector<KnownOperator> recurrent_operators();
std::vector<KnownOperator> reduction_operators();
std::vector<KnownOperator> resizing_operators();
std::vector<KnownOperator> shape_operators();
std::vector<KnownOperator> window_operators();

// The outputs of the call's node, or the first of them.
SymbolicValues run_operator(const Call& call);

// A function of the same element of each operand, with broadcasting, as one layer.
SymbolicValue combined(const Call& call, SymbolicValues operands, ElementFunction formula);

// A Pad of the planes of [1][C][L] or [1][C][H][W], as one layer.
PendingValue pad_planes(const Call& call, const PendingValue& x, const Integers& pads, Fill fill);
// A Concat that is [1 - p, p], with which a classifier of two classes ends.
std::optional<PendingValue> two_classes(const Call& call);

}  // namespace kinglet::detail::onnx_graph
