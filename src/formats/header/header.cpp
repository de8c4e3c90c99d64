#include "src/formats/header/header.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "src/base/fail.hpp"
#include "src/base/quoted.hpp"
#include "src/base/shape_text.hpp"
#include "src/expression/known_activations.hpp"
#include "src/formats/header/taken_names.hpp"
#include "src/graph/lowering.hpp"

namespace kinglet::detail {
namespace {

using Texts = std::vector<std::string>;

std::string joined(const Texts& texts, std::string_view separator) {
  std::string text;
  for (const std::string& part : texts) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

std::string with_arguments(std::string_view name, const Texts& arguments) {
  return fmt::format("kl::{}<{}>", name, joined(arguments, ", "));
}

std::string size_text(PerAxis size) {
  if (size.height == size.width) return std::to_string(size.width);
  return fmt::format("kl::Size{{{}, {}}}", size.height, size.width);
}

void add_options(const Sliding& sliding, PerAxis usual_stride, Texts& arguments) {
  const std::string stride = size_text(sliding.stride);
  const std::string dilation = size_text(sliding.dilation);
  Texts pads{size_text(sliding.pad_before), size_text(sliding.pad_after)};
  if (pads[0] == pads[1]) pads.pop_back();
  if (stride != size_text(usual_stride)) arguments.push_back(with_arguments("Stride", {stride}));
  if (pads != Texts{"0"}) arguments.push_back(with_arguments("Pad", pads));
  if (dilation != "1") arguments.push_back(with_arguments("Dilation", {dilation}));
}

std::string pool_text(std::string_view name, const AvgPoolSpec& spec) {
  Texts arguments{size_text(spec.sliding.kernel)};
  add_options(spec.sliding, spec.sliding.kernel, arguments);
  if (spec.ceil_mode) arguments.emplace_back("kl::CeilMode");
  if (!spec.counts_padding) arguments.emplace_back("kl::ExcludePad");
  return with_arguments(name, arguments);
}

// Spells layers as types, and collects the functors that they need.
class TypeWriter {
 public:
  std::string functors;

  Texts types_of(std::span<const LayerDescription> layers, std::size_t indent) {
    Texts types;
    for (const LayerDescription& layer : layers) {
      const Texts activation =
          layer.activation ? Texts{activation_type(*layer.activation)} : Texts();
      if (const auto* dense = std::get_if<DenseSpec>(&layer.spec)) {
        types.push_back(linear_type("Dense", {std::to_string(dense->outputs)}, activation,
                                    {.has_bias = dense->has_bias}));
      } else if (const auto* conv = std::get_if<ConvSpec>(&layer.spec)) {
        const Texts sizes{std::to_string(conv->channels), size_text(conv->sliding.kernel)};
        types.push_back(linear_type("Conv", sizes, activation, *conv));
      } else {
        if (!std::holds_alternative<ApplySpec>(layer.spec))
          types.push_back(plain_type(layer, indent));
        if (layer.activation) types.push_back(with_arguments("Apply", activation));
      }
    }
    return types;
  }

  static std::string list_type(std::string_view name, const Texts& entries, std::size_t indent) {
    const std::string new_line = "\n" + std::string(indent, ' ');
    return fmt::format("kl::{}<{}{}>", name, entries.empty() ? "" : new_line,
                       joined(entries, "," + new_line));
  }

 private:
  std::string activation_type(const Expression& function) {
    const bool is_finite = std::ranges::all_of(function.nodes, is_finite_number, &Node::value);
    if (const auto name = built_in_name(function); name && is_finite) return "kl::" + *name;
    const auto [entry, is_new] = known_.try_emplace(functor_text(function, ""),
                                                    fmt::format("Activation{}", known_.size() + 1));
    if (is_new) functors += functor_text(function, entry->second);
    return entry->second;
  }

  static std::string linear_type(std::string_view name, Texts arguments, const Texts& activation,
                                 const ConvSpec& options) {
    arguments.insert(arguments.end(), activation.begin(), activation.end());
    add_options(options.sliding, 1, arguments);
    if (options.groups != 1)
      arguments.push_back(with_arguments("Groups", {std::to_string(options.groups)}));
    if (!options.has_bias) arguments.emplace_back("kl::NoBias");
    return with_arguments(name, arguments);
  }

  std::string plain_type(const LayerDescription& layer, std::size_t indent) {
    if (const auto* pool = std::get_if<MaxPoolSpec>(&layer.spec)) {
      return pool_text("MaxPool", {pool->sliding, pool->ceil_mode});
    }
    if (const auto* pool = std::get_if<AvgPoolSpec>(&layer.spec))
      return pool_text("AvgPool", *pool);
    if (const auto* custom = std::get_if<CustomSpec>(&layer.spec)) {
      fail("the layer {} is a user's own, whose code no file holds", quoted_name(custom->name));
    }
    if (std::holds_alternative<ResidualSpec>(layer.spec)) {
      return list_type("Residual", types_of(layer.body, indent + 4), indent + 4);
    }
    return "kl::" + std::visit([](const auto& spec) { return name_of(spec); }, layer.spec);
  }

  std::map<std::string, std::string> known_;  // the name of each functor, by its text
};

void append_weights(const StoredModel& model, std::string_view real, std::string& text) {
  if (model.values.empty()) {
    text += fmt::format("inline constexpr std::span<const {}> weights;\n", real);
    return;
  }
  text +=
      fmt::format("inline constexpr std::array<{}, {}> weights = {{", real, model.values.size());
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

constexpr const char* before_weights =
    R"(// Written by `kinglet convert`. It needs Kinglet's headers, and nothing to link.
#pragma once

#include <array>
#include <bit>
#include <initializer_list>
#include <kinglet/embed.hpp>
#include <span>
#include <string_view>

namespace {name} {{

namespace kl = ::kinglet;

{functors}using Net = {net};

/// Net without a final Softmax or LogSoftmax, for further training.
using Logits = {logits};

{classes}/// The parameters, then each Normalize's means, scales and shifts.
)";

constexpr const char* after_weights = R"(
// Files that are built for different instruction sets each keep their own copy.
inline namespace KINGLET_EMBED_ARCHITECTURE {{

using Workspace = kl::embed::Workspace<Net, {real}>;

/// Writes the outputs of the samples in `x` to `y`, and returns false if their sizes do not fit.
template <class X = std::initializer_list<{real}>, class Y>
bool predict(const X& x, Y&& y) noexcept {{
  return kl::embed::predict<Net>(weights, x, y);
}}

/// The same in the caller's memory, rather than on the stack.
template <class X = std::initializer_list<{real}>, class Y>
bool predict(const X& x, Y&& y, Workspace& workspace) noexcept {{
  return kl::embed::predict<Net>(weights, x, y, workspace);
}}

}}  // namespace KINGLET_EMBED_ARCHITECTURE
}}  // namespace {name}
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
  const std::string net = TypeWriter::list_type("Chain", entries, indent);
  const bool has_softmax = entries.back() == "kl::Softmax" || entries.back() == "kl::LogSoftmax";
  entries.pop_back();
  const std::string logits = has_softmax ? TypeWriter::list_type("Chain", entries, indent) : "Net";
  const char* const real = model.is_double ? "double" : "float";
  std::string text =
      fmt::format(fmt::runtime(before_weights), fmt::arg("name", name),
                  fmt::arg("functors", writer.functors), fmt::arg("net", net),
                  fmt::arg("logits", logits), fmt::arg("classes", classes_text(model.classes)));
  append_weights(model, real, text);
  text += fmt::format(fmt::runtime(after_weights), fmt::arg("name", name), fmt::arg("real", real));
  return text;
}

}  // namespace kinglet::detail
