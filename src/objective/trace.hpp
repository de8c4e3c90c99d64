#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "src/expression/builder.hpp"
#include "src/graph/plan.hpp"

namespace kinglet::detail {

// A Model or a Variable that an objective calls.
struct Source {
  std::shared_ptr<void> state;  // its ModelState, which holds the plan
  const Plan* plan = nullptr;
  int differentiated_norm = 0;  // a BatchNorm layer that a derivative passes through
};

// Whatever is not one element-wise operator, apart from the values that it is applied to.
struct Action {
  enum class Kind {
    primitive,
    input,    // the graph's, which is the first argument
    targets,  // the graph's, which are the other arguments one after another
    name,     // the first operand, as the user wrote it from the others
    winners,  // the second output of its operand, a WindowMax
    unknown   // the variable of a linear function, which `gradient` transposes
  };

  // Actions that agree in these three are one.
  std::string label;
  int source = -1;   // which its offsets and its function refer to
  int instance = 0;  // of one that differs each time, in the order written

  Primitive primitive = {};
  Value result = {};
  std::vector<int> operand_sizes = {};
  int layer = 0;
  Kind kind = Kind::primitive;
};

struct Application {
  int action = 0;
  std::vector<int> operands;  // nodes
  int decomposition = -1;     // an equal node of simpler parts, once a derivative has needed it
};

// An objective as one expression, whose nodes stand for whole vectors. Its inputs are the results
// of applications. Equal nodes and equal applications are kept once.
struct Trace {
  ExpressionBuilder nodes;
  std::vector<Action> actions;
  std::vector<Application> applications;
  std::vector<Source> sources;
  std::vector<double> constants;
  int input_size = 0;
  int target_size = 0;
  int result = -1;
  int result_size = 0;
  bool has_derivative = false;

  // Null for a node that is an operator or a constant. It lasts until something is applied.
  [[nodiscard]] const Application* application_of(int node) const;
  [[nodiscard]] const Action& action_of(const Application& application) const {
    return actions[static_cast<std::size_t>(application.action)];
  }
  [[nodiscard]] std::vector<int> operands_of(int node) const;

  int add_action(Action action);
  int apply(int action, std::vector<int> operands);
  int new_instance() { return ++instances_; }

  // Of the result's structure, whatever the order in which a compiler evaluated its parts.
  [[nodiscard]] std::uint64_t fingerprint() const;

 private:
  std::map<std::tuple<std::string, int, int>, int> known_actions_;
  std::map<std::pair<int, std::vector<int>>, int> known_applications_;
  int instances_ = 0;
};

// Calls `visit(node)` once for `last` and each node that it needs, operands first, and without
// recursion. `operands(node)` says which those are; nodes that `is_done` are left out, and `visit`
// must make its node so.
template <class Operands, class IsDone, class Visit>
void visit_operands_first(int last, const Operands& operands, const IsDone& is_done,
                          const Visit& visit) {
  std::vector<std::pair<int, bool>> stack{{last, false}};
  while (!stack.empty()) {
    const auto [node, is_ready] = stack.back();
    stack.pop_back();
    if (is_done(node)) continue;
    if (is_ready) {
      visit(node);
      continue;
    }
    stack.emplace_back(node, true);
    const std::vector<int> needed = operands(node);
    for (auto each = needed.rbegin(); each != needed.rend(); ++each)
      stack.emplace_back(*each, false);
  }
}

}  // namespace kinglet::detail
