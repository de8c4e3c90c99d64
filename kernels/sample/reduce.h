// Reductions along one axis of a sample.

// Along the last axis, which lies across the lanes.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void sum_rows(int rows, int length, typename L::Vector share, const T* x, T* y) {
  for (int row = 0; row < rows; ++row, x += length) {
    RunningSum<L> sum = empty_sum<L>();
    for (int i = 0; i < length; i += L::lanes) {
      add_to_sum<L>(&sum, L::keep(L::first_lanes(length - i), L::load(x + i) * share));
    }
    store_first<L>(y + row, sum_of_lanes<L>(total_of<L>(&sum)), 1);
  }
}

// Along another axis, for one vector of those inside it.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION typename L::Vector reduce_column(const sample::ReduceStep& step,
                                                  typename L::Vector share, const T* x) {
  if (step.kind == sample::Pooled::largest) {
    typename L::Vector largest = L::load(x);
    for (int i = 1; i < step.length; ++i) largest = L::larger(largest, L::load(x + i * step.inner));
    return largest;
  }
  RunningSum<L> sum = empty_sum<L>();
  for (int i = 0; i < step.length; ++i) add_to_sum<L>(&sum, L::load(x + i * step.inner));
  return total_of<L>(&sum) * share;
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void reduce_axis(const sample::ReduceStep& step, const T* x, T* y) {
  const typename L::Vector share =
      L::splat(step.kind == sample::Pooled::mean ? 1 / static_cast<T>(step.length) : T{1});
  if (step.inner == 1 && step.kind != sample::Pooled::largest) {
    return sum_rows<L>(step.outer, step.length, share, x, y);
  }
  for (int outer = 0; outer < step.outer; ++outer, x += step.length * step.inner, y += step.inner) {
    for (int i = 0; i < step.inner; i += L::lanes) {
      L::store(y + i, step.inner == 1 ? largest_of<L>(x, step.length)
                                      : reduce_column<L>(step, share, x + i));
    }
  }
}
