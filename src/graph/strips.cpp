#include "src/graph/strips.hpp"

#include <utility>

#include "src/graph/too_large.hpp"

namespace kinglet::detail {

StripPass::StripPass(Graph& graph, const Strips& input)
    : graph_(graph),
      grid_(input.grid),
      writers_(graph.writers()),
      operations_(std::exchange(graph.operations, {})),
      cuts_(static_cast<std::size_t>(graph.values.size())),
      is_whole_(List<bool>::filled(graph.values.size(), false)) {
  const ValueId strips = graph.values.push_back({input.part().size()});
  cuts_[std::size_t(std::exchange(graph.input, strips))] = Cut{strips, input};
  graph.input_strips = input;
}

void StripPass::run(bool output_may_stay) && {
  for (const Operation& operation : operations_) {
    operation_ = &operation;
    layer_ = operation.layer;
    const ValueId result = operation.outputs[0];
    cuts_[std::size_t(result)] = apply_strip_rule(*this);
    if (cut_of(result) || is_whole_[result]) continue;
    for (const ValueId value : operation.inputs) whole(value);
    graph_.operations.push_back(operation);
    for (const ValueId value : operation.outputs) is_whole_[value] = true;
  }
  if (const auto output = cut_of(graph_.output); output && output_may_stay) {
    graph_.output = cleared(*output).id;
    graph_.output_strips = output->strips;
  } else {
    whole(graph_.output);
  }
  graph_.prune();
}

const Operation* StripPass::writer_of(ValueId value) const {
  return writers_[value] < 0 ? nullptr : &operations_[writers_[value]];
}

std::optional<Cut> StripPass::cut_of(ValueId value) const { return cuts_[std::size_t(value)]; }

std::optional<Cut> StripPass::cut_of(ValueId value, Image whole) const {
  const std::optional<Cut> cut = cut_of(value);
  return cut && cut->strips.whole == whole ? cut : std::nullopt;
}

ValueId StripPass::whole(ValueId value) {
  const std::optional<Cut> cut = cut_of(value);
  if (cut && !std::exchange(is_whole_[value], true)) {
    graph_.operations.push_back({op::JoinStrips{cut->strips}, {cut->uncleared}, {value}, layer_});
  }
  return value;
}

std::optional<Strips> StripPass::covering(Image whole, Extent each) const {
  for (const auto axis : {&Extent::height, &Extent::width}) {
    if (grid_.*axis == 1) each.*axis = whole.plane.*axis;
    if (1LL * each.*axis * grid_.*axis < whole.plane.*axis) return std::nullopt;
  }
  return Strips{whole, grid_, each};
}

ValueId StripPass::append(const Primitive& primitive, List<ValueId> inputs, long long size) {
  const ValueId output = graph_.values.push_back(
      {fit_int(size, "values in a strip"), std::holds_alternative<op::RandomMask>(primitive)});
  graph_.operations.push_back({primitive, std::move(inputs), {output}, layer_});
  return output;
}

Cut StripPass::append(const Primitive& primitive, List<ValueId> inputs, const Strips& result) {
  return {append(primitive, std::move(inputs), 1LL * result.whole.channels * result.each.area()),
          result};
}

ValueId StripPass::halo(const Cut& cut, Extent first, Extent size, double fill) {
  return append(op::Halo{cut.strips, first, size, fill}, {cut.uncleared},
                capped_product({cut.strips.whole.channels, size.height, size.width}));
}

Cut StripPass::cleared(const Cut& cut, double fill) {
  if (!cut.strips.has_spare()) return cut;
  return {halo(cut, {0, 0}, cut.strips.each, fill), cut.strips, cut.uncleared};
}

void StripPass::finish_whole(const Primitive& primitive, List<ValueId> inputs) {
  graph_.operations.push_back({primitive, std::move(inputs), operation_->outputs, layer_});
  is_whole_[operation_->outputs[0]] = true;
}

void cut_into_strips(Graph& graph, const Strips& input, bool output_may_stay) {
  StripPass(graph, input).run(output_may_stay);
}

// A squared error of zeros is 0 already.
void clear_spare_terms(Graph& graph) {
  const Strips strips = graph.output_strips;
  if (!strips.has_spare()) return;
  for (Operation& operation : std::exchange(graph.operations, {})) {
    for (int operand = 0; operation.is<op::SumLoss>() && operand < operation.inputs.size();
         operand += 2) {
      const ValueId terms = graph.values.push_back({strips.part().size()});
      graph.operations.push_back({op::Halo{strips, {0, 0}, strips.each},
                                  {std::exchange(operation.inputs[operand], terms)},
                                  {terms},
                                  0,
                                  Pass::loss});
    }
    graph.operations.push_back(std::move(operation));
  }
}

}  // namespace kinglet::detail
