#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <kinglet/detail/trace.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "src/base/fail.hpp"
#include "src/expression/builder.hpp"

namespace kinglet::detail::traced {

// While it lives, the operations of this thread go into it.
class Recording {
 public:
  Recording() : outer_(std::exchange(innermost(), this)) {}
  ~Recording() { innermost() = outer_; }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  static Recording& current() {
    if (innermost() == nullptr) fail_stray_value();
    return *innermost();
  }

  static std::optional<double> number_in(Value value) {
    return value.recording_ == 0 ? std::optional(value.number_) : std::nullopt;
  }

  Value input(int index) { return value_of(builder_.input(index)); }

  Value apply(Operator op, std::initializer_list<Value> operands) {
    std::array nodes{-1, -1, -1};
    for (std::size_t i = 0; const Value operand : operands) nodes.at(i++) = node_of(operand);
    return value_of(builder_.apply(op, nodes[0], nodes[1], nodes[2]));
  }

  Expression finish(int input_count, Value result) {
    return builder_.finish(input_count, std::array{node_of(result)});
  }

 private:
  static Recording*& innermost() {
    thread_local Recording* recording = nullptr;
    return recording;
  }

  static std::uint64_t new_id() {
    static std::atomic<std::uint64_t> last = 0;
    return ++last;
  }

  [[noreturn]] static void fail_stray_value() {
    fail(
        "a functor used a value outside the call that computed it; it is traced once, so it cannot "
        "keep values between calls or hand them to another thread");
  }

  int node_of(Value value) {
    if (value.recording_ == 0) return builder_.constant(value.number_);
    if (value.recording_ != id_) fail_stray_value();
    return value.node_;
  }

  [[nodiscard]] Value value_of(int index) const {
    const Node node = builder_.node(index);
    if (node.op == Operator::constant) return node.value;
    Value value;
    value.recording_ = id_;
    value.node_ = index;
    return value;
  }

  ExpressionBuilder builder_;
  std::uint64_t id_ = new_id();
  Recording* outer_;
};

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
  traced::Recording recording;
  std::vector<Traced> inputs;
  inputs.reserve(static_cast<std::size_t>(input_count));
  for (int i = 0; i < input_count; ++i) inputs.push_back(recording.input(i));
  return recording.finish(input_count, call(functor, inputs.data()));
}

}  // namespace kinglet::detail
