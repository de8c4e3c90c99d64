#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace kinglet::detail {

// What L-BFGS remembers, and the memory that it works in.
template <class T>
class LbfgsState {
 public:
  // One earlier step, and how the gradient changed along it.
  struct Pair {
    std::vector<T> step;
    std::vector<T> change;
  };

  // Returns the loss at the point, and writes its gradient.
  using Function = std::function<double(std::span<const T> point, std::span<T> gradient)>;

  // Makes room for as many pairs, of which the newest stay. The caller then fills `point` and
  // `gradient`.
  void prepare(std::size_t history, std::size_t parameter_count);
  // Moves `point` by one iteration, or not at all if no lower loss is found. If `function` throws,
  // nothing has changed.
  void iterate(double loss, const Function& function);

  std::vector<T> point;
  std::vector<T> gradient;
  std::vector<Pair> pairs;  // the oldest first
  std::size_t pair_count = 0;

 private:
  void find_direction(std::size_t used_pairs);
  void remember(std::span<const T> next);

  std::vector<double> direction_;
  std::vector<double> shares_;
  std::vector<double> curvatures_;
  std::vector<T> trial_;
  std::vector<T> trial_gradient_;
  std::vector<T> best_gradient_;
};

}  // namespace kinglet::detail
