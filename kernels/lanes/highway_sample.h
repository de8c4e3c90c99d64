// What the single-sample kernels need beyond kernels/lanes/highway.h.

template <class T>
struct HighwaySampleLanes : HighwayLanes<T> {
  using Vector = typename HighwayLanes<T>::Vector;

  KINGLET_FUNCTION Vector even_lanes(Vector low, [[maybe_unused]] Vector high) {
#if HWY_TARGET == HWY_SCALAR
    return low;
#else
    return hn::ConcatEven(typename HighwayLanes<T>::Tag(), high, low);
#endif
  }
  KINGLET_FUNCTION Vector odd_lanes([[maybe_unused]] Vector low, Vector high) {
#if HWY_TARGET == HWY_SCALAR
    return high;
#else
    return hn::ConcatOdd(typename HighwayLanes<T>::Tag(), high, low);
#endif
  }
};
