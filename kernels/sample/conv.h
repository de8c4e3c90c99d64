// Conv on one sample, through the register block that training uses. ConvStep describes the
// layouts.

template <class L, int Vectors>
struct WithVectors : L {
  static constexpr int vectors = Vectors;
};

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void stage_input(const sample::ConvStep& step, const T* x, T* staged) {
  const sample::ConvShape& shape = step.shape;
  const Extent input = shape.input.plane;
  const Extent phases = step.phases;
  if (shape.padded.height != input.height || shape.padded.width != input.width) {
    fill_buffer<L>(staged, L::zero(), static_cast<int>(step.staged_size));
  }
  const int area = step.plane.height * step.plane.width;
  for (int row = 0; row < input.height; ++row) {
    const int down = shape.before.height + row;
    for (int first = 0; first < smaller(phases.width, input.width); ++first) {
      const int across = shape.before.width + first;
      const int phase = down % phases.height * phases.width + across % phases.width;
      const int place =
          phase * area + down / phases.height * step.plane.width + across / phases.width;
      const int count = (input.width - first - 1) / phases.width + 1;
      for (int channel = 0; channel < shape.input.channels; ++channel) {
        const T* const from = x + (channel * input.height + row) * input.width + first;
        T* const to = staged + channel * phases.height * phases.width * area + place;
        for (int next = 0; next < count; next += L::lanes) {
          const int i = count < L::lanes ? 0 : smaller(next, count - L::lanes);
          store_first<L>(to + i, load_every<L>(from + i * phases.width, phases.width, count),
                         count);
        }
      }
    }
  }
}

template <class L, int Rows>
KINGLET_FUNCTION void rectify_block(ProductBlock<L, Rows>& block) {
  KINGLET_UNROLL
  for (int i = 0; i < Rows * L::vectors; ++i) {
    typename L::Vector& sum = block.sums[i / L::vectors][i % L::vectors];
    sum = rectified<L>(sum);
  }
}

// Up to Rows channels of the output, into planes that are `plane_size` apart.
template <class L, int Rows, class T = typename L::Real>
KINGLET_FUNCTION void conv_planes(const sample::ConvStep& step, const int* terms, const T* weights,
                                  const T* biases, int count, const T* x, T* y, int plane_size) {
  using Block = ProductBlock<L, Rows>;
  constexpr int width = L::vectors * L::lanes;
  const int fan_in = step.shape.fan_in();
  Block block;
  Block::aim(block, weights, fan_in, count);
  for (int run = 0; run < step.runs; ++run) {
    for (int next = 0; next < step.run_length; next += width) {
      // The last block of a run overlaps the one before it.
      const int column = smaller(next, step.run_length - width);
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const typename L::Vector bias =
            step.shape.has_bias ? L::splat(biases[smaller(row, count - 1)]) : L::zero();
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) block.sums[row][vector] = bias;
      }
      Block::add_terms(block, x + run * step.plane.width + column, terms, terms + 2 * fan_in);
      if (step.rectifies) rectify_block(block);
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        T* const to = y + smaller(row, count - 1) * plane_size + run * step.run_length + column;
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) {
          L::store(to + vector * L::lanes, block.sums[row][vector]);
        }
      }
    }
  }
}

// Positions across the lanes, on weights as they are stored.
template <class L, int Rows, int Vectors, class T = typename L::Real>
KINGLET_FUNCTION void conv_by_positions(const sample::ConvStep& step, const int* terms,
                                        const T* weights, const T* x, T* y, T* scratch) {
  const sample::ConvShape& shape = step.shape;
  const Extent output = shape.output.plane;
  const int area = output.height * output.width;
  const int outputs = shape.group_outputs();
  const T* const biases = weights + shape.output.channels * shape.fan_in();
  T* const spans = scratch + step.staged_size;
  for (int group = 0; group < shape.groups; ++group) {
    for (int first = 0; first < outputs; first += Rows) {
      const int channel = group * outputs + first;
      const int count = smaller(Rows, outputs - first);
      conv_planes<WithVectors<L, Vectors>, Rows>(
          step, terms, weights + channel * shape.fan_in(), biases + (shape.has_bias ? channel : 0),
          count, x + group * step.group_size, step.compacts ? spans : y + channel * area,
          step.compacts ? step.run_length : area);
      // In ascending order, each row covers what the one before it wrote past its end.
      for (int i = 0; step.compacts && i < count; ++i) {
        for (int row = 0; row < output.height; ++row) {
          copy_buffer<L>(spans + i * step.run_length + row * step.plane.width,
                         y + (channel + i) * area + row * output.width, output.width);
        }
      }
    }
  }
}

// One block of packed weights at every position, into [position][channel].
template <class L, int Rows, class T = typename L::Real>
KINGLET_FUNCTION void conv_channels(const sample::ConvStep& step, const int* terms, const T* packed,
                                    const T* x, T* sums) {
  using Block = ProductBlock<L, Rows>;
  const Extent output = step.shape.output.plane;
  const Extent stride = step.shape.window.stride;
  const int area = output.height * output.width;
  Extent place{0, 0};
  for (int first = 0; first < area; first += Rows) {
    Block block;
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      block.weights[row] =
          x + place.height * stride.height * step.plane.width + place.width * stride.width;
      if (first + row + 1 < area && ++place.width == output.width) place = {place.height + 1, 0};
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        block.sums[row][vector] = L::load(packed + vector * L::lanes);
      }
    }
    Block::add_terms(block, packed, terms, terms + 2 * step.shape.fan_in());
    if (step.rectifies) rectify_block(block);
    KINGLET_UNROLL
    for (int i = 0; i < Rows * L::vectors; ++i, sums += L::lanes) {
      L::store(sums, block.sums[i / L::vectors][i % L::vectors]);
    }
  }
}

// From [position][Width] to `count` planes. Each plane's end goes first, since it runs over.
template <class L, int Width, class T = typename L::Real>
KINGLET_FUNCTION void store_planes(const T* sums, int count, int area, T* y) {
  for (int channel = 0; channel < count; channel += 4) {
    for (int first = (area - 1) / L::lanes * L::lanes; first >= 0; first -= L::lanes) {
      const T* rows[L::lanes];
      KINGLET_UNROLL
      for (int lane = 0; lane < L::lanes; ++lane) rows[lane] = sums + (first + lane) * Width;
      typename L::Vector four[4];
      L::load_columns(rows, channel, four);
      KINGLET_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (channel + i < count) L::store(y + (channel + i) * area + first, four[i]);
      }
    }
  }
}

// Channels across the lanes. `packed` is [group][block][the bias, then each term][Vectors * lanes].
template <class L, int Rows, int Vectors, class T = typename L::Real>
KINGLET_FUNCTION void conv_packed(const sample::ConvStep& step, const int* terms, const T* packed,
                                  const T* x, T* y, T* scratch) {
  constexpr int width = Vectors * L::lanes;
  const int outputs = step.shape.group_outputs();
  const int area = step.shape.output.plane.area();
  T* const sums = scratch + step.staged_size;
  for (int group = 0; group < step.shape.groups; ++group) {
    for (int first = 0; first < outputs; first += width) {
      conv_channels<WithVectors<L, Vectors>, Rows>(step, terms, packed, x + group * step.group_size,
                                                   sums);
      store_planes<L, width>(sums, smaller(width, outputs - first), area,
                             y + (group * outputs + first) * area);
      packed += (step.shape.fan_in() + 1) * width;
    }
  }
}

// The same where each channel is a group, so that the input has to lie across the lanes too.
template <class L, int Rows, class T = typename L::Real>
KINGLET_FUNCTION void conv_depthwise(const sample::ConvStep& step, const int* terms,
                                     const T* packed, const T* x, T* y, T* scratch) {
  const sample::ConvShape& shape = step.shape;
  const int taps = shape.fan_in();
  const int inputs = shape.input.plane.area();
  const int outputs = shape.output.plane.area();
  const int* const places = terms + 2 * taps;
  const int* const corners = places + (inputs + 3) / 4 * 4;
  T* const results = scratch + step.staged_size;
  fill_buffer<L>(scratch, L::zero(), static_cast<int>(step.staged_size));
  for (int first = 0; first < shape.groups; first += L::lanes, packed += (taps + 1) * L::lanes) {
    const int count = smaller(L::lanes, shape.groups - first);
    const T* planes[L::lanes];
    for (int lane = 0; lane < L::lanes; ++lane) {
      planes[lane] = x + (first + smaller(lane, count - 1)) * inputs;
    }
    for (int position = 0; position < inputs; position += 4) {
      typename L::Vector four[4];
      L::load_columns(planes, position, four);
      KINGLET_UNROLL
      for (int i = 0; i < 4; ++i) L::store(scratch + places[position + i], four[i]);
    }
    for (int position = 0; position < outputs; position += Rows) {
      const T* windows[Rows];
      typename L::Vector sums[Rows];
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        windows[row] = scratch + corners[position + row];
        sums[row] = L::load(packed);
      }
      for (const int* term = terms; term != places; term += 2) {
        const typename L::Vector weights = L::load(packed + term[1]);
        const int tap = term[0] * L::lanes;
        KINGLET_UNROLL
        for (int row = 0; row < Rows; ++row) {
          sums[row] = L::mul_add(weights, L::load(windows[row] + tap), sums[row]);
        }
      }
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        L::store(results + (position + row) * L::lanes,
                 step.rectifies ? rectified<L>(sums[row]) : sums[row]);
      }
    }
    store_planes<L, L::lanes>(results, count, outputs, y + first * outputs);
  }
}
