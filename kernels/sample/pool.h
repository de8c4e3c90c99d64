// Pools on one sample, with positions across the lanes. Rows are written in ascending order, so
// each covers what the one before it wrote past its end.

template <class L, bool Adds>
KINGLET_FUNCTION typename L::Vector pooled(typename L::Vector a, typename L::Vector b) {
  return Adds ? a + b : L::larger(a, b);
}

// The taps from `first` up to `end`.
struct Taps {
  int first;
  int end;
};

// Those of a window at `start` that lie from 0 up to `length`.
KINGLET_FUNCTION Taps taps_within(int start, int kernel, int dilation, int length) {
  return {start < 0 ? (-start - 1) / dilation + 1 : 0,
          smaller(kernel, (length - start - 1) / dilation + 1)};
}

// What an average counts along one axis.
KINGLET_FUNCTION int counted_taps(int start, int kernel, int length, int after,
                                  bool counts_padding) {
  if (counts_padding) return smaller(kernel, length + after - start);
  return smaller(kernel, length - start) + smaller(start, 0);
}

template <class L, bool Adds, class T = typename L::Real>
KINGLET_FUNCTION void pool_down(const sample::PoolStep& step, const T* x, T* rows) {
  const Pooling& shape = step.shape;
  const Window& window = shape.window;
  const Extent input = shape.input.plane;
  const int columns = smaller(input.width, step.reach - shape.before.width);
  const typename L::Vector padding = Adds ? L::zero() : L::negate(L::infinity());
  for (int channel = 0; channel < shape.input.channels; ++channel) {
    for (int row = 0; row < shape.output.plane.height; ++row, rows += step.pitch) {
      const int top = row * window.stride.height - shape.before.height;
      Taps taps{0, window.kernel.height};
      int counted = window.kernel.height;
      if (step.overhangs) {
        taps = taps_within(top, window.kernel.height, window.dilation.height, input.height);
        counted =
            counted_taps(top, counted, input.height, shape.after.height, shape.counts_padding);
        for (int i = 0; i < shape.before.width; i += L::lanes) L::store(rows + i, padding);
      }
      const typename L::Vector share =
          L::splat(1 / (static_cast<T>(counted) * static_cast<T>(window.kernel.width)));
      const T* const from =
          x + (channel * input.height + top + taps.first * window.dilation.height) * input.width;
      T* const to = rows + shape.before.width;
      for (int i = 0; i < columns; i += L::lanes) {
        typename L::Vector result = L::load(from + i);
        for (int tap = 1; tap < taps.end - taps.first; ++tap) {
          result = pooled<L, Adds>(result,
                                   L::load(from + tap * window.dilation.height * input.width + i));
        }
        L::store(to + i, Adds && step.kind == sample::Pooled::mean ? result * share : result);
      }
      for (int i = columns; step.overhangs && i < step.reach - shape.before.width; i += L::lanes) {
        L::store(to + i, padding);
      }
    }
  }
}

template <class L, bool Adds, class T = typename L::Real>
KINGLET_FUNCTION void pool_across(const sample::PoolStep& step, const T* rows, T* y) {
  const Window& window = step.shape.window;
  const Image& output = step.shape.output;
  const int stride = window.stride.width;
  // Where the windows of one row lead straight into those of the next, all rows are one run.
  const int length = step.pitch / stride == output.plane.width ? output.size() : output.plane.width;
  for (const T* const end = y + output.size(); y != end; y += length, rows += step.pitch) {
    for (int i = 0; i < length; i += L::lanes) {
      const T* const from = rows + i * stride;
      typename L::Vector result = load_every<L>(from, stride, length - i);
      for (int tap = 1; tap < window.kernel.width; ++tap) {
        result = pooled<L, Adds>(
            result, load_every<L>(from + tap * window.dilation.width, stride, length - i));
      }
      L::store(y + i, result);
    }
  }
}

// The commonest pool in one pass: 2x2 windows, side by side and all within the input.
template <class L, bool Adds, class T = typename L::Real>
KINGLET_FUNCTION void halve(Image input, Extent output, const T* x, T* y) {
  const ptrdiff_t pitch = input.plane.width;
  for (int channel = 0; channel < input.channels; ++channel, x += input.plane.area()) {
    const T* top = x;
    for (int row = 0; row < output.height; ++row, top += 2 * pitch, y += output.width) {
      for (ptrdiff_t i = 0; i < output.width; i += L::lanes) {
        const T* const from = top + 2 * i;
        const typename L::Vector low = pooled<L, Adds>(L::load(from), L::load(from + pitch));
        const typename L::Vector high =
            2 * (output.width - i) <= L::lanes
                ? low
                : pooled<L, Adds>(L::load(from + L::lanes), L::load(from + L::lanes + pitch));
        const typename L::Vector result =
            pooled<L, Adds>(L::even_lanes(low, high), L::odd_lanes(low, high));
        L::store(y + i, Adds ? result * L::splat(KINGLET_REAL(0.25)) : result);
      }
    }
  }
}

template <class L, bool Adds, class T = typename L::Real>
KINGLET_FUNCTION void pool(const sample::PoolStep& step, const T* x, T* y, T* scratch) {
  if (step.halves) return halve<L, Adds>(step.shape.input, step.shape.output.plane, x, y);
  pool_down<L, Adds>(step, x, scratch);
  pool_across<L, Adds>(step, scratch, y);
  if (!Adds || step.kind != sample::Pooled::mean || !step.overhangs) return;

  // Every window has been divided by its full width, which those at an edge may not count.
  const Pooling& shape = step.shape;
  const int kernel = shape.window.kernel.width;
  for (int column = 0; column < shape.output.plane.width; ++column) {
    const int counted =
        counted_taps(column * shape.window.stride.width - shape.before.width, kernel,
                     shape.input.plane.width, shape.after.width, shape.counts_padding);
    if (counted == kernel) continue;
    const T correction = static_cast<T>(kernel) / static_cast<T>(counted);
    for (int i = column; i < shape.output.size(); i += shape.output.plane.width) y[i] *= correction;
  }
}
