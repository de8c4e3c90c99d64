#pragma once

#include <array>
#include <concepts>
#include <kinglet/detail/data_views.hpp>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace kinglet::detail {

template <class T>
class ObjectiveState;

template <class Data>
concept IntegerData = Contiguous<Data> && std::integral<typename RowOf<Data>::Number>;

// The array for one argument of an objective. It refers to the caller's, but takes over a braced
// list or a temporary std::vector, which a term may outlive.
template <class T>
class ObjectiveArgument {
 public:
  template <class Data>
    requires(Contiguous<Data> && !IntegerData<Data>) || ScatteredRows<Data, T>
  ObjectiveArgument(Data&& data)  // NOLINT(bugprone-forwarding-reference-overload): as for Values
      : reals_(data) {}

  template <IntegerData Data>
  ObjectiveArgument(Data&& data)  // NOLINT(bugprone-forwarding-reference-overload): likewise
      : integers_(data) {}

  // A vector's elements stay where they are when it is moved.
  template <class Element>
  ObjectiveArgument(std::vector<Element>&& data) : ObjectiveArgument(std::as_const(data)) {
    owned_ = std::make_shared<std::vector<Element>>(std::move(data));
  }

  ObjectiveArgument(std::initializer_list<T> list) : ObjectiveArgument(std::vector<T>(list)) {}

  // One of these two holds the values.
  [[nodiscard]] std::span<const T> reals() const { return {reals_.begin(), reals_.size}; }
  [[nodiscard]] const LabelSpan& integers() const { return integers_.span; }

  [[nodiscard]] std::size_t size() const { return reals().size() + integers().size; }
  [[nodiscard]] const DataLayout& layout() const {
    return integers().size > 0 ? integers_.layout : reals_.layout;
  }

 private:
  Values<T> reals_;
  Labels integers_;
  std::shared_ptr<const void> owned_;
};

// A term without its type.
template <class T>
struct TermView {
  ObjectiveState<T>* objective = nullptr;
  std::span<const ObjectiveArgument<T>> arguments;
  double weight = 1;
};

// An objective with its data, and a weight.
template <class T, std::size_t ArgumentCount>
class ObjectiveTerm {
 public:
  using Arguments = std::array<ObjectiveArgument<T>, ArgumentCount>;

  ObjectiveTerm(std::shared_ptr<ObjectiveState<T>> objective, Arguments arguments)
      : objective_(std::move(objective)), arguments_(std::move(arguments)) {}

  friend ObjectiveTerm operator*(double weight, ObjectiveTerm term) {
    term.weight_ *= weight;
    return term;
  }
  friend ObjectiveTerm operator*(ObjectiveTerm term, double weight) {
    return weight * std::move(term);
  }

  [[nodiscard]] TermView<T> view() const { return {objective_.get(), arguments_, weight_}; }

 private:
  std::shared_ptr<ObjectiveState<T>> objective_;
  Arguments arguments_;
  double weight_ = 1;
};

}  // namespace kinglet::detail
