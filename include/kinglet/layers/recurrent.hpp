#pragma once

#include <array>
#include <cstdint>
#include <kinglet/detail/layer_arguments.hpp>
#include <string_view>

namespace kinglet {
namespace detail {

KINGLET_REASON(recurrent_argument,
               "Lstm and Gru take only InitialState, LastStep and Bidirectional");
KINGLET_REASON(recurrent_without_units, "Lstm and Gru need at least one hidden unit");
KINGLET_REASON(recurrent_input, "its input is not [channels][length], as Lstm and Gru need");

// Of each direction's tensors, in their order. The first four are PyTorch's.
inline constexpr std::array<std::array<std::string_view, 6>, 2> recurrent_tensor_names{
    {{"weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0", "initial_h_l0", "initial_c_l0"},
     {"weight_ih_l0_reverse", "weight_hh_l0_reverse", "bias_ih_l0_reverse", "bias_hh_l0_reverse",
      "initial_h_l0_reverse", "initial_c_l0_reverse"}}};

struct RecurrentSpec {
  int hidden = 1;
  bool has_initial_state = false;
  bool gives_last_step = false;
  bool is_bidirectional = false;

  constexpr void fields(auto& field) {
    field("hidden", hidden, AsArgument{});
    field("initial_state", has_initial_state, AsOption{"InitialState", false});
    field("last_step", gives_last_step, AsOption{"LastStep", false});
    field("bidirectional", is_bidirectional, AsOption{"Bidirectional", false});
  }
  [[nodiscard]] constexpr int directions() const { return is_bidirectional ? 2 : 1; }
  constexpr bool operator==(const RecurrentSpec&) const = default;
};

template <Cell Kind>
struct CellSpec : RecurrentSpec {
  static constexpr std::string_view kind = Kind == Cell::lstm ? "Lstm" : "Gru";

  [[nodiscard]] constexpr Inferred infer(Shape input) const {
    if (hidden < 1) return recurrent_without_units;
    if (input.rank != 2) return recurrent_input;
    const op::Scan one_unit{Kind};
    const std::int64_t weights =
        capped_product({directions(), one_unit.rows(), hidden, 2LL + input[0] + hidden});
    if (weights > largest_size) return too_many_parameters;
    const int channels = directions() * hidden;
    return {gives_last_step ? Shape{channels} : Shape{channels, input[1]},
            weights + (has_initial_state ? channels * one_unit.state_size() : 0)};
  }
  constexpr Tensor build(auto& graph, Tensor x, Shape output) const {
    const Tensor forward = scan(graph, x, false);
    if (!is_bidirectional) return forward;
    return graph.add(op::Concat{}, {forward, scan(graph, x, true)}, output);
  }

 private:
  constexpr Tensor scan(auto& graph, Tensor x, bool is_reversed) const {
    op::Scan scan{Kind, x.shape[0],        hidden,          x.shape[1],
                  0,    has_initial_state, gives_last_step, is_reversed};
    const auto& names = recurrent_tensor_names[is_reversed ? 1 : 0];
    const Start start{.fan_in = hidden};
    scan.parameters = graph.add_parameters(names[0], {scan.rows(), scan.inputs}, start);
    graph.add_parameters(names[1], {scan.rows(), hidden}, start);
    graph.add_parameters(names[2], {scan.rows()}, start);
    graph.add_parameters(names[3], {scan.rows()}, start);
    if (has_initial_state) graph.add_parameters(names[4], {hidden}, {0});
    if (has_initial_state && Kind == Cell::lstm) graph.add_parameters(names[5], {hidden}, {0});
    return graph.add(scan, {x}, gives_last_step ? Shape{hidden} : Shape{hidden, scan.steps});
  }
};

using LstmSpec = CellSpec<Cell::lstm>;
using GruSpec = CellSpec<Cell::gru>;

using RecurrentOptions =
    OptionSet<OptionKind::initial_state, OptionKind::last_step, OptionKind::bidirectional>;

template <Cell Kind, int Hidden, class... Options>
struct RecurrentLayer {
  using Function = void;
  static constexpr auto arguments = RecurrentOptions::check_options<Options...>(recurrent_argument);
  static constexpr auto spec = RecurrentOptions::apply<Options...>(CellSpec<Kind>{{Hidden}});
};

}  // namespace detail

/// Starts an Lstm or a Gru from a trained state, in place of zeros.
struct InitialState : detail::Option<detail::OptionKind::initial_state> {
  static constexpr void apply(detail::RecurrentSpec& spec) { spec.has_initial_state = true; }
};

/// Makes an Lstm or a Gru give only its final state, [Hidden].
struct LastStep : detail::Option<detail::OptionKind::last_step> {
  static constexpr void apply(detail::RecurrentSpec& spec) { spec.gives_last_step = true; }
};

/// Gives an Lstm or a Gru a second set of weights, which goes back in time. Its channels follow
/// the first's.
struct Bidirectional : detail::Option<detail::OptionKind::bidirectional> {
  static constexpr void apply(detail::RecurrentSpec& spec) { spec.is_bidirectional = true; }
};

/// Long short-term memory, from [C][L] to [Hidden][L], as PyTorch's nn.LSTM. `Options` are
/// InitialState, LastStep and Bidirectional.
template <int Hidden, class... Options>
struct Lstm : detail::RecurrentLayer<detail::Cell::lstm, Hidden, Options...> {};

/// A gated recurrent unit, as PyTorch's nn.GRU, with the shapes and options of Lstm.
template <int Hidden, class... Options>
struct Gru : detail::RecurrentLayer<detail::Cell::gru, Hidden, Options...> {};

}  // namespace kinglet
