// The single-sample kernel of Move, against the primitive's own statement of where each value is.

#include <kinglet/kinglet.hpp>
#include <utility>

#include "tests/prediction/sweeps.hpp"

namespace kinglet::test {
namespace {

using detail::op::Move;

Move random_move(Picker& pick) {
  Shape input;
  for (int left = pick.from(1, 4); left > 0; --left) {
    input.append(pick.from(1, left == 1 && pick.from(0, 1) == 0 ? 35 : 4));
  }
  Move move = Move::copy(input);
  move.fill = static_cast<detail::Fill>(pick.from(0, 3));
  for (int swaps = pick.from(-2, 2); swaps > 0; --swaps) {
    const int a = pick.from(0, input.rank - 1);
    const int b = pick.from(0, input.rank - 1);
    std::swap(move.axes[a], move.axes[b]);
    std::swap(move.output.dimensions[a], move.output.dimensions[b]);
  }
  for (int axis = 0; axis < input.rank; ++axis) {
    const int length = move.output[axis];
    if (pick.from(0, 2) == 0) {  // no further outside than a reflection reaches
      const int first = pick.from(1 - length, 2 * length - 2);
      move = move.cut(axis, first, pick.from(1, 2 * length - 1 - first));
    }
    if (pick.from(0, 3) == 0) move = move.repeated(axis, pick.from(2, pick.from(2, 18)));
  }
  return move;
}

double moved(const Move& move, const Values& x, int index) {
  int place = 0;
  for (int axis = move.output.rank - 1; axis >= 0; index /= move.output[axis--]) {
    const int source = move.source_index(axis, index % move.output[axis]);
    if (source < 0) return 0;
    place += source * move.source_stride(axis);
  }
  return x[static_cast<std::size_t>(place)];
}

TEST(OneSample, MovesOfEveryKind) {
  Picker pick;
  for (int turn = 0; turn < sweep_length();) {
    const Move move = random_move(pick);
    const auto size = static_cast<int>(move.output.size());
    if (size > 3000) continue;
    SCOPED_TRACE(++turn);
    Expected expected({move.input, {apply(relu())}}, 1);
    detail::Graph& graph = expected.plan.graph;
    graph.operations[0].primitive = move;
    graph.values[graph.output].size = expected.plan.output_size = size;
    expected.outputs.clear();
    for (int i = 0; i < size; ++i) expected.outputs.push_back(moved(move, expected.inputs, i));
    expected.tolerance = 0;
    check(expected);
  }
}

TEST(OneSample, LayersThatMove) {
  check({{2, 5, 9}, {{Padding<2, 3, Reflect>::spec}}});
  check({{2, 5, 9}, {{Conv<3, 3, Pad<2>, Circular>::spec}}});
  check({{2, 19}, {{Padding<1, 0, Edge>::spec}, {Upsample<3>::spec}, slice(5, 50, 1)}});
  check({{2, 3, 4}, {{Upsample<2>::spec}, {Padding<1>::spec}, {Conv<2, 3, Pad<1>>::spec}}});
}

}  // namespace
}  // namespace kinglet::test
