#include "src/formats/onnx/interpreter.hpp"

#include <algorithm>

#include "src/base/quoted.hpp"
#include "src/formats/onnx/operators.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

std::size_t weight_of(const Graph& graph);

// What it costs to look at, beyond a usual node: long lists and names, and subgraphs.
std::size_t extra_weight_of(const GraphNode& node) {
  std::size_t letters = 0;
  std::size_t weight = 0;
  for (const std::string& name : node.inputs) letters += 16 + name.size();
  for (const std::string& name : node.outputs) letters += 16 + name.size();
  for (const auto& [name, attribute] : node.attributes) {
    const auto length = [](const auto& list) -> std::size_t {
      if constexpr (requires { list.size(); }) return list.size();
      return 0;
    };
    letters += 16 + name.size() + 8 * std::visit(length, attribute);
    if (const auto* inner = std::get_if<Subgraph>(&attribute)) weight += weight_of(**inner);
  }
  return weight + letters / 1024;
}

// Of one run through it, in nodes.
std::size_t weight_of(const Graph& graph) {
  std::size_t weight =
      1 + graph.nodes.size() + graph.outputs.size() + graph.initializers.size() / 16;
  for (const GraphNode& node : graph.nodes) weight += extra_weight_of(node);
  return weight;
}

// One run through a graph. A constant is in memory from its first use to its last.
struct Scope {
  NamedValues values;
  Scope* outer = nullptr;                 // around an If's or a Loop's body
  const Attributes* arguments = nullptr;  // of the function that it is in
  std::string path = {};                  // to it, for messages
  int depth = 0;
};

class Interpreter {
 public:
  Interpreter(const Graph& model, Import& import, Obstacles& obstacles)
      : model_(model),
        import_(import),
        obstacles_(obstacles),
        work_left_(import.limits.header_bytes / bytes_per_node) {}

  SymbolicValues run(const Graph& graph, Scope scope, const NameList& outputs) {
    spend(weight_of(graph));
    scope.values.insert(graph.initializers.begin(), graph.initializers.end());
    NameCounts uses;
    const std::vector<std::size_t> needed = needed_nodes(graph, outputs, uses);
    NameCounts uses_left = uses;
    for (const std::size_t index : needed) {
      const GraphNode& node = graph.nodes[index];
      const bool is_last = scope.depth == 0 && !node.outputs[0].empty() &&
                           node.outputs[0] == outputs.back() && uses[outputs.back()] == 1;
      try {
        run_node(node, scope, uses, is_last);
      } catch (const Error& error) {
        if (work_left_ < 0) throw;
        report(node, index, scope, error.what());
      } catch (const Blocked&) {  // NOLINT(bugprone-empty-catch): its obstacle is listed
      }
      for (const std::string& name : node.outputs) scope.values.try_emplace(name, Blocked{});
      for (const std::string& name : names_read_by(node)) {
        const auto own = scope.values.find(name);
        if (--uses_left[name] == 0 && own != scope.values.end()) own->second = Blocked{};
      }
    }
    SymbolicValues results;
    for (const std::string& name : outputs) results.push_back(look_up(scope, name));
    return results;
  }

 private:
  static constexpr std::int64_t bytes_per_node = 20;

  void spend(std::size_t nodes) {
    work_left_ -= static_cast<std::int64_t>(nodes);
    if (work_left_ >= 0) return;
    fail(
        "it has too many nodes, with those of each call and each round of a loop; for a file that "
        "you trust, raise --header-bytes");
  }

  const SymbolicValue& look_up(Scope& start, const std::string& name) {
    for (Scope* scope = &start; scope != nullptr; scope = scope->outer) {
      const auto found = scope->values.find(name);
      if (found == scope->values.end()) continue;
      if (auto* constant = std::get_if<Constant>(&found->second); constant && (*constant)->fetch) {
        if (scope->depth > 0) import_.steps.reserve(count_of((*constant)->shape));  // for each run
        *constant = fetched(*constant);
      }
      return found->second;
    }
    fail("no earlier node gives {}", quoted_name(name));
  }

  static GraphNode with_arguments(GraphNode node, const Scope& scope) {
    for (auto entry = node.attributes.begin(); entry != node.attributes.end();) {
      const auto* reference = std::get_if<AttributeReference>(&entry->second);
      if (reference != nullptr && scope.arguments != nullptr) {
        const auto given = scope.arguments->find(reference->name);
        if (given == scope.arguments->end()) {
          entry = node.attributes.erase(entry);
          continue;
        }
        entry->second = given->second;
      }
      ++entry;
    }
    return node;
  }

  SymbolicValues run_inner(const Graph& body, Scope scope, SymbolicValues inputs) {
    if (scope.depth > import_.limits.nesting) {
      fail(
          "functions and subgraphs nest more than {} deep; for a file that you trust, raise "
          "--nesting",
          std::int64_t{import_.limits.nesting});
    }
    if (inputs.size() > body.inputs.size())
      fail("its body takes only {} inputs", body.inputs.size());
    inputs.resize(body.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) scope.values[body.inputs[i].name] = inputs[i];
    SymbolicValues results = run(body, std::move(scope), names_of(body.outputs));
    if (std::ranges::count(results, 0U, &SymbolicValue::index) != 0)
      fail("its body gives no value");
    return results;
  }

  void run_node(const GraphNode& written, Scope& scope, const NameCounts& uses, bool is_last) {
    const GraphNode node = with_arguments(written, scope);
    if (scope.arguments != nullptr) spend(extra_weight_of(node));
    Call call{node, import_, {}, model_.opset, {}, {}, is_last};
    for (const std::string& name : node.inputs) {
      call.inputs.push_back(name.empty() ? SymbolicValue() : look_up(scope, name));
      call.is_only_reader.push_back(!name.empty() && uses.at(name) == 1);
    }
    for (const std::string& name : node.outputs) call.wanted.push_back(uses.contains(name));
    const std::string path = scope.path + label_of(node) + ", ";
    call.run_subgraph = [&](const Graph& body, SymbolicValues inputs) {
      return run_inner(body, {{}, &scope, scope.arguments, path, scope.depth + 1},
                       std::move(inputs));
    };
    SymbolicValues results;
    if (const auto known = model_.functions.find({node.domain, node.type});
        known != model_.functions.end()) {
      Attributes arguments = node.attributes;
      arguments.insert(known->second.defaults.begin(), known->second.defaults.end());
      results = run_inner(*known->second.body, {{}, nullptr, &arguments, path, scope.depth + 1},
                          call.inputs);
    } else {
      results = run_operator(call);
    }
    for (std::size_t output = 0; output < node.outputs.size(); ++output) {
      if (!call.wants(output)) continue;
      const std::string name = quoted_name(node.outputs[output]);
      if (output >= results.size()) fail("its output {}, {}, is not supported", output + 1, name);
      if (!scope.values.try_emplace(node.outputs[output], results[output]).second) {
        fail("its output {} is already defined", name);
      }
    }
  }

  static std::string label_of(const GraphNode& node) {
    const std::string type = quoted_name(node.type);
    return fmt::format("{} ({})", quoted_name(node.name.empty() ? node.outputs[0] : node.name),
                       type.substr(1, type.rfind('"') - 1));
  }

  // A reason brings its own remedy after a semicolon, or gets the general one.
  void report(const GraphNode& node, std::size_t index, const Scope& scope,
              const std::string& reason) {
    std::string remedy =
        reason.find("; ") == std::string::npos ? "; export the model without it" : "";
    for (const std::string& name : node.inputs) {
      const auto input = scope.values.find(name);
      if (remedy.empty() || scope.depth > 0 || name.empty() || input == scope.values.end())
        continue;
      if (std::holds_alternative<Constant>(input->second)) continue;
      if (std::ranges::count(model_.inputs, name, &GraphPort::name) > 0) continue;
      remedy += fmt::format(", or stop before it with --output {}", quoted_name(name));
      break;
    }
    obstacles_.add(fmt::format("{}{}node {} {}", scope.depth > 0 ? "in " : "", scope.path,
                               index + 1, label_of(node)),
                   reason + remedy, node.type + reason);
  }

  const Graph& model_;
  Import& import_;
  Obstacles& obstacles_;
  std::int64_t work_left_;
};

}  // namespace

SymbolicValues interpret(const Graph& graph, NamedValues inputs, const NameList& outputs,
                         Import& import, Obstacles& obstacles) {
  return Interpreter(graph, import, obstacles).run(graph, {std::move(inputs)}, outputs);
}

}  // namespace kinglet::detail::onnx_graph
