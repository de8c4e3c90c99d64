// The steps of a stream that read earlier frames. sample::History describes their memory.

// Where a block's frames are, and those before it.
template <class T>
struct Recent {
  const T* start;
  int row;
  int ring;
  int oldest;

  // The block as it was `skipped` frames after the oldest that the history keeps.
  [[nodiscard]] const T* at(int skipped) const {
    const int place = oldest + skipped;
    return start + (place < ring ? place : place - ring);
  }
};

// Adds the block to the history. What whole vectors write past its end lands on frames that are
// too old to be read.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION Recent<T> remember(const sample::History history, const T* x,
                                    sample::Frames<T> frames) {
  if (history.past.frames == 0) return {x, frames.pitch, 1, 0};
  const int ring = history.ring();
  const int row = history.row();
  T& mark = frames.state[history.state];  // one more than the place of the next frame
  T* const rings = &mark + sample::state_header;
  // A caller may have written anything over the state.
  const bool is_new = !(mark >= 1 && mark <= static_cast<T>(ring));
  const int head = is_new ? 0 : static_cast<int>(mark) - 1;
  const int end = head + frames.count;
  for (int channel = 0; channel < history.channels; ++channel, x += frames.pitch) {
    T* const to = rings + channel * row;
    if (is_new && history.past.repeats_edge) fill_buffer<L>(to, L::splat(*x), row);
    copy_buffer<L>(x, to + head, frames.count);
    copy_buffer<L>(x + (end > ring ? ring - head : 0), to, end - ring);
    copy_buffer<L>(x, to + ring + head, smaller(end, sample::block_frames) - head);
  }
  mark = static_cast<T>(1 + (end < ring ? end : end - ring));
  const int oldest = head - history.past.frames;
  return {rings, row, ring, oldest < 0 ? oldest + ring : oldest};
}

// `Rows` channels of the result, for L::vectors of frames. The pointers are to the first of those.
template <class L, int Rows, class T = typename L::Real>
KINGLET_FUNCTION void conv_frame_block(const sample::FrameConvStep& step, int inputs,
                                       Recent<T> taps, const T* weights, const T* biases,
                                       const T* addend, T* y, int pitch) {
  using Block = ProductBlock<L, Rows>;
  Block block;
  Block::aim(block, weights, inputs * step.taps, Rows);
  KINGLET_UNROLL
  for (int row = 0; row < Rows; ++row) {
    Block::fill_row(block, row, step.has_bias ? L::splat(biases[row]) : L::zero());
  }
  for (int tap = 0; tap < step.taps; ++tap) {
    const T* from = taps.at(tap * step.dilation);
    ptrdiff_t term = tap;
    for (int input = 0; input < inputs; ++input, term += step.taps, from += taps.row) {
      typename L::Vector values[L::vectors];
      KINGLET_UNROLL
      for (int i = 0; i < L::vectors; ++i) values[i] = L::load(from + i * L::lanes);
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const typename L::Vector weight = L::splat(block.weights[row][term]);
        KINGLET_UNROLL
        for (int i = 0; i < L::vectors; ++i) {
          block.sums[row][i] = L::mul_add(weight, values[i], block.sums[row][i]);
        }
      }
    }
  }
  if (step.rectifies) rectify_block(block);
  if (step.adds) {
    KINGLET_UNROLL
    for (int i = 0; i < Rows * L::vectors; ++i) {
      typename L::Vector& sum = block.sums[i / L::vectors][i % L::vectors];
      sum = sum + L::load(addend + i / L::vectors * pitch + i % L::vectors * L::lanes);
    }
  }
  KINGLET_UNROLL
  for (int i = 0; i < Rows * L::vectors; ++i) {
    L::store(y + i / L::vectors * pitch + i % L::vectors * L::lanes,
             block.sums[i / L::vectors][i % L::vectors]);
  }
}

// The same for the whole block.
template <class L, int Rows, class T = typename L::Real>
KINGLET_FUNCTION void conv_frame_rows(const sample::FrameConvStep& step, int inputs, Recent<T> taps,
                                      const T* weights, const T* biases, const T* addend, T* y,
                                      int pitch) {
  constexpr int vectors = sizeof(typename L::Vector) < 64 && Rows > 1 ? 2 : 4;
  int column = 0;
  for (; column + vectors * L::lanes <= pitch; column += vectors * L::lanes) {
    conv_frame_block<WithVectors<L, vectors>, Rows>(step, inputs, taps, weights, biases,
                                                    addend + column, y + column, pitch);
    taps.start += vectors * L::lanes;
  }
  for (; column < pitch; column += L::lanes, taps.start += L::lanes) {
    conv_frame_block<WithVectors<L, 1>, Rows>(step, inputs, taps, weights, biases, addend + column,
                                              y + column, pitch);
  }
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void conv_frames(const sample::FrameConvStep step, const T* weights, const T* x,
                                  const T* addend, T* y, sample::Frames<T> frames) {
  constexpr int rows = 4;
  Recent<T> taps = remember<L>(step.input, x, frames);
  const int inputs = step.input.channels / step.groups;
  const int outputs = step.outputs / step.groups;
  const int fan_in = inputs * step.taps;
  const T* const biases = step.has_bias ? weights + step.outputs * fan_in : weights;
  if (!step.adds) addend = y;
  for (int end = outputs, first = 0; end <= step.outputs; end += outputs) {
    for (; first + rows <= end; first += rows) {
      conv_frame_rows<L, rows>(step, inputs, taps, weights + first * fan_in, biases + first,
                               addend + first * frames.pitch, y + first * frames.pitch,
                               frames.pitch);
    }
    for (; first < end; ++first) {
      conv_frame_rows<L, 1>(step, inputs, taps, weights + first * fan_in, biases + first,
                            addend + first * frames.pitch, y + first * frames.pitch, frames.pitch);
    }
    taps.start += inputs * taps.row;
  }
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void pool_frames(const sample::FramePoolStep step, const T* x, T* y,
                                  sample::Frames<T> frames) {
  const Recent<T> taps = remember<L>(step.input, x, frames);
  const T share = step.kind == sample::Pooled::mean ? 1 / static_cast<T>(step.taps) : T{1};
  for (int channel = 0; channel < step.input.channels; ++channel) {
    for (int column = 0; column < frames.pitch; column += L::lanes, y += L::lanes) {
      const int place = channel * taps.row + column;
      if (step.kind == sample::Pooled::largest || step.taps == 1) {
        typename L::Vector largest = L::load(taps.at(0) + place);
        for (int tap = 1; tap < step.taps; ++tap) {
          largest = L::larger(largest, L::load(taps.at(tap * step.dilation) + place));
        }
        L::store(y, largest);
        continue;
      }
      RunningSum<L> sum = empty_sum<L>();
      for (int tap = 0; tap < step.taps; ++tap) {
        add_to_sum<L>(&sum, L::load(taps.at(tap * step.dilation) + place));
      }
      L::store(y, total_of<L>(&sum) * L::splat(share));
    }
  }
}
