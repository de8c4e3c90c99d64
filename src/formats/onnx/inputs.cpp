#include "src/formats/onnx/inputs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "src/base/quoted.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

std::string axis_name(const GraphPort& port, std::size_t axis) {
  return axis < port.axis_names.size() ? port.axis_names[axis] : "";
}

bool can_hold(ElementType type, double value) {
  using enum ElementType;
  if (type == boolean) return value == 0 || value == 1;
  if (!is_integer(type))
    return type == float64 || std::abs(value) <= std::numeric_limits<float>::max();
  const double range = std::ldexp(1, 8 * static_cast<int>(bytes_of(type)));
  const bool is_signed = type == int8 || type == int16 || type == int32 || type == int64;
  // The largest integer of 64 bits is read as the next power of two.
  return is_signed ? value >= -range / 2 && value <= range / 2 - 1
                   : value >= 0 && value <= range - 1;
}

class InputBinder {
 public:
  InputBinder(const Graph& graph, const ImportOptions& options) : options_(options) {
    for (const auto& [name, shape] : options.shapes) {
      const GraphPort& port = input_named(graph, name, "--shape");
      const Integers own = port.shape.value_or(Integers(shape.size(), open_size));
      const auto fits = [](std::int64_t size, std::int64_t given) {
        return size == open_size || size == given;
      };
      if (!std::ranges::equal(own, shape, fits)) {
        fail("--shape gives {} the shape {}, but it has {}", quoted_name(name),
             fmt::join(shape, "x"), own.empty() ? "no axes" : sizes_text(own, "?"));
      }
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        sizes_[axis_name(port, axis)] = shape[axis];
    }
    sizes_.erase("");
    for (const auto& [name, values] : options.fixed) input_named(graph, name, "--fix");
    for (const GraphPort& port : graph.inputs) first_axes_.push_back(axis_name(port, 0));
    std::ranges::sort(first_axes_);
  }

  [[nodiscard]] GraphInput variable(const GraphPort& port) const {
    if (bytes_of(port.type) == 0) {
      fail("it holds {}; export a model that takes tensors of numbers", type_name(port.type));
    }
    if (const auto given = options_.shapes.find(port.name); given != options_.shapes.end()) {
      return {port.name, port.type, given->second};
    }
    if (!port.shape) fail("it has no shape; pass --shape {}=SIZES", quoted_name(port.name));
    GraphInput input{port.name, port.type, *port.shape};
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      const auto known = sizes_.find(axis_name(port, axis));
      if (input.shape[axis] == open_size && known != sizes_.end())
        input.shape[axis] = known->second;
    }
    if (const std::optional axis = batch_axis(port, input.shape)) {
      input.shape[*axis] = 1;
      if (options_.shapes.empty()) input.batch = BatchPlace{*axis};
    }
    const auto open = std::ranges::find(input.shape, open_size);
    if (open == input.shape.end()) return input;
    fail("axis {} has no fixed size; pass --shape {}={}, with a size for each N",
         open - input.shape.begin(), quoted_name(port.name), sizes_text(input.shape, "N"));
  }

  [[nodiscard]] Constant fixed(GraphPort port, const FileLimits& limits) const {
    Numbers values = options_.fixed.at(port.name);
    if (!port.shape) port.shape = values.size() == 1 ? Integers{} : Integers{open_size};
    if (port.shape == Integers{open_size} && values.size() > 1) port.shape = {std::ssize(values)};
    const Integers shape = variable(port).shape;
    const std::int64_t count = count_of(shape);
    if (count > limits.workspace_bytes / 8)
      fail("it has {} values; raise --workspace-bytes", count);
    if (values.size() == 1) values.resize(static_cast<std::size_t>(count), Numbers(values)[0]);
    if (std::ssize(values) != count) {
      fail("--fix gives it {} values; give one, or all {}", values.size(), count);
    }
    for (double& value : values) {
      if (is_integer(port.type) && value != std::trunc(value)) {
        fail("--fix gives it {}, but it holds {}; give whole numbers", value, type_name(port.type));
      }
      if (!can_hold(port.type, value)) {
        fail("--fix gives it {}; give numbers in the range of {}", value, type_name(port.type));
      }
      if (port.type == ElementType::float32) value = static_cast<float>(value);
    }
    return make_constant({port.type, shape, std::move(values)});
  }

 private:
  static const GraphPort& input_named(const Graph& graph, const std::string& name,
                                      std::string_view option) {
    std::string names;
    for (const GraphPort& port : graph.inputs) {
      if (port.name == name) return port;
      names += ' ' + quoted_name(port.name);
    }
    fail("{} names {}, but the inputs are{}", option, quoted_name(name), names);
  }

  static std::string sizes_text(const Integers& shape, const char* open) {
    std::vector<std::string> sizes;
    for (const std::int64_t size : shape)
      sizes.push_back(size == open_size ? open : std::to_string(size));
    return fmt::format("{}", fmt::join(sizes, "x"));
  }

  // An open axis: the one that is called so, the first, or one with the name of another's first.
  [[nodiscard]] std::optional<std::size_t> batch_axis(const GraphPort& port,
                                                      const Integers& shape) const {
    std::optional<std::size_t> best;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != open_size) continue;
      const std::string name = axis_name(port, axis);
      if (name.find("batch") != name.npos || name.find("Batch") != name.npos) return axis;
      const bool is_shared = !name.empty() && std::ranges::binary_search(first_axes_, name);
      if (!best && (axis == 0 || is_shared)) best = axis;
    }
    return best;
  }

  const ImportOptions& options_;
  std::map<std::string, std::int64_t> sizes_;  // of the named axes that --shape has settled
  std::vector<std::string> first_axes_;
};

// A single axis of fixed size is one sample, not a batch.
std::int64_t common_first_axis(const std::vector<GraphInput>& inputs) {
  bool has_more_axes = false;
  for (const GraphInput& input : inputs) {
    if (input.batch || input.shape.empty() || input.shape[0] != inputs[0].shape[0]) return 1;
    has_more_axes |= input.shape.size() > 1;
  }
  return has_more_axes ? inputs[0].shape[0] : 1;
}

}  // namespace

BoundInputs bind_inputs(const Graph& graph, const ImportOptions& options, const NameCounts* uses,
                        const FileLimits& limits, Obstacles& obstacles) {
  const InputBinder binder(graph, options);
  BoundInputs bound;
  for (const GraphPort& port : graph.inputs) {
    if (uses != nullptr && !uses->contains(port.name)) continue;
    try {
      if (options.fixed.contains(port.name)) {
        bound.others[port.name] = binder.fixed(port, limits);
        continue;
      }
      const GraphInput input = binder.variable(port);
      if (count_of(input.shape) == 0) fail("it is empty; pass --fix {}=0", quoted_name(port.name));
      bound.variable.push_back(input);
    } catch (const Error& error) {
      obstacles.add("input " + quoted_name(port.name), error.what());
      bound.others[port.name] = Blocked{};
    }
  }
  if (options.shapes.empty()) bound.fixed_batch = common_first_axis(bound.variable);
  return bound;
}

}  // namespace kinglet::detail::onnx_graph
