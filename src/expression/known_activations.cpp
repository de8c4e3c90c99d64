#include "src/expression/known_activations.hpp"

#include <fmt/format.h>

#include <kinglet/activations.hpp>
#include <vector>

namespace kinglet::detail {
namespace {

std::vector<double> constants_in(const Expression& function) {
  std::vector<double> constants;
  for (const Node& node : function.nodes) {
    if (node.op == Operator::constant) constants.push_back(node.value);
  }
  return constants;
}

// The first of `candidates` for which `family(x, candidate)` is the function.
template <class Family>
std::optional<double> find_setting(const Expression& function,
                                   const std::vector<double>& candidates, const Family& family) {
  constexpr std::size_t most_nodes = 16;  // each candidate is traced, and a file may have thousands
  if (function.nodes.size() > most_nodes) return std::nullopt;
  for (const double setting : candidates) {
    if (function == trace_activation([&](Traced x) { return family(x, setting); })) return setting;
  }
  return std::nullopt;
}

std::optional<double> exponent_of(const Expression& function) {
  // A whole exponent leaves no constant behind.
  constexpr int largest_whole = 16;
  const Operator last = function.nodes.back().op;
  std::vector<double> candidates;
  if (last == Operator::pow) candidates = constants_in(function);
  if (last == Operator::multiply || last == Operator::divide || last == Operator::constant) {
    for (int whole = -largest_whole; whole <= largest_whole; ++whole) candidates.push_back(whole);
  }
  return find_setting(function, candidates,
                      [](Traced x, double power) { return traced::pow(x, power); });
}

}  // namespace

std::optional<double> leaky_slope(const Expression& function) {
  return find_setting(function, constants_in(function), leaky_relu<Traced>);
}

std::optional<std::string> built_in_name(const Expression& function) {
#define KINGLET_KNOW(Name) \
  if (computes<Name>(function)) return #Name
  KINGLET_KNOW(Identity);
  KINGLET_KNOW(Relu);
  KINGLET_KNOW(Relu6);
  KINGLET_KNOW(Tanh);
  KINGLET_KNOW(Sigmoid);
  KINGLET_KNOW(Elu);
  KINGLET_KNOW(Gelu);
  KINGLET_KNOW(GeluTanh);
  KINGLET_KNOW(Silu);
  KINGLET_KNOW(Softplus);
  KINGLET_KNOW(Sin);
  KINGLET_KNOW(Exp);
#undef KINGLET_KNOW
  if (const auto slope = leaky_slope(function)) return fmt::format("LeakyRelu<{}>", *slope);
  if (const auto exponent = exponent_of(function)) return fmt::format("Pow<{}>", *exponent);
  return std::nullopt;
}

}  // namespace kinglet::detail
