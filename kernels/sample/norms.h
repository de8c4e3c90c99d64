// Softmax, LayerNorm and Normalize on one sample, with the arithmetic that training uses.

// The classes of a flat sample, across the lanes.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void softmax_of_lanes(int classes, bool takes_log, const T* x, T* y) {
  using Vector = typename L::Vector;
  Vector largest = L::splat(x[0]);
  for (int i = 0; i < classes; i += L::lanes) {
    largest = L::larger(largest, L::select(L::first_lanes(classes - i), L::load(x + i), largest));
  }
  T candidates[L::lanes];
  L::store(candidates, largest);
  for (const T candidate : candidates) largest = L::larger(largest, L::splat(candidate));

  RunningSum<L> sum = empty_sum<L>();
  for (int i = 0; i < classes; i += L::lanes) {
    const Vector power = exp_of<L>(L::load(x + i) - largest);
    L::store(y + i, power);
    add_to_sum<L>(&sum, L::keep(L::first_lanes(classes - i), power));
  }
  const Vector total = sum_of_lanes<L>(total_of<L>(&sum));
  const Vector factor = takes_log ? log_of<L>(total) : L::splat(1) / total;
  for (int i = 0; i < classes; i += L::lanes) {
    L::store(y + i, takes_log ? L::load(x + i) - largest - factor : L::load(y + i) * factor);
  }
}

// Over the channels, for each position.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void softmax(single::Planes planes, bool takes_log, const T* x, T* y) {
  using Vector = typename L::Vector;
  if (planes.positions == 1) return softmax_of_lanes<L>(planes.channels, takes_log, x, y);
  const int end = planes.channels * planes.positions;
  for (int first = 0; first < planes.positions; first += L::lanes) {
    const int count = planes.positions - first;
    Vector largest = L::load(x + first);
    for (int i = first; i < end; i += planes.positions)
      largest = L::larger(largest, L::load(x + i));
    RunningSum<L> sum = empty_sum<L>();
    for (int i = first; i < end; i += planes.positions) {
      const Vector power = exp_of<L>(L::load(x + i) - largest);
      store_first<L>(y + i, power, count);
      add_to_sum<L>(&sum, power);
    }
    const Vector total = total_of<L>(&sum);
    const Vector factor = takes_log ? log_of<L>(total) : L::splat(1) / total;
    for (int i = first; i < end; i += planes.positions) {
      store_first<L>(y + i, takes_log ? L::load(x + i) - largest - factor : L::load(y + i) * factor,
                     count);
    }
  }
}

// `weights` are followed by the biases.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void layer_norm(int size, T epsilon, const T* weights, const T* x, T* y) {
  using Vector = typename L::Vector;
  const Vector count = L::splat(static_cast<T>(size));
  RunningSum<L> sum = empty_sum<L>();
  for (int i = 0; i < size; i += L::lanes) {
    add_to_sum<L>(&sum, L::keep(L::first_lanes(size - i), L::load(x + i)));
  }
  // The second pass also finds what the first lost to rounding, so equal values come out as 0.
  const Vector rough_mean = sum_of_lanes<L>(total_of<L>(&sum)) / count;
  RunningSum<L> offsets = empty_sum<L>();
  RunningSum<L> squares = empty_sum<L>();
  for (int i = 0; i < size; i += L::lanes) {
    const Vector offset = L::keep(L::first_lanes(size - i), L::load(x + i) - rough_mean);
    add_to_sum<L>(&offsets, offset);
    add_to_sum<L>(&squares, offset * offset);
  }
  const Vector lost = sum_of_lanes<L>(total_of<L>(&offsets)) / count;
  const Vector variance =
      L::at_least(sum_of_lanes<L>(total_of<L>(&squares)) / count - lost * lost, L::zero());
  const Vector mean = rough_mean + lost;
  const Vector scale = L::splat(1) / L::sqrt(variance + L::splat(epsilon));
  for (int i = 0; i < size; i += L::lanes) {
    L::store(y + i,
             L::mul_add((L::load(x + i) - mean) * scale, load_first<L>(weights + i, size - i),
                        load_first<L>(weights + size + i, size - i)));
  }
}

// `means` are followed by the scales and the shifts.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void normalize(single::Planes planes, const T* means, const T* x, T* y) {
  const T* const scales = means + planes.channels;
  const T* const shifts = scales + planes.channels;
  if (planes.positions == 1) {
    for (int i = 0; i < planes.channels; i += L::lanes) {
      const int count = planes.channels - i;
      L::store(y + i,
               L::mul_add(L::load(x + i) - load_first<L>(means + i, count),
                          load_first<L>(scales + i, count), load_first<L>(shifts + i, count)));
    }
    return;
  }
  for (int channel = 0; channel < planes.channels; ++channel) {
    const int end = (channel + 1) * planes.positions;
    for (int i = channel * planes.positions; i < end; i += L::lanes) {
      L::store(y + i, L::mul_add(L::load(x + i) - L::splat(means[channel]),
                                 L::splat(scales[channel]), L::splat(shifts[channel])));
    }
  }
}
