#include "src/formats/safetensors/pairing.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/batch_norms.hpp"
#include "src/formats/safetensors/effective_weights.hpp"
#include "src/formats/safetensors/load_report.hpp"
#include "src/formats/safetensors/module_order.hpp"
#include "src/formats/safetensors/stacked_modules.hpp"

namespace kinglet::detail {
namespace {

using Layers = std::vector<StoredLayer>;

// The name's prefix and its last part.
std::pair<std::string, std::string> split_name(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos) return {"", name};
  return {name.substr(0, dot), name.substr(dot + 1)};
}

bool is_counter(const TensorEntry& tensor) {
  return split_name(tensor.name).second == batch_counter;
}

// Returns false unless the file has exactly the names that the layers have.
bool pair_by_name(Layers& layers, const Tensors& tensors) {
  std::map<std::string, const TensorEntry*> left;
  for (const TensorEntry* tensor : tensors) left[tensor->name] = tensor;
  for (StoredLayer& layer : layers) {
    layer.group = {layer.prefix};
    for (const auto& [name, shape] : layer.shapes) {
      const auto found = left.extract(layer.prefix + '.' + name);
      if (!found) return false;
      layer.group->tensors[name] = found.mapped();
    }
  }
  return std::ranges::all_of(left, [](const auto& entry) { return is_counter(*entry.second); });
}

Groups group_by_prefix(const Tensors& tensors) {
  constexpr std::size_t longest_name = 1000;  // each is compared with those of all layers
  std::map<std::string, std::size_t> places;
  Groups groups;
  for (const TensorEntry* tensor : tensors) {
    if (is_counter(*tensor)) continue;
    if (tensor->name.size() > longest_name) {
      fail("the name of tensor {} has more than {} bytes; shorten it", in_quotes(tensor->name),
           longest_name);
    }
    const auto [prefix, name] = split_name(tensor->name);
    const auto [place, is_new] = places.try_emplace(prefix, groups.size());
    if (is_new) groups.push_back({prefix});
    if (!groups[place->second].tensors.emplace(name, tensor).second) {
      fail("tensor {} is one too many; rename or remove it", in_quotes(tensor->name));
    }
  }
  return groups;
}

TensorShapes shapes_in(const TensorGroup& group) {
  TensorShapes shapes;
  for (const auto& [name, tensor] : group.tensors) shapes[name] = tensor->shape;
  return shapes;
}

Dimensions bias_in(const TensorShapes& shapes) {
  return shapes.contains("bias") ? shapes.at("bias") : Dimensions{};
}

// PyTorch's PReLU has one slope for all channels, unless it is told their number.
TensorShapes one_slope() { return {{"weight", {1}}}; }

// Then shapes cannot tell the PRelus apart, so all of them have to be of that kind.
bool has_shared_slopes(const Layers& layers, const Groups& groups) {
  return std::ranges::count(groups, one_slope(), shapes_in) >
         std::ranges::count(layers, one_slope(), &StoredLayer::shapes);
}

struct SameShape {
  std::vector<StoredLayer*> layers;
  Groups groups;

  void pair_in_order() const {
    for (std::size_t i = 0; i < layers.size(); ++i) layers[i]->group = groups[i];
  }
};

void pair_same_shape(SameShape& all, const ModuleOrder& order) {
  if (order.sort(all.groups)) return all.pair_in_order();
  // A ConvTranspose that mirrors a Conv differs from it in the length of its bias alone.
  std::map<Dimensions, SameShape> by_bias;
  for (StoredLayer* layer : all.layers) by_bias[bias_in(layer->shapes)].layers.push_back(layer);
  for (const TensorGroup& group : all.groups)
    by_bias[bias_in(shapes_in(group))].groups.push_back(group);
  const auto is_even = [](const auto& entry) {
    return entry.second.layers.size() == entry.second.groups.size();
  };
  if (!std::ranges::all_of(by_bias, is_even)) by_bias = {{{}, all}};
  for (auto& [bias, part] : by_bias) {
    order.sort_or_ask(part.groups);
    part.pair_in_order();
  }
}

std::string text_of(const TensorShapes& shapes) {
  std::string text;
  for (const auto& [name, shape] : shapes) {
    text += (text.empty() ? "" : " and ") + printable(name) + ' ' + dimensions_text(shape);
  }
  return printable(text, 200);
}

// That the file has as many modules of each shape as the network has layers.
void check_counts(const std::map<TensorShapes, SameShape>& by_shape, const Tensors& tensors) {
  const auto find = [&](const auto& compare) {
    return std::ranges::find_if(by_shape, [&](const auto& entry) {
      return compare(entry.second.groups.size(), entry.second.layers.size());
    });
  };
  const auto lacking = find(std::less{});
  const auto spare = find(std::greater{});
  if (lacking == by_shape.end() && spare == by_shape.end()) return;
  for (const TensorEntry* tensor : tensors) refuse_unknown_parametrization(*tensor);

  std::string cause;
  for (const auto& misfit : {lacking, spare}) {
    if (misfit == by_shape.end()) continue;
    const auto& [layers, groups] = misfit->second;
    if (!cause.empty()) cause += ", and ";
    if (groups.empty()) {
      cause += fmt::format("it has no tensors that fit {}, which needs {}", layers[0]->title,
                           text_of(misfit->first));
    } else if (layers.empty()) {
      cause += fmt::format("no layer takes the tensors of {}, with {}", names_of(groups),
                           text_of(misfit->first));
    } else {
      cause += fmt::format("the network has {} of the shape of {}, but the file has {}: {}",
                           layers.size(), layers[0]->title, groups.size(), names_of(groups));
    }
  }
  fail("{}; give the Chain the file's layers and sizes{}", cause,
       lacking == by_shape.end() ? ", or save without the tensors that it does not use" : "");
}

void pair_by_shape(Layers& layers, const Tensors& tensors, const std::vector<std::string>& listed) {
  Groups groups = group_by_prefix(tensors);
  // Otherwise such names can only be those of a Custom layer.
  if (std::ranges::any_of(layers, &StoredLayer::is<LstmSpec, GruSpec>)) groups = unstacked(groups);
  const ModuleOrder order(listed, groups);
  Groups norms;
  std::map<TensorShapes, SameShape> by_shape;
  const bool shares_slopes = has_shared_slopes(layers, groups);
  for (StoredLayer& layer : layers) {
    layer.group.reset();
    if (shares_slopes && layer.is<PReluSpec>()) layer.shapes = one_slope();
    if (!layer.takes_batch_norm()) by_shape[required(layer.shapes)].layers.push_back(&layer);
  }
  for (const TensorGroup& group : groups) {
    (is_batch_norm(group) ? norms : by_shape[required(shapes_in(group))].groups).push_back(group);
  }
  check_counts(by_shape, tensors);
  for (auto& entry : by_shape) pair_same_shape(entry.second, order);
  place_batch_norms(layers, norms, order);

  const StoredLayer* last = nullptr;
  for (const StoredLayer& layer : layers) {
    if (!order.place_in_list(*layer.group)) continue;
    if (last != nullptr && order.place_in_list(*layer.group) < order.place_in_list(*last->group)) {
      fail(".layers puts {} before {}, but they fit {} and {}; list them in the network's order",
           in_quotes(layer.group->prefix), in_quotes(last->group->prefix), layer.title,
           last->title);
    }
    last = &layer;
  }
  mark_guesses(layers, order);
}

void check_shapes(const StoredLayer& layer) {
  if (layer.is<PReluSpec>() && shapes_in(*layer.group) == one_slope()) return;
  const bool may_lack_bias = std::visit(
      [](const auto& spec) { return requires { spec.has_bias; }; }, layer.layer->description.spec);
  for (const auto& [name, tensor] : layer.group->tensors) {
    const auto needed = layer.shapes.find(name);
    if (needed == layer.shapes.end()) {
      fail("{} has no place for tensor {}; {}", layer.title, in_quotes(tensor->name),
           name == "bias" && may_lack_bias ? "drop its NoBias" : "save without that tensor");
    }
    if (needed->second != tensor->shape) {
      fail("tensor {} is {}, but {} needs {}; give the Chain the file's layers and sizes",
           in_quotes(tensor->name), dimensions_text(tensor->shape), layer.title,
           dimensions_text(needed->second));
    }
  }
  if (layer.shapes.contains("bias") && !layer.group->tensors.contains("bias") && !layer.folded &&
      !layer.takes_batch_norm()) {
    fail("{} has no bias for {}; {}", in_quotes(layer.group->prefix), layer.title,
         may_lack_bias ? "give that layer NoBias" : "save it with one, of zeros");
  }
}

std::string side_by_side(const Tensors& tensors, const Layers& layers) {
  constexpr std::size_t most_rows = 200;
  std::vector<std::string> held{"The file holds"};
  std::vector<std::string> needed{"The network needs"};
  for (const TensorEntry* tensor : tensors) {
    held.push_back(printable(tensor->name) + ' ' + dimensions_text(tensor->shape));
  }
  for (const StoredLayer& layer : layers) {
    for (const auto& [name, shape] : layer.shapes) {
      needed.push_back(
          fmt::format("{}.{} {} for {}", layer.prefix, name, dimensions_text(shape), layer.title));
    }
  }
  const std::size_t rows = std::min(std::max(held.size(), needed.size()), most_rows);
  for (std::vector<std::string>* column : {&held, &needed}) {
    if (column->size() > rows) {
      (*column)[rows - 1] = fmt::format("and {} more", column->size() - rows + 1);
    }
    column->resize(rows);
  }
  std::size_t width = 0;
  for (const std::string& cell : held) width = std::max(width, cell.size());
  std::string text;
  for (std::size_t row = 0; row < rows; ++row) {
    text += fmt::format("\n  {:{}}    {}", held[row], width, needed[row]);
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return text;
}

void check_types(const TensorEntry& tensor) {
  if (!tensor.derivation) return check_readable(tensor);
  for (const TensorEntry* part : tensor.derivation->parts) check_types(*part);
}

template <class Pair>
Layers checked_pairing(const Plan& plan, const Tensors& tensors, const Pair& pair) {
  Layers layers = stored_layers(plan);
  try {
    pair(layers);
    for (const StoredLayer& layer : layers) check_shapes(layer);
  } catch (const Error& error) {
    fail("{}{}", error.what(), side_by_side(tensors, layers));
  }
  for (const TensorEntry* tensor : tensors) {
    if (!is_counter(*tensor)) check_types(*tensor);
  }
  return layers;
}

}  // namespace

Layers pair_tensors(const Plan& plan, const Tensors& tensors,
                    const std::vector<std::string>& listed) {
  return checked_pairing(plan, tensors, [&](Layers& layers) {
    if (!listed.empty() || !pair_by_name(layers, tensors)) pair_by_shape(layers, tensors, listed);
  });
}

Layers pair_by_name_alone(const Plan& plan, const Tensors& tensors) {
  return checked_pairing(plan, tensors, [&](Layers& layers) {
    if (!pair_by_name(layers, tensors)) fail("its tensors are not those of its network");
  });
}

}  // namespace kinglet::detail
