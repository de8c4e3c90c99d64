#include "src/formats/header/header.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "src/base/fail.hpp"
#include "src/base/quoted.hpp"
#include "src/base/shape_text.hpp"
#include "src/expression/known_activations.hpp"
#include "src/formats/header/taken_names.hpp"
#include "src/formats/safetensors/ports.hpp"
#include "src/graph/layer_kinds.hpp"
#include "src/graph/make_plan.hpp"
#include "src/graph/spelling.hpp"

namespace kinglet::detail {
namespace {

using Texts = std::vector<std::string>;

std::string list_type(std::string_view name, const Texts& entries, std::size_t indent) {
  const std::string new_line = "\n" + std::string(indent, ' ');
  return fmt::format("{}<{}{}>", name, entries.empty() ? "" : new_line,
                     fmt::join(entries, "," + new_line));
}

// Spells layers as types, and collects the functors that they need.
class TypeWriter {
 public:
  std::string functors;

  Texts types_of(std::span<const LayerDescription> layers, std::size_t indent,
                 bool are_branches = false) {
    Texts types;
    for (const LayerDescription& layer : layers) {
      Texts own = types_of(layer, indent + 4);
      if (are_branches && own.size() > 1) own = {list_type("kl::Block", own, indent + 4)};
      types.insert(types.end(), own.begin(), own.end());
    }
    return types;
  }

 private:
  // The layer, and an Apply if it has an activation that its type cannot take.
  Texts types_of(const LayerDescription& layer, std::size_t inner_indent) {
    if (const auto* custom = std::get_if<CustomSpec>(&layer.spec)) {
      fail("the layer {} is a user's own, whose code no file holds",
           quoted_name(custom->code.name));
    }
    auto [name, arguments, options, takes_functor] = spelling_of(layer.spec, "kl::");
    const std::string functor = layer.activation ? functor_type(*layer.activation) : "";
    if (layer.activation && takes_functor) arguments.push_back(functor);
    arguments.insert(arguments.end(), options.begin(), options.end());
    const Texts body = types_of(layer.body, inner_indent, has_branches(layer.spec));
    arguments.insert(arguments.end(), body.begin(), body.end());
    if (is_container(layer.spec)) {
      name = list_type(name, arguments, inner_indent);
    } else if (!arguments.empty()) {
      name += fmt::format("<{}>", fmt::join(arguments, ", "));
    }
    if (!layer.activation || takes_functor) return {name};
    return {name, fmt::format("kl::Apply<{}>", functor)};
  }

  std::string functor_type(const Expression& function) {
    const bool is_finite = std::ranges::all_of(function.nodes, is_finite_number, &Node::value);
    if (const auto name = built_in_name(function); name && is_finite && function.input_count == 1) {
      return "kl::" + *name;
    }
    const auto [entry, is_new] = known_.try_emplace(functor_text(function, ""),
                                                    fmt::format("Activation{}", known_.size() + 1));
    if (is_new) functors += functor_text(function, entry->second);
    return entry->second;
  }

  std::map<std::string, std::string> known_;  // the name of each functor, by its text
};

void append_weights(const StoredModel& model, std::string_view real, std::string& text) {
  if (model.values.empty()) {
    text += fmt::format("inline constexpr std::span<const {}> weights;\n", real);
    return;
  }
  text += fmt::format("alignas(64) inline constexpr std::array<{}, {}> weights = {{", real,
                      model.values.size());
  constexpr std::size_t room_for_the_rest = 2000;
  text.reserve(text.size() + model.values.size() * (model.is_double ? 28 : 19) + room_for_the_rest);
  const std::size_t per_line = model.is_double ? 3 : 6;
  for (std::size_t i = 0; i < model.values.size(); ++i) {
    text += i % per_line == 0 ? "\n    " : " ";
    text += number_text(model.values[i], model.is_double);
    text += ',';
  }
  text += "\n};\n";
}

std::string classes_text(const Texts& classes) {
  if (classes.empty()) return "";
  std::string text = fmt::format(
      "/// The class of each output.\ninline constexpr std::array<std::string_view, {}> classes = "
      "{{\n",
      classes.size());
  for (const std::string& name : classes) {
    text += fmt::format("    std::string_view({}, {}),\n", string_literal(name), name.size());
  }
  return text + "};\n\n";
}

std::string port_list_text(std::string_view name, const std::vector<ModelPort>& ports) {
  std::string text =
      fmt::format("inline constexpr std::array<Port, {}> {} = {{\n", ports.size(), name);
  for (const ModelPort& port : ports) {
    text += fmt::format("    Port{{std::string_view({}, {}), {}, {}}},\n",
                        string_literal(port.name), port.name.size(), port.offset, port.size);
  }
  return text + "};\n";
}

std::string sample_rate_text(std::optional<double> rate) {
  if (!rate) return "";
  return fmt::format("/// In frames a second.\ninline constexpr double sample_rate = {};\n\n",
                     number_text(*rate, true));
}

constexpr const char* before_weights =
    R"(// Written by `kinglet convert`. It needs Kinglet's headers, and nothing to link.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <initializer_list>
#include <kinglet/embed.hpp>
#include <span>
#include <string_view>

namespace {name} {{

namespace kl = ::kinglet;

{functors}using Net = {net};

/// Net without a final Softmax or LogSoftmax, for further training.
using Logits = {logits};

/// Where one of the named inputs or outputs lies in a sample.
struct Port {{
  std::string_view name;
  std::size_t offset;
  std::size_t size;
}};

{ports}
{classes}/// The parameters, then the values that each Normalize and BatchNorm stores beside them.
)";

constexpr const char* after_weights = R"(
// Files that are built for different instruction sets each keep their own copy.
inline namespace KINGLET_EMBED_ARCHITECTURE {{

using Workspace = kl::embed::Workspace<Net, {real}>;

/// Writes the outputs of the samples in `x` to `y`, and returns false if their sizes do not fit.
template <class X = std::initializer_list<{real}>, class Y>
bool predict(const X& x, Y&& y) noexcept {{
  return kl::embed::predict<Net, weights>(x, y);
}}

/// The same in the caller's memory, rather than on the stack.
template <class X = std::initializer_list<{real}>, class Y>
bool predict(const X& x, Y&& y, Workspace& workspace) noexcept {{
  return kl::embed::predict<Net, weights>(x, y, workspace);
}}
{stream}
}}  // namespace KINGLET_EMBED_ARCHITECTURE
}}  // namespace {name}
)";

constexpr const char* stream_text = R"(
/// What a stream remembers, and the memory that `process` works in. `state = {{}}` resets it.
using State = kl::embed::State<Net, {real}>;

/// Writes the outputs of the frames in `x` to `y`, and returns false if their sizes do not fit.
/// Both are [step][channel]. It compiles only if the network is causal.
template <class X = std::initializer_list<{real}>, class Y>
bool process(State& state, const X& x, Y&& y) noexcept {{
  return kl::embed::process<Net>(weights, state, x, y);
}}
)";

}  // namespace

std::string namespace_for(std::string_view stem) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  std::string name(stem);
  std::ranges::replace_if(name, [&](char c) { return !is_letter(c) && (c < '0' || c > '9'); }, '_');
  if (name.empty() || !is_letter(name[0]) || is_among(cpp_words, name)) {
    fail(
        "convert: a header's name becomes its namespace, which {} cannot be; it must start with a "
        "letter, and be no word that C++ has taken",
        quoted_name(stem));
  }
  if (is_c_library_name(name)) {
    fail(
        "convert: a header's name becomes its namespace, and the C library has taken {0}; choose "
        "another, such as {0}_net.hpp",
        name);
  }
  return name;
}

std::string header_text(const StoredModel& model, const std::string& name) {
  constexpr std::size_t indent = 4;
  const std::vector<LayerDescription>& layers = model.network.layers;
  TypeWriter writer;
  Texts entries = writer.types_of(layers, indent);
  entries.insert(entries.begin(), fmt::format("kl::Input<{}>", join(model.network.input, ", ")));
  const std::string net = list_type("kl::Chain", entries, indent);
  const bool has_softmax = entries.back() == "kl::Softmax" || entries.back() == "kl::LogSoftmax";
  entries.pop_back();
  const std::string logits = has_softmax ? list_type("kl::Chain", entries, indent) : "Net";
  const Ports ports = with_default_names(model.ports, make_plan(model.network));
  const char* const real = model.is_double ? "double" : "float";
  std::string text = fmt::format(
      fmt::runtime(before_weights), fmt::arg("name", name), fmt::arg("functors", writer.functors),
      fmt::arg("net", net), fmt::arg("logits", logits),
      fmt::arg("ports",
               port_list_text("inputs", ports.inputs) + port_list_text("outputs", ports.outputs)),
      fmt::arg("classes", classes_text(model.classes) + sample_rate_text(model.sample_rate)));
  append_weights(model, real, text);
  const std::string stream = model.network.input.rank == 2
                                 ? fmt::format(fmt::runtime(stream_text), fmt::arg("real", real))
                                 : "";
  text += fmt::format(fmt::runtime(after_weights), fmt::arg("name", name), fmt::arg("real", real),
                      fmt::arg("stream", stream));
  return text;
}

}  // namespace kinglet::detail
