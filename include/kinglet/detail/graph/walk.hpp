#pragma once

#include <kinglet/detail/graph/list.hpp>
#include <kinglet/detail/graph/primitives.hpp>
#include <kinglet/detail/shape_rule.hpp>
#include <kinglet/layers/keep.hpp>
#include <type_traits>

namespace kinglet::detail {

// Where a walk has got to, or the first layer that it refused.
struct Progress {
  Inferred result;
  int layer = 0;
  Shape input = {};  // of that layer
};

struct WalkedLayer {
  Shape input;
  Shape output;
  int depth = 0;
  int inner_count = 0;
};

// A layer whose inner layers, if it has any, are being walked.
struct OpenLayer {
  int number = 0;
  Tensor input;
  bool has_branches = false;
  List<Tensor> results = {};  // of each branch; or else of the layers so far, in turn

  [[nodiscard]] constexpr Tensor next_input() const { return has_branches ? input : results[0]; }
  constexpr void take(Tensor result) {
    if (has_branches) {
      results.push_back(result);
    } else {
      results[0] = result;
    }
  }
};

// Goes through a network's layers in written order, whether they are types or values. It numbers
// them and applies their shape rules, and has each one build itself, unless `Builder` is void.
template <class Builder = void>
class Walk {
 public:
  Progress progress;
  List<WalkedLayer> layers;
  Builder* builder;

  constexpr explicit Walk(Shape input, Builder* graph = nullptr)
      : progress{check_input(input)}, builder(graph) {}

  // `arguments` is the verdict on anything that the spec does not hold.
  template <class Spec>
  constexpr OpenLayer open(const Spec& /*spec*/, Tensor input, Inferred arguments = Shape{}) {
    OpenLayer layer{layers.push_back({input.shape, {}, depth_++}) + 1, input,
                    std::is_base_of_v<BranchesSpec, Spec>};
    if (!layer.has_branches) layer.results.push_back(input);
    if (arguments.refused) refuse(layer, arguments);
    return layer;
  }

  // `function` is the graph's number for the layer's functor, or -1.
  template <class Spec>
  constexpr Tensor close(const Spec& spec, const OpenLayer& layer, int function) {
    --depth_;
    if (progress.result.refused) return layer.input;
    const Inferred result = add_to_network(progress.result, infer(spec, layer));
    if (result.refused) return refuse(layer, result);
    progress.result = result;
    layers[layer.number - 1].output = result.output;
    layers[layer.number - 1].inner_count = layers.size() - layer.number;

    Tensor output{-1, result.output};
    if constexpr (!std::is_void_v<Builder>) {
      builder->layer = layer.number;
      output.id = build(spec, layer, output.shape, function).id;
      if (function >= 0) output = builder->map(function, {output});
    }
    if constexpr (std::is_same_v<Spec, KeepSpec>) kept_.push_back({spec.name, output});
    return output;
  }

 private:
  struct Kept {
    ValueName name;
    Tensor value;
  };

  constexpr Tensor refuse(const OpenLayer& layer, const Inferred& why) {
    if (!progress.result.refused) progress = {why, layer.number, layer.input.shape};
    return layer.input;
  }

  // The index of the latest value of that name, or -1.
  [[nodiscard]] constexpr int find(const ValueName& name) const {
    int index = kept_.size() - 1;
    while (index >= 0 && kept_[index].name != name) --index;
    return index;
  }

  template <class Spec>
  [[nodiscard]] constexpr Inferred infer(const Spec& spec, const OpenLayer& layer) const {
    if constexpr (std::is_base_of_v<ContainerSpec, Spec>) {
      return spec.join(layer.input.shape, layer.results);
    } else if constexpr (std::is_same_v<Spec, RecallSpec>) {
      if (find(spec.name) < 0) return unknown_name;
      return kept_[find(spec.name)].value.shape;
    } else {
      return spec.infer(layer.input.shape);
    }
  }

  // A container that uses the function up sets it to -1.
  template <class Spec>
  constexpr Tensor build(const Spec& spec, const OpenLayer& layer, Shape output, int& function) {
    if constexpr (std::is_base_of_v<ContainerSpec, Spec>) {
      return spec.build(*builder, Joint{layer.input, layer.results, output, function});
    } else if constexpr (std::is_same_v<Spec, RecallSpec>) {
      return kept_[find(spec.name)].value;
    } else {
      return spec.build(*builder, layer.input, output);
    }
  }

  List<Kept> kept_;
  int depth_ = 0;
};

}  // namespace kinglet::detail
