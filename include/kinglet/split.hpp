#pragma once

#include <cstddef>
#include <kinglet/array.hpp>
#include <kinglet/count.hpp>
#include <kinglet/detail/dimensions.hpp>
#include <span>
#include <vector>

namespace kinglet {

/// The options of `split`.
struct SplitOptions {
  double validation = 0.2;  ///< the share of the samples that is set aside
  Seed seed = {};
  /// Gives each class that share. `y` must hold one value for each sample.
  bool stratify = false;
};

/// Samples to train on, and others to validate with. Both keep the order that they had.
template <detail::FileElement X, detail::FileElement Y>
struct Split {
  Array<X> x;
  Array<Y> y;
  Array<X> validation_x;
  Array<Y> validation_y;
};

namespace detail {

struct SplitPart {
  const void* start;
  std::size_t count;
  std::vector<std::size_t> shape;
  DataLayout::Order order;
  Elements& training;
  Elements& validation;
};

void split_samples(SplitPart x, SplitPart y, const SplitOptions& options);

template <class Data>
using NumberOf = typename RowOf<const Data>::Number;

}  // namespace detail

/// Copies the samples into two sets at random, each with its label or target. The samples are the
/// first dimension of `x` and `y`; one of the two may be flat. The choice depends only on the
/// options, the number of samples and, with `stratify`, on `y`.
template <detail::FileElements X, detail::FileElements Y>
[[nodiscard]] Split<detail::NumberOf<X>, detail::NumberOf<Y>> split(
    const X& x, const Y& y, const SplitOptions& options = {}) {
  const auto part = [](const auto& data, auto& sets) {
    return detail::SplitPart{std::data(data),
                             detail::count_of(data),
                             detail::dimensions_of(data),
                             detail::layout_of(data).order,
                             sets[0],
                             sets[1]};
  };
  detail::ElementsOf<detail::NumberOf<X>> xs[2];
  detail::ElementsOf<detail::NumberOf<Y>> ys[2];
  detail::split_samples(part(x, xs), part(y, ys), options);
  return {xs[0].take(), ys[0].take(), xs[1].take(), ys[1].take()};
}

}  // namespace kinglet
