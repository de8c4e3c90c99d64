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

#if HWY_TARGET != HWY_SCALAR
  // Each of four values in every lane, with one load.
  KINGLET_FUNCTION void splat_four(const T* from, Vector* four)
    requires(sizeof(T) == 4)
  {
    const Vector blocks = hn::LoadDup128(typename HighwayLanes<T>::Tag(), from);
    four[0] = hn::Broadcast<0>(blocks);
    four[1] = hn::Broadcast<1>(blocks);
    four[2] = hn::Broadcast<2>(blocks);
    four[3] = hn::Broadcast<3>(blocks);
  }
#endif
};
