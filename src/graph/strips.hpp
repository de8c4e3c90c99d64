#pragma once

#include <optional>
#include <vector>

#include "src/graph/plan.hpp"

// A sample that is cut into strips fills several lanes. The result is a graph like any other, whose
// "samples" are strips: Convs, pools and element-wise operations run on each as they are, and a
// Halo fetches what a window needs from the neighbours. Whatever cannot work on strips gets the
// whole value, and repeats its work in each lane of the sample.
namespace kinglet::detail {

// Rewrites a forward graph for an input that comes in these strips. Its output stays in strips
// where it can, if `output_may_stay`.
void cut_into_strips(Graph& graph, const Strips& input, bool output_may_stay);

// Once the loss is there: leaves the spare positions of the output's strips out of it.
void clear_spare_terms(Graph& graph);

// A value in strips. Its spare positions, beyond the whole plane, hold anything finite, and their
// gradient is 0.
struct Cut {
  ValueId id = -1;
  Strips strips;
  ValueId uncleared = id;  // the same but in its spare positions, which may not be finite
};

// Goes through a graph's operations, and has each one's rule append its form for strips.
class StripPass {
 public:
  StripPass(Graph& graph, const Strips& input);
  void run(bool output_may_stay) &&;

  // The rest is for the rules, and speaks of the operation whose turn it is.

  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Operation& operation() const { return *operation_; }
  [[nodiscard]] const Operation* writer_of(ValueId value) const;  // or null

  // A value's strips, if it has any; then those of that image, if it is one.
  [[nodiscard]] std::optional<Cut> cut_of(ValueId value) const;
  [[nodiscard]] std::optional<Cut> cut_of(ValueId value, Image whole) const;
  // Joins the value's strips first, if that is its only form.
  ValueId whole(ValueId value);
  // Strips of that size, if they cover the image. An axis that is not cut takes its own length.
  [[nodiscard]] std::optional<Strips> covering(Image whole, Extent each) const;

  ValueId append(const Primitive& primitive, List<ValueId> inputs, long long size);
  Cut append(const Primitive& primitive, List<ValueId> inputs, const Strips& result);
  ValueId halo(const Cut& cut, Extent first, Extent size, double fill = 0);
  // With `fill` in its spare positions, and no gradient through them.
  Cut cleared(const Cut& cut, double fill = 0);
  // Appends what writes the operation's result as a whole value.
  void finish_whole(const Primitive& primitive, List<ValueId> inputs);

 private:
  Graph& graph_;
  Extent grid_;
  List<int> writers_;
  List<Operation> operations_;
  std::vector<std::optional<Cut>> cuts_;
  List<bool> is_whole_;
  const Operation* operation_ = nullptr;
  int layer_ = 0;
};

// The operation's result in strips, or nothing if it has none.
std::optional<Cut> apply_strip_rule(StripPass& pass);

}  // namespace kinglet::detail
