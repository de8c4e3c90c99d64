// Softmax and the normalizations on one sample, with the arithmetic that training uses.

// The classes of a flat sample, across the lanes.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void softmax_of_lanes(int classes, bool takes_log, const T* x, T* y) {
  using Vector = typename L::Vector;
  const Vector largest = largest_of<L>(x, classes);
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
KINGLET_FUNCTION void softmax(Planes planes, bool takes_log, const T* x, T* y) {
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

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void layer_norm_row(const op::LayerNorm& norm, const T* stored, const T* x, T* y) {
  using Vector = typename L::Vector;
  const int size = norm.size;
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
  const Vector scale = L::splat(1) / L::sqrt(variance + L::splat(static_cast<T>(norm.epsilon)));
  int i = 0;
  for (; norm.weights >= 0 && norm.biases >= 0 && i + L::lanes <= size; i += L::lanes) {
    L::store(y + i, L::mul_add((L::load(x + i) - mean) * scale, L::load(stored + norm.weights + i),
                               L::load(stored + norm.biases + i)));
  }
  for (; i < size; i += L::lanes) {
    const Vector weight =
        norm.weights < 0 ? L::splat(1) : load_first<L>(stored + norm.weights + i, size - i);
    const Vector bias =
        norm.biases < 0 ? L::zero() : load_first<L>(stored + norm.biases + i, size - i);
    L::store(y + i, L::mul_add((L::load(x + i) - mean) * scale, weight, bias));
  }
}

// Of (x - mean) * scale + shift.
template <class L>
struct ChannelFactors {
  typename L::Vector mean;
  typename L::Vector scale;
  typename L::Vector shift;
};

// The values of `count` channels, or with no count that of one in every lane.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION typename L::Vector load_channels(const T* from, int count) {
  return count == 0 ? L::splat(*from) : load_first<L>(from, count);
}

// `stored` is moved on by the number of the first channel.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION ChannelFactors<L> factors_of(const op::ScaleChannels& norm, const T* stored,
                                              int count) {
  return {load_channels<L>(stored + norm.means(), count),
          load_channels<L>(stored + norm.scales(), count),
          load_channels<L>(stored + norm.shifts(), count)};
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION ChannelFactors<L> factors_of(const op::BatchNorm& norm, const T* stored,
                                              int count) {
  const int channels = norm.planes.channels;
  const typename L::Vector variance = load_channels<L>(stored + norm.running + channels, count);
  return {load_channels<L>(stored + norm.running, count),
          load_channels<L>(stored + norm.parameters, count) /
              L::sqrt(variance + L::splat(static_cast<T>(norm.epsilon))),
          load_channels<L>(stored + norm.parameters + channels, count)};
}

template <class L, class Norm, class T = typename L::Real>
KINGLET_FUNCTION void scale_channels(const Norm& norm, const T* stored, const T* x, T* y) {
  const Planes planes = norm.planes;
  if (planes.positions == 1) {
    for (int i = 0; i < planes.channels; i += L::lanes) {
      const ChannelFactors<L> by = factors_of<L>(norm, stored + i, planes.channels - i);
      L::store(y + i, L::mul_add(L::load(x + i) - by.mean, by.scale, by.shift));
    }
    return;
  }
  for (int channel = 0; channel < planes.channels; ++channel) {
    const ChannelFactors<L> by = factors_of<L>(norm, stored + channel, 0);
    const int end = (channel + 1) * planes.positions;
    for (int i = channel * planes.positions; i < end; i += L::lanes) {
      L::store(y + i, L::mul_add(L::load(x + i) - by.mean, by.scale, by.shift));
    }
  }
}
