#include "src/model/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <vector>

#include "src/base/shape_text.hpp"
#include "src/expression/known_activations.hpp"
#include "src/graph/make_plan.hpp"
#include "src/graph/spelling.hpp"

namespace kinglet::detail {
namespace {

using Cells = std::array<std::string, 7>;
constexpr std::array is_number{true, false, false, false, true, true, false};

// 1234567 as "1,234,567", whatever the locale.
std::string grouped(std::int64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string blank_or_grouped(std::int64_t count) { return count == 0 ? "" : grouped(count); }

std::string align(const std::vector<Cells>& rows) {
  std::array<std::size_t, is_number.size()> widths{};
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      text += is_number[i] ? padding + row[i] : row[i] + padding;
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

// By the layer's number.
std::vector<std::int64_t> flops_in_layers(const Plan& plan) {
  std::vector<std::int64_t> flops(plan.layers.size() + 1);
  for (const Operation& operation : plan.graph.operations) {
    flops.at(static_cast<std::size_t>(operation.layer)) +=
        static_cast<std::int64_t>(flops_of(operation));
  }
  return flops;
}

std::string layer_table(const NetworkDescription& network, bool shows_options) {
  const Plan plan = make_plan(network);
  std::vector<Cells> rows{{"#", "Layer", "Activation", "Output", "Parameters", "FLOPs"},
                          {"", "Input", "", join(plan.input_shape, "x"), "", ""}};
  std::int64_t all_flops = 0;
  const std::vector<std::int64_t> layer_flops = flops_in_layers(plan);
  for (std::size_t number = 0; const PlannedLayer& layer : plan.layers) {
    std::int64_t parameters = 0;
    for (const ParameterTensor& tensor : layer.tensors) parameters += tensor.shape.size();
    const std::int64_t flops = layer_flops[++number];
    all_flops += flops;
    const auto& activation = layer.description.activation;
    rows.push_back({std::to_string(number),
                    std::string(2 * static_cast<std::size_t>(layer.depth), ' ') + layer.name,
                    activation ? built_in_name(*activation).value_or("functor") : "",
                    join(layer.output, "x"), blank_or_grouped(parameters),
                    blank_or_grouped(flops)});
    if (!shows_options) continue;
    rows.back().back() =
        fmt::to_string(fmt::join(spelling_of(layer.description.spec).options, ", "));
    if (!rows.back().back().empty()) rows.front().back() = "Options";
  }
  rows.push_back({"", "Total", "", "", grouped(static_cast<std::int64_t>(plan.parameter_count)),
                  grouped(all_flops)});
  return align(rows) + "FLOPs are those of products with weights in one sample's forward pass.\n";
}

}  // namespace

std::string summary_of(const NetworkDescription& network) { return layer_table(network, false); }

std::string summary_with_options(const NetworkDescription& network) {
  return layer_table(network, true);
}

void print_summary(const NetworkDescription& network, std::ostream& stream) {
  stream << summary_of(network);
}

void print_summary(const NetworkDescription& network) { print_summary(network, std::cout); }

}  // namespace kinglet::detail
