#pragma once

#include <cstddef>
#include <kinglet/detail/sample/steps.hpp>
#include <vector>

namespace kinglet::detail {

// Weights that a Predictor derives from the stored values: packed, or with a BatchNorm folded in.
// They lie in the same memory, and each function that adds some returns their place there.
class PreparedWeights {
 public:
  explicit PreparedWeights(std::ptrdiff_t start) : end_(start) {}

  // `count` outputs from `first` on, as [block][the biases, then each term][width].
  std::ptrdiff_t add_packed(const sample::LinearWeights& weights, int first, int count, int width);
  // As a Linear stores them. Without a BatchNorm, these are the stored values themselves.
  std::ptrdiff_t add_rows(const sample::LinearWeights& weights);
  // The means, scales and shifts of the ScaleChannels that does the same.
  std::ptrdiff_t add_factors(const op::BatchNorm& norm);
  // As sample::pack_scan writes them.
  std::ptrdiff_t add_scan(const op::Scan& scan, int lanes);

  [[nodiscard]] std::ptrdiff_t end() const { return end_; }

  // Works all of them out from the stored values at the start of `memory`, and allocates nothing.
  template <class T>
  void write(T* memory) const;

 private:
  // Some outputs of a Linear, and where their weights and biases go.
  struct Block {
    sample::LinearWeights source;
    int first = 0;
    int count = 0;
    std::ptrdiff_t biases = 0;
    std::ptrdiff_t weights = 0;
    std::ptrdiff_t output_stride = 0;
    std::ptrdiff_t term_stride = 0;
  };
  struct Factors {
    op::BatchNorm norm;
    std::ptrdiff_t place = 0;
  };
  struct PackedScan {
    op::Scan scan;
    int lanes = 1;
    std::ptrdiff_t place = 0;
  };

  std::ptrdiff_t take(std::ptrdiff_t size);

  std::vector<Block> blocks_;
  std::vector<Factors> factors_;
  std::vector<PackedScan> scans_;
  std::ptrdiff_t end_;
};

}  // namespace kinglet::detail
