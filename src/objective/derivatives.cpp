// `derivative` is forward mode over a trace. Its result is linear in the direction that it starts
// with, and `gradient` is the transpose of that linear function.

#include <fmt/ranges.h>

#include <optional>
#include <set>
#include <unordered_map>

#include "src/base/fail.hpp"
#include "src/expression/differentiate.hpp"
#include "src/objective/tracer.hpp"

namespace kinglet::detail {
namespace {

Action derived(Action action, std::string_view how, const Primitive& primitive) {
  action.label += how;
  action.primitive = primitive;
  return action;
}

// What a primitive does to a small change of its first operand, if that is the same everywhere.
// Any further operand is a mask.
std::optional<Action> linear_part(const Action& action) {
  const Operation operation{action.primitive};
  if (const auto* linear = operation.as<op::Linear>(); linear != nullptr && linear->has_bias) {
    op::Linear product = *linear;
    product.has_bias = false;
    return derived(action, " unbiased", product);
  }
  if (const auto* scale = operation.as<op::ScaleChannels>();
      scale != nullptr && !scale->only_scales) {
    return derived(action, " unbiased", op::ScaleChannels{scale->planes, scale->fixed, true});
  }
  const bool is_linear = operation.is<op::Linear, op::LinearTranspose, op::Move, op::WindowSum,
                                      op::WindowMaxGradient, op::ScaleByBits, op::ScaleChannels>();
  return is_linear ? std::optional(action) : std::nullopt;
}

// Of a linear part.
Action transpose_of(Action action) {
  action.label += " transposed";
  std::swap(action.result.size, action.operand_sizes.front());
  const auto transpose = []<class Kind>(Kind primitive) -> Primitive {
    if constexpr (std::is_same_v<Kind, op::Linear>) {
      return op::LinearTranspose{primitive};
    } else if constexpr (std::is_same_v<Kind, op::LinearTranspose>) {
      return primitive.linear;
    } else {
      if constexpr (requires { primitive.transposed; })
        primitive.transposed = !primitive.transposed;
      return primitive;
    }
  };
  action.primitive = std::visit(transpose, action.primitive);
  return action;
}

// 1 for each element of a vector that changes with the variable, and 0 for one that is held. It is
// empty if all may change.
using Changing = std::vector<double>;

Traced as_constants(Tracer& tracer, const Changing& changing) {
  return tracer.constants(fmt::format("changing {}", fmt::join(changing, "")), changing);
}

Changing sliced(const Changing& whole, const op::Move& slice) {
  if (whole.empty()) return {};
  Changing part(std::size_t(slice.output.size()));
  for (int index = 0; double& element : part) {
    const int source = slice.source_index(0, index++);
    if (source >= 0) element = whole[std::size_t(source)];
  }
  return part;
}

class ForwardPass {
 public:
  ForwardPass(Tracer& tracer, int variable, int direction, const Changing& changing)
      : tracer_(tracer),
        trace_(tracer.trace()),
        variable_(variable),
        tangents_{{variable, direction}},
        changing_{{variable, changing}} {}

  int tangent(int last) {
    visit_operands_first(
        last, [&](int node) { return differentiated_operands(node); },
        [&](int node) { return node < variable_ || tangents_.contains(node); },
        [&](int node) {
          const int result = without_held(node, apply_rule(node));
          tangents_[node] = result;
        });
    return known(last);
  }

 private:
  [[nodiscard]] int known(int node) const {
    return node < variable_ ? vanishes : tangents_.at(node);
  }

  [[nodiscard]] std::vector<int> differentiated_operands(int node) const {
    std::vector<int> operands = trace_.operands_of(node);
    if (const Application* application = trace_.application_of(node)) {
      const Action& action = trace_.action_of(*application);
      if (action.kind == Action::Kind::name) return {operands.front()};
      if (action.kind == Action::Kind::winners) return {};
      if (std::holds_alternative<op::Detach>(action.primitive)) return {};
    }
    return operands;
  }

  [[nodiscard]] Changing changing_in_any(const std::vector<int>& operands) const {
    Changing any;
    for (const int operand : operands) {
      if (known(operand) == vanishes) continue;
      const Changing& own = changing_.at(operand);
      if (own.empty()) return {};
      any.resize(own.size());
      std::ranges::transform(any, own, any.begin(), std::ranges::max);
    }
    return any;
  }

  [[nodiscard]] Changing changing_in_concat(const std::vector<int>& operands,
                                            const std::vector<int>& sizes) const {
    Changing all;
    for (std::size_t index = 0; index < operands.size(); ++index) {
      const bool is_held = known(operands[index]) == vanishes;
      Changing part = is_held ? Changing() : changing_.at(operands[index]);
      part.resize(std::size_t(sizes[index]), is_held ? 0 : 1);
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

  // Held elements are followed through slices, joins and operators, which is up to the first layer.
  [[nodiscard]] Changing changing_of(int node) const {
    const Application* application = trace_.application_of(node);
    if (application == nullptr) return changing_in_any(trace_.operands_of(node));
    const Action& action = trace_.action_of(*application);
    const std::vector<int>& operands = application->operands;
    if (action.kind == Action::Kind::name) return changing_.at(operands.front());
    if (std::holds_alternative<op::Concat>(action.primitive)) {
      return changing_in_concat(operands, action.operand_sizes);
    }
    const auto* move = std::get_if<op::Move>(&action.primitive);
    if (move == nullptr || move->input.rank != 1 || move->transposed) return {};
    return sliced(changing_.at(operands.front()), *move);
  }

  // A held element's tangent is 0 even where the slope is infinite, as that of sqrt at 0.
  int without_held(int node, int tangent) {
    if (tangent == vanishes) return vanishes;
    Changing& changing = changing_[node] = changing_of(node);
    const auto held = std::ranges::count(changing, 0);
    if (held == 0) changing.clear();
    if (held == std::ssize(changing) && held > 0) return vanishes;
    if (held == 0 || trace_.application_of(node) != nullptr) return tangent;
    return tracer_.node_of(
        select(as_constants(tracer_, changing) > 0, tracer_.value_of(tangent), 0));
  }

  int apply_rule(int node) {
    std::vector<int> tangents = differentiated_operands(node);
    for (int& operand : tangents) operand = known(operand);
    if (std::ranges::count(tangents, vanishes) == std::ssize(tangents)) return vanishes;
    if (trace_.application_of(node) == nullptr) {
      tangents.resize(3, vanishes);
      return tangent_of(trace_.nodes, node, {tangents[0], tangents[1], tangents[2]});
    }
    Application application = *trace_.application_of(node);
    Action action = trace_.action_of(application);
    if (action.kind == Action::Kind::name) return tangents.front();
    if (std::holds_alternative<op::Concat>(action.primitive)) {
      std::ranges::replace(tangents, vanishes, trace_.nodes.constant(0));
      return trace_.apply(application.action, tangents);
    }
    if (const auto* pool = std::get_if<op::WindowMax>(&action.primitive)) {
      const int winners = trace_.add_action({.label = "winners", .kind = Action::Kind::winners});
      application.operands.push_back(trace_.apply(winners, {node}));
      action = derived(action, " of winners", op::WindowMaxGradient{pool->pooling, true});
      action.operand_sizes.push_back(0);
    }
    const std::optional<Action> linear = linear_part(action);
    if (!linear) return tangent(decomposition_of(node));
    application.operands.front() = tangents.front();
    return trace_.apply(trace_.add_action(*linear), application.operands);
  }

  int decomposition_of(int node) {
    const Application application = *trace_.application_of(node);
    if (application.decomposition >= 0) return application.decomposition;
    std::vector<Traced> operands;
    operands.reserve(application.operands.size());
    for (const int operand : application.operands) operands.push_back(tracer_.value_of(operand));
    const Action action = trace_.action_of(application);
    const int parts = tracer_.node_of(decompose(tracer_, action, operands));
    return trace_.applications[std::size_t(trace_.nodes.node(node).operands[0])].decomposition =
               parts;
  }

  Tracer& tracer_;
  Trace& trace_;
  int variable_;
  std::unordered_map<int, int> tangents_;
  std::unordered_map<int, Changing> changing_;  // of each node whose tangent does not vanish
};

// The nodes from `first` on that `last` needs and that come from `first`, in order.
std::set<int> path_between(const Trace& trace, int first, int last) {
  std::set<int> seen{first};
  std::set<int> path{first};
  visit_operands_first(
      last, [&](int node) { return trace.operands_of(node); },
      [&](int node) { return node < first || seen.contains(node); },
      [&](int node) {
        seen.insert(node);
        for (const int operand : trace.operands_of(node)) {
          if (path.contains(operand)) path.insert(node);
        }
      });
  return path;
}

int tangent_along(Tracer& tracer, std::string_view call, Traced of, Traced by, Traced direction,
                  const Changing& changing = {}) {
  const int result = tracer.node_of(of);
  const int variable = tracer.node_of(by);
  if (traced::Recording::number_in(by) ||
      !path_between(tracer.trace(), variable, result).contains(result)) {
    fail(
        "Objective: {0} is taken by a value that the result was not computed from; each v[i], "
        "slice or concat is a new value, so pass {0} the very one that the result used",
        call);
  }
  tracer.trace().has_derivative = true;
  return ForwardPass(tracer, variable, tracer.node_of(direction), changing).tangent(result);
}

// Gives each operand of a linear application its term of the gradient.
void transpose(Tracer& tracer, Adjoints& adjoints, int node) {
  Trace& trace = tracer.trace();
  const int dy = adjoints.total(node);
  if (dy == vanishes) return;
  std::vector<int> operands = trace.operands_of(node);
  const Action action = trace.action_of(*trace.application_of(node));
  if (!std::holds_alternative<op::Concat>(action.primitive)) {
    const int x = std::exchange(operands.front(), dy);
    return adjoints.add(x, trace.apply(trace.add_action(transpose_of(action)), operands));
  }
  int first = 0;
  for (std::size_t index = 0; const int size : action.operand_sizes) {
    const Traced part = tracer.slice({tracer.value_of(dy), action.result.size}, first, size);
    adjoints.add(operands[index++], tracer.node_of(part));
    first += size;
  }
}

}  // namespace

Traced vectors::derivative(AnyVector of, AnyVector by, std::int64_t index) {
  Tracer& tracer = Tracer::current();
  if (index < 0 || index >= by.size) {
    fail("Objective: derivative is taken by element {} of a traced vector of size {}", index,
         by.size);
  }
  Changing unit(static_cast<std::size_t>(by.size));
  unit[static_cast<std::size_t>(index)] = 1;
  const Traced direction = by.size > 1 ? as_constants(tracer, unit) : Traced(1);
  const int result = tangent_along(tracer, "derivative", of.elements, by.elements, direction, unit);
  return result == vanishes ? Traced(0) : tracer.value_of(result);
}

Traced vectors::gradient(Traced of, AnyVector by) {
  Tracer& tracer = Tracer::current();
  Trace& trace = tracer.trace();
  const Traced direction = tracer.apply(
      {.label = "unknown", .instance = -trace.nodes.size(), .kind = Action::Kind::unknown});
  const int first = tracer.node_of(direction);
  const int last = tangent_along(tracer, "gradient", of, by.elements, direction);
  if (last == vanishes) return 0;

  Adjoints adjoints(trace.nodes);
  adjoints.add(last, trace.nodes.constant(1));
  const std::set<int> path = path_between(trace, first, last);
  for (auto node = path.rbegin(); *node != first; ++node) {
    if (trace.application_of(*node) == nullptr) {
      adjoints.propagate(*node);
    } else {
      transpose(tracer, adjoints, *node);
    }
  }
  const int result = adjoints.total(first);
  return result == vanishes ? Traced(0) : tracer.value_of(result);
}

}  // namespace kinglet::detail
