#pragma once

#include <cstdint>
#include <kinglet/detail/traced_value.hpp>
#include <optional>

#include "src/expression/builder.hpp"

namespace kinglet::detail::traced {

// While it lives, the operations of this thread go into `builder`.
class Recording {
 public:
  explicit Recording(ExpressionBuilder& builder);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // Throws if there is none.
  static Recording& current();
  [[noreturn]] static void fail_stray_value();

  static std::optional<double> number_in(Value value) {
    return value.recording_ == 0 ? std::optional(value.number_) : std::nullopt;
  }

  Value apply(Operator op, std::initializer_list<Value> operands);
  // Throws for a value of another recording.
  int node_of(Value value);
  [[nodiscard]] Value value_of(int node) const;

 private:
  ExpressionBuilder& builder_;
  std::uint64_t id_;
  Recording* outer_;
};

}  // namespace kinglet::detail::traced
