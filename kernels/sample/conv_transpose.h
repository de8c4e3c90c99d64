// A Conv backwards, from its output x to its input y. For each tap, a product over the channels
// gives a plane the size of x, which is added to y where that tap lies. With a stride, y is summed
// in phases as ConvStep stages them, so that neighbours in x go to neighbours there.

// Up to Rows taps at every position, into runs that are `step.run_length` apart.
template <class L, int Rows, class T = typename L::Real>
KINGLET_FUNCTION void tap_products(const sample::ConvStep& step, const int* terms, const T* weights,
                                   int count, const T* x, T* products) {
  using Block = ProductBlock<L, Rows>;
  Block block;
  Block::aim(block, weights, 1, count);
  for (int first = 0; first < step.run_length; first += L::vectors * L::lanes) {
    Block::clear(block);
    Block::add_terms(block, x + first, terms, terms + 2 * step.shape.group_outputs());
    KINGLET_UNROLL
    for (int i = 0; i < Rows * L::vectors; ++i) {
      L::store(products + i / L::vectors * step.run_length + first + i % L::vectors * L::lanes,
               block.sums[i / L::vectors][i % L::vectors]);
    }
  }
}

// Rows of `to` are `pitch` apart, and what lies between them keeps its value.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void add_plane(Extent plane, const T* from, T* to, int pitch) {
  for (int i = 0; i < plane.width; i += L::lanes) {
    const typename L::Mask within = L::first_lanes(plane.width - i);
    for (int row = 0; row < plane.height; ++row) {
      T* const sum = to + row * pitch + i;
      L::store(sum, L::load(sum) + L::keep(within, L::load(from + row * plane.width + i)));
    }
  }
}

template <class T>
KINGLET_FUNCTION void join_phases(const sample::ConvStep& step, const T* staged, T* y) {
  const Image image = step.shape.input;
  const int stride = step.phases.width;
  const int channel_size = step.phases.area() * step.plane.area();
  for (int row = 0; row < image.plane.height; ++row) {
    for (int first = 0; first < smaller(stride, image.plane.width); ++first) {
      const int place = step.place_of(0, row, first);
      for (int channel = 0; channel < image.channels; ++channel) {
        const T* from = staged + channel * channel_size + place;
        T* const to = y + (channel * image.plane.height + row) * image.plane.width;
        for (ptrdiff_t i = first; i < image.plane.width; i += stride) to[i] = *from++;
      }
    }
  }
}

template <class L, int Rows, int Vectors, class T = typename L::Real>
KINGLET_FUNCTION void conv_transpose(const sample::ConvStep& step, const int* terms,
                                     const T* weights, const T* x, T* y, T* scratch) {
  const sample::ConvShape& shape = step.shape;
  const int fan_in = shape.fan_in();
  const int channels = shape.group_outputs();
  const int* const taps = terms + 2 * channels;
  T* const products = scratch + step.staged_size;
  T* sums = step.is_staged ? scratch : y;
  fill_buffer<L>(sums, L::zero(), shape.groups * step.group_size);
  for (int group = 0; group < shape.groups; ++group, sums += step.group_size) {
    for (int first = 0; first < fan_in; first += Rows) {
      const int count = smaller(Rows, fan_in - first);
      tap_products<WithVectors<L, Vectors>, Rows>(
          step, terms, weights + group * channels * fan_in + first, count,
          x + group * channels * shape.output.plane.area(), products);
      for (int i = 0; i < count; ++i) {
        add_plane<L>(shape.output.plane, products + i * step.run_length, sums + taps[first + i],
                     step.plane.width);
      }
    }
  }
  if (step.is_staged) join_phases(step, scratch, y);
}
