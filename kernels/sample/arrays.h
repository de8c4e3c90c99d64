// The ends of arrays, and the element-wise steps.
//
// A sample stands in a buffer as the user has it, [channel][row][column]. Kernels may read and
// write whole vectors past its end, so the lanes there hold anything, NaN too, and must reach no
// result. Stored weights and the caller's arrays have no such slack.

// The first `count` lanes, and zeros.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION typename L::Vector load_first(const T* from, int count) {
  if (count >= L::lanes) return L::load(from);
  T values[L::lanes];
  KINGLET_UNROLL
  for (int lane = 0; lane < L::lanes; ++lane) values[lane] = lane < count ? from[lane] : T{0};
  return L::load(values);
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void store_first(T* to, typename L::Vector vector, int count) {
  if (count >= L::lanes) return L::store(to, vector);
  T values[L::lanes];
  L::store(values, vector);
  KINGLET_UNROLL
  for (int lane = 0; lane < L::lanes - 1; ++lane) {
    if (lane < count) to[lane] = values[lane];
  }
}

// Every stride-th value of a buffer, in at least the first `count` lanes.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION typename L::Vector load_every(const T* from, int stride, int count) {
  if (stride == 1) return L::load(from);
  if (stride == 2) return L::even_lanes(L::load(from), L::load(from + L::lanes));
  T values[L::lanes];
  KINGLET_UNROLL
  for (int lane = 0; lane < L::lanes; ++lane)
    values[lane] = from[smaller(lane, count - 1) * stride];
  return L::load(values);
}

// Touches nothing beyond `count` values on either side.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void copy_exactly(const T* from, T* to, int count) {
  if (count < L::lanes) {
    KINGLET_UNROLL
    for (int i = 0; i < L::lanes - 1; ++i) {
      if (i < count) to[i] = from[i];
    }
    return;
  }
  const int last = count - L::lanes;
  for (int i = 0; i < last; i += L::lanes) L::store(to + i, L::load(from + i));
  L::store(to + last, L::load(from + last));
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void copy_buffer(const T* from, T* to, int count) {
  for (int i = 0; i < count; i += L::lanes) L::store(to + i, L::load(from + i));
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void clear_buffer(T* values, int count) {
  for (int i = 0; i < count; i += L::lanes) L::store(values + i, L::zero());
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void add_buffer(const T* from, T* to, int count) {
  for (int i = 0; i < count; i += L::lanes) L::store(to + i, L::load(to + i) + L::load(from + i));
}

// In every lane, the sum of all.
template <class L>
KINGLET_FUNCTION typename L::Vector sum_of_lanes(typename L::Vector vector) {
  const typename L::Vector four[4] = {vector, L::zero(), L::zero(), L::zero()};
  typename L::Real sum = 0;
  L::store_sums(&sum, four, 1, false);
  return L::splat(sum);
}

// A comparison, since a vector maximum would turn NaN into 0 on x86.
template <class L>
KINGLET_FUNCTION typename L::Vector rectified(typename L::Vector x) {
  return L::drop(x <= L::zero(), x);
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void rectify_buffer(T* values, int count) {
  for (int i = 0; i < count; i += L::lanes) L::store(values + i, rectified<L>(L::load(values + i)));
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void permute(const single::PermuteStep& step, const T* x, T* y) {
  const int last = step.sizes.rank - 1;
  int place[Shape::max_rank] = {};
  for (int offset = 0;;) {
    for (int i = 0; i < step.sizes[last]; ++i) *y++ = x[offset + i * step.strides[last]];
    int axis = last - 1;
    for (; axis >= 0 && ++place[axis] == step.sizes[axis]; --axis) {
      place[axis] = 0;
      offset -= (step.sizes[axis] - 1) * step.strides[axis];
    }
    if (axis < 0) return;
    offset += step.strides[axis];
  }
}
