// What users call on traced vectors, apart from operators and derivatives.

#include <limits>
#include <numbers>
#include <numeric>

#include "src/base/fail.hpp"
#include "src/objective/tracer.hpp"

namespace kinglet::detail::vectors {
namespace {

Traced logsumexp(Tracer& tracer, AnyVector vector) {
  const AroundAxis all{.length = vector.size};
  const Traced largest = tracer.max(vector.elements, all);
  const Traced shift = tracer.detach(
      {select(abs(largest) < std::numeric_limits<double>::infinity(), largest, 0), 1});
  return shift + log(tracer.sum(exp(vector.elements - tracer.repeat(shift, all)), all));
}

Traced softmax(Tracer& tracer, AnyVector vector, bool takes_log) {
  return tracer.apply({.label = fmt::format("softmax {} {}", vector.size, takes_log),
                       .primitive = op::Softmax{{vector.size, 1}, takes_log},
                       .result = {vector.size}},
                      vector);
}

Traced uniform_noise(Tracer& tracer, int size) {
  const int stream = tracer.trace().new_instance();
  return tracer.apply({"noise", -1, stream, op::RandomFractions{stream}, {size}});
}

// Box and Muller's method.
Traced normal_noise(Tracer& tracer, int size) {
  const Traced radius = sqrt(-2 * log(1 - uniform_noise(tracer, size)));
  return radius * cos(2 * std::numbers::pi * uniform_noise(tracer, size));
}

}  // namespace

Traced named(Traced result, std::initializer_list<Traced> written_from) {
  if (!Tracer::is_active() && written_from.size() == 0 && traced::Recording::number_in(result)) {
    return result;
  }
  Tracer& tracer = Tracer::current();
  Trace& trace = tracer.trace();
  std::vector operands{tracer.node_of(result)};
  for (const Traced value : written_from) operands.push_back(tracer.node_of(value));
  // Not through Trace::apply, which would make equal ones one.
  const int action = trace.add_action({.label = "name", .kind = Action::Kind::name});
  trace.applications.push_back({action, std::move(operands)});
  return tracer.value_of(trace.nodes.input(static_cast<int>(trace.applications.size()) - 1));
}

Traced broadcast(Traced scalar, int size) {
  return Tracer::current().repeat(scalar, {.length = size});
}

Traced slice(AnyVector vector, std::int64_t first, int size) {
  if (first < 0 || first >= vector.size) {
    fail("Objective: a traced vector of size {} has no element {}", vector.size, first);
  }
  return Tracer::current().slice(vector, static_cast<int>(first), size);
}

Traced concat(std::initializer_list<AnyVector> parts) { return Tracer::current().concat(parts); }

Traced apply(VectorFunction function, AnyVector vector) {
  Tracer& tracer = Tracer::current();
  // clang-format off
  switch (function) {
    case VectorFunction::sum:           return tracer.sum(vector.elements, {.length = vector.size});
    case VectorFunction::max:           return tracer.max(vector.elements, {.length = vector.size});
    case VectorFunction::logsumexp:     return logsumexp(tracer, vector);
    case VectorFunction::softmax:       return softmax(tracer, vector, false);
    case VectorFunction::log_softmax:   return softmax(tracer, vector, true);
    case VectorFunction::normal_noise:  return normal_noise(tracer, vector.size);
    case VectorFunction::uniform_noise: return uniform_noise(tracer, vector.size);
    case VectorFunction::detach:        break;
  }
  // clang-format on
  return tracer.detach(vector);
}

Traced pick(AnyVector vector, Traced index) {
  Tracer& tracer = Tracer::current();
  const AroundAxis all{.length = vector.size};
  std::vector<double> numbers(static_cast<std::size_t>(vector.size));
  std::iota(numbers.begin(), numbers.end(), 0);
  const Traced places = tracer.constants(fmt::format("places {}", vector.size), numbers);
  const Traced picked =
      tracer.sum(select(places == tracer.repeat(index, all), vector.elements, 0), all);
  const auto is_place = index >= 0 && index < vector.size && floor(index) == index;
  return select(is_place, picked, std::numeric_limits<double>::quiet_NaN());
}

}  // namespace kinglet::detail::vectors
