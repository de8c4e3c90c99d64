// The ends of arrays, and the element-wise steps.
//
// A sample stands in a buffer as the user has it, [channel][row][column]. Kernels may read and
// write whole vectors past its end, so the lanes there hold anything, NaN too, and must reach no
// result. Stored weights and the caller's arrays have no such slack.

// The first `count` lanes, and zeros.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION typename L::Vector load_first(const T* from, int count) {
  if (count >= L::lanes) return L::load(from);
  if constexpr (requires { L::load_first(from, count); }) return L::load_first(from, count);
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
KINGLET_FUNCTION void fill_buffer(T* values, typename L::Vector value, int count) {
  for (int i = 0; i < count; i += L::lanes) L::store(values + i, value);
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void add_buffers(const T* a, const T* b, T* y, int count) {
  for (int i = 0; i < count; i += L::lanes) L::store(y + i, L::load(a + i) + L::load(b + i));
}

// In every lane, the sum of all.
template <class L>
KINGLET_FUNCTION typename L::Vector sum_of_lanes(typename L::Vector vector) {
  const typename L::Vector four[4] = {vector, L::zero(), L::zero(), L::zero()};
  typename L::Real sum = 0;
  L::store_sums(&sum, four, 1, false);
  return L::splat(sum);
}

// In every lane, the largest of `count` values.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION typename L::Vector largest_of(const T* x, int count) {
  typename L::Vector largest = L::splat(x[0]);
  for (int i = 0; i < count; i += L::lanes) {
    largest = L::larger(largest, L::select(L::first_lanes(count - i), L::load(x + i), largest));
  }
  KINGLET_UNROLL
  for (int left = L::lanes; left > 1; left /= 2) {
    largest = L::larger(L::even_lanes(largest, largest), L::odd_lanes(largest, largest));
  }
  return largest;
}

// A comparison, since a vector maximum would turn NaN into 0 on x86.
template <class L>
KINGLET_FUNCTION typename L::Vector rectified(typename L::Vector x) {
  return L::drop(x <= L::zero(), x);
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void rectify_buffer(const T* x, T* y, int count) {
  for (int i = 0; i < count; i += L::lanes) L::store(y + i, rectified<L>(L::load(x + i)));
}
