#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <kinglet/detail/trace.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "src/base/fail.hpp"
#include "src/expression/recording.hpp"

namespace kinglet::detail::traced {
namespace {

thread_local Recording* innermost = nullptr;
std::atomic<std::uint64_t> last_id = 0;

}  // namespace

Recording::Recording(ExpressionBuilder& builder)
    : builder_(builder), id_(++last_id), outer_(std::exchange(innermost, this)) {}

Recording::~Recording() { innermost = outer_; }

Recording& Recording::current() {
  if (innermost == nullptr) fail_stray_value();
  return *innermost;
}

void Recording::fail_stray_value() {
  fail(
      "a traced value was used outside the call of the functor or objective that computed it; that "
      "is traced once, so it cannot keep values between calls or hand them to another thread");
}

Value Recording::apply(Operator op, std::initializer_list<Value> operands) {
  std::array nodes{-1, -1, -1};
  for (std::size_t i = 0; const Value operand : operands) nodes.at(i++) = node_of(operand);
  return value_of(builder_.apply(op, nodes[0], nodes[1], nodes[2]));
}

int Recording::node_of(Value value) {
  if (value.recording_ == 0) return builder_.constant(value.number_);
  if (value.recording_ != id_) fail_stray_value();
  return value.node_;
}

Value Recording::value_of(int node) const {
  if (builder_.node(node).op == Operator::constant) return builder_.node(node).value;
  Value value;
  value.recording_ = id_;
  value.node_ = node;
  return value;
}

Value record(Operator op, std::initializer_list<Value> operands) {
  return Recording::current().apply(op, operands);
}

Value pow(Value base, Value exponent) {
  const std::optional<double> number = Recording::number_in(exponent);
  if (!number || std::trunc(*number) != *number || std::abs(*number) > 0x1p53) {
    return record(Operator::pow, {base, exponent});
  }
  // The reciprocal comes first: the derivative of 1 / (x * x) would be infinity times 0 at 0.
  Value square = *number < 0 ? 1 / base : base;
  Value power = 1;
  for (auto bits = static_cast<std::uint64_t>(std::abs(*number)); bits != 0; bits /= 2) {
    if (bits % 2 != 0) power *= square;
    square *= square;
  }
  return power;
}

}  // namespace kinglet::detail::traced

namespace kinglet::detail {

Expression trace_call(int input_count, TracedCall call, const void* functor) {
  ExpressionBuilder builder;
  traced::Recording recording(builder);
  std::vector<Traced> inputs;
  inputs.reserve(static_cast<std::size_t>(input_count));
  for (int i = 0; i < input_count; ++i) inputs.push_back(recording.value_of(builder.input(i)));
  return builder.finish(input_count, std::array{recording.node_of(call(functor, inputs.data()))});
}

}  // namespace kinglet::detail
