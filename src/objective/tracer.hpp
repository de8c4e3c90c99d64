#pragma once

#include <concepts>
#include <kinglet/detail/traced_operands.hpp>
#include <span>
#include <vector>

#include "src/expression/recording.hpp"
#include "src/objective/trace.hpp"

namespace kinglet::detail {

// Values as [outer][length][inner], of which the middle axis is reduced or repeated.
struct AroundAxis {
  int outer = 1;
  int length = 1;
  int inner = 1;
};

// While it lives, this thread's operations on traced vectors go into `trace`.
class Tracer {
 public:
  Tracer(Trace& trace, bool is_double);
  ~Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  // Throws if there is none.
  static Tracer& current();
  static bool is_active();

  [[nodiscard]] Trace& trace() { return trace_; }
  int node_of(Traced value) { return recording_.node_of(value); }
  [[nodiscard]] Traced value_of(int node) const { return recording_.value_of(node); }

  // The function's arguments, of these sizes.
  std::vector<Traced> arguments(std::span<const int> sizes);
  Traced call(const Source& source, bool is_double, AnyVector input);

  // Sets the action's operand sizes.
  Traced apply(Action action, std::span<const AnyVector> operands = {});
  Traced apply(Action action, AnyVector operand) {
    return apply(std::move(action), std::span(&operand, 1));
  }

  Traced move(const op::Move& how, Traced x);
  Traced slice(AnyVector vector, int first, int size);
  Traced concat(std::span<const AnyVector> parts);
  Traced repeat(Traced x, AroundAxis axis);
  Traced sum(Traced x, AroundAxis axis);
  Traced max(Traced x, AroundAxis axis);
  Traced detach(AnyVector vector);
  Traced constants(std::string label, std::span<const double> values);
  Traced stored_values(int source, int first, int count);

 private:
  Trace& trace_;
  bool is_double_;
  traced::Recording recording_;
  Tracer* outer_;
};

// An equal value from simpler parts, for a primitive that is not linear. Throws for a user's layer.
Traced decompose(Tracer& tracer, const Action& action, std::span<const Traced> operands);
// That for a Scan.
Traced unroll(Tracer& tracer, const Action& action, Traced x);

}  // namespace kinglet::detail
