// The branches of a join start at its fork, the last step through which all its operands pass.
// Whatever was placed before, in whichever branch, is recalled.

#include "src/formats/onnx/arrange.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "src/graph/layer_kinds.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

using StepList = std::vector<std::size_t>;
constexpr std::size_t no_step = std::numeric_limits<std::size_t>::max();

// Joins further inside are written one after another, which reads better and compiles sooner.
constexpr std::int64_t deepest_branches = 4;

class Arranger {
 public:
  Arranger(Steps& steps, std::int64_t most_nesting)
      : steps_(steps), most_nesting_(most_nesting), facts_(steps.size()) {
    facts_[0] = {.varies = true, .is_placed = true};
  }

  Arrangement run(std::size_t output) && {
    share_activations(missing_for(output));
    for (const std::size_t step : missing_for(output)) find_fork(step);
    result_.sequence = branch_to(output, 0, 0);
    return std::move(result_);
  }

 private:
  struct Facts {
    std::size_t fork = no_step;  // for a step that is no join, its operand
    std::size_t depth = 0;       // along the forks
    bool varies = false;         // with the input
    bool is_placed = false;
  };
  struct Cursor {
    std::vector<PlacedStep> sequence;
    std::size_t current;
    std::int64_t nesting;
  };

  // The step and those that it needs, operands first, as far as they are not placed.
  StepList missing_for(std::size_t last) {
    StepList order;
    std::set<std::size_t> seen;
    std::vector<std::pair<std::size_t, std::size_t>> path;  // each with its next operand
    if (!facts_[last].is_placed) path.emplace_back(last, 0);
    while (!path.empty()) {
      const std::size_t step = path.back().first;
      if (path.back().second == steps_[step].operands.size()) {
        order.push_back(step);
        path.pop_back();
        continue;
      }
      const std::size_t operand = steps_[step].operands[path.back().second++];
      if (!facts_[operand].is_placed && seen.insert(operand).second) path.emplace_back(operand, 0);
    }
    return order;
  }

  void share_activations(const StepList& needed) {
    std::map<std::pair<std::size_t, int>, std::size_t> applies;
    for (const std::size_t step : needed) {
      if (steps_[step].function != 0)
        applies[{steps_[step].operands[0], steps_[step].function}] = step;
    }
    std::pair earlier{no_step, no_step};  // its operand, and itself
    for (const auto& [key, step] : applies) {
      if (key.first == earlier.first) steps_.continue_activation(step, earlier.second);
      earlier = {key.first, step};
    }
  }

  void find_fork(std::size_t step) {
    const StepList& operands = steps_[step].operands;
    std::size_t fork = no_step;
    std::int64_t walked = 0;
    for (std::size_t operand : operands) {
      if (!facts_[operand].varies) continue;
      if (fork == no_step) fork = operand;
      for (; fork != operand; ++walked) {
        std::size_t& deeper = facts_[fork].depth > facts_[operand].depth ? fork : operand;
        deeper = facts_[deeper].fork;
      }
    }
    steps_.reserve(walked / 16);
    if (fork != no_step) {
      facts_[step] = {fork, facts_[fork].depth + 1, true};
    } else if (!operands.empty()) {
      facts_[step].fork = is_join(step) ? no_step : operands[0];
    }
  }

  bool is_join(std::size_t step) { return has_branches(steps_[step].layer.spec); }

  bool is_skip_connection(std::size_t step) {
    const StepList& operands = steps_[step].operands;
    return steps_[step].is<AddSpec>() && operands.size() == 2 && operands[0] == facts_[step].fork &&
           steps_[operands[0]].output == steps_[operands[1]].output;
  }

  // A Residual is one container, and any other join has a Block for each branch.
  std::int64_t levels_of(std::size_t join) { return is_skip_connection(join) ? 1 : 2; }

  void go_to(std::size_t step, Cursor& cursor) {
    if (std::exchange(cursor.current, step) == step) return;
    cursor.sequence.push_back({step, PlacedStep::Role::recall});
    result_.kept.try_emplace(step, result_.kept.size());
  }

  void place_path_to(std::size_t end, Cursor& cursor) {
    StepList path;
    for (std::size_t step = end; step != no_step && !facts_[step].is_placed;) {
      path.push_back(std::exchange(step, facts_[step].fork));
    }
    for (auto step = path.rbegin(); step != path.rend(); ++step) place(*step, cursor);
  }

  std::vector<PlacedStep> branch_to(std::size_t end, std::size_t start, std::int64_t nesting) {
    Cursor cursor{{}, start, nesting};
    place_path_to(end, cursor);
    go_to(end, cursor);
    return std::move(cursor.sequence);
  }

  // If the joins in this one's branches would nest too deeply, they go before it.
  void unnest(std::size_t join, Cursor& cursor) {
    const std::int64_t most =
        is_skip_connection(join) ? most_nesting_ : std::min(most_nesting_, deepest_branches);
    const std::int64_t room = most - cursor.nesting - levels_of(join);
    if (room >= 2) return;
    StepList inner = missing_for(join);
    inner.pop_back();
    std::erase_if(inner, [&](std::size_t step) { return !is_join(step); });
    if (std::ranges::all_of(inner, [&](std::size_t step) { return levels_of(step) <= room; }))
      return;
    for (const std::size_t step : inner) place_path_to(step, cursor);
  }

  void place(std::size_t step, Cursor& cursor) {
    const StepList& operands = steps_[step].operands;
    PlacedStep placed{step};
    if (is_join(step)) unnest(step, cursor);
    if (is_skip_connection(step)) {
      go_to(operands[0], cursor);
      placed.role = PlacedStep::Role::residual;
      placed.branches.push_back(branch_to(operands[1], operands[0], cursor.nesting + 1));
    } else if (is_join(step)) {
      for (const std::size_t operand : operands) {
        placed.branches.push_back(branch_to(operand, cursor.current, cursor.nesting + 2));
      }
    } else if (!operands.empty()) {
      go_to(operands[0], cursor);
    }
    cursor.sequence.push_back(std::move(placed));
    cursor.current = step;
    facts_[step].is_placed = true;
  }

  Steps& steps_;
  std::int64_t most_nesting_;
  std::vector<Facts> facts_;
  Arrangement result_;
};

}  // namespace

Arrangement arrange(Steps& steps, std::size_t output, std::int64_t most_nesting) {
  return Arranger(steps, most_nesting).run(output);
}

}  // namespace kinglet::detail::onnx_graph
