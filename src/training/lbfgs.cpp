#include "src/training/lbfgs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "src/training/line_search.hpp"

namespace kinglet::detail {
namespace {

// In double, since products of small gradients would leave the range of float. Separate sums let
// the compiler use vectors.
double dot(const auto& a, const auto& b) {
  constexpr std::size_t chains = 8;
  std::array<double, chains> sums{};
  const std::size_t whole = a.size() / chains * chains;
  for (std::size_t i = 0; i < whole; i += chains) {
    for (std::size_t j = 0; j < chains; ++j) sums[j] += double{a[i + j]} * double{b[i + j]};
  }
  for (std::size_t i = whole; i < a.size(); ++i) sums[0] += double{a[i]} * double{b[i]};
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void add_multiple(std::vector<double>& to, double factor, const auto& values) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * double{values[i]};
}

}  // namespace

template <class T>
void LbfgsState<T>::prepare(std::size_t history, std::size_t parameter_count) {
  if (pair_count > history) {
    pairs.erase(pairs.begin(), pairs.begin() + static_cast<std::ptrdiff_t>(pair_count - history));
    pair_count = history;
  }
  pairs.resize(history);
  for (Pair& pair : pairs) {
    pair.step.resize(parameter_count);
    pair.change.resize(parameter_count);
  }
  for (auto* values : {&point, &gradient, &trial_, &trial_gradient_, &best_gradient_}) {
    values->resize(parameter_count);
  }
  direction_.resize(parameter_count);
  shares_.resize(history);
  curvatures_.resize(history);
}

template <class T>
void LbfgsState<T>::iterate(double loss, const Function& function) {
  std::size_t used_pairs = pair_count;
  find_direction(used_pairs);
  if (!(dot(gradient, direction_) < 0)) find_direction(used_pairs = 0);
  const LinePoint start{0, loss, dot(gradient, direction_)};
  if (!(start.slope < 0)) return;

  const auto go = [&](double distance) {
    for (std::size_t i = 0; i < point.size(); ++i) {
      trial_[i] = static_cast<T>(double{point[i]} + distance * direction_[i]);
    }
  };
  const auto evaluate = [&](double distance) -> LinePoint {
    go(distance);
    const double trial_loss = function(trial_, trial_gradient_);
    return {distance, trial_loss, dot(trial_gradient_, direction_)};
  };
  const auto keep = [&] { best_gradient_.swap(trial_gradient_); };
  const LinePoint best = search_line(start, 1, std::numeric_limits<T>::epsilon(),
                                     std::cref(evaluate), std::cref(keep));
  // Pairs that led nowhere are given up, and the next step goes down the gradient.
  pair_count = best.distance == 0 ? 0 : used_pairs;
  if (best.distance == 0) return;
  go(best.distance);
  remember(trial_);
  point.swap(trial_);
}

// With no pairs to tell the scale, the magnitudes of the direction add up to 1, or to more where
// rounding would undo so short a step.
template <class T>
void LbfgsState<T>::find_direction(std::size_t used_pairs) {
  double magnitudes = 0;
  double least_step = 0;
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    direction_[i] = -double{gradient[i]};
    magnitudes += std::abs(direction_[i]);
    least_step += double{std::abs(point[i]) * std::sqrt(std::numeric_limits<T>::epsilon())};
  }
  for (std::size_t k = used_pairs; k-- > 0;) {
    curvatures_[k] = dot(pairs[k].step, pairs[k].change);
    shares_[k] = dot(pairs[k].step, direction_) / curvatures_[k];
    add_multiple(direction_, -shares_[k], pairs[k].change);
  }
  const std::size_t last = used_pairs - 1;
  const double scale = used_pairs == 0
                           ? std::max(1.0, least_step) / magnitudes
                           : curvatures_[last] / dot(pairs[last].change, pairs[last].change);
  for (double& value : direction_) value *= scale;
  for (std::size_t k = 0; k < used_pairs; ++k) {
    add_multiple(direction_, shares_[k] - dot(pairs[k].change, direction_) / curvatures_[k],
                 pairs[k].step);
  }
}

// Only a pair of positive curvature keeps the directions going down.
template <class T>
void LbfgsState<T>::remember(std::span<const T> next) {
  std::vector<T>& step = trial_gradient_;
  std::vector<T>& change = best_gradient_;
  for (std::size_t i = 0; i < point.size(); ++i) {
    step[i] = next[i] - point[i];
    change[i] -= gradient[i];
  }
  if (!(dot(step, change) > 0)) return;
  if (pair_count == pairs.size()) {
    std::rotate(pairs.begin(), pairs.begin() + 1, pairs.end());
  } else {
    ++pair_count;
  }
  pairs[pair_count - 1].step.swap(step);
  pairs[pair_count - 1].change.swap(change);
}

template class LbfgsState<float>;
template class LbfgsState<double>;

}  // namespace kinglet::detail
