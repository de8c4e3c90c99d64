// The kernel of each sample::Call in a stream, as calls.h has them for a sample.

template <class L, class Call, class T>
  requires requires(Call call) { sample::widened(call, 1); }
KINGLET_FUNCTION void run_frames(const Call& call, Operands<T> on, sample::Frames<T> frames) {
  run_call<L>(sample::widened(call, frames.pitch), on);
}

// It touches nothing of the caller's beyond the block's frames.
template <class L, class T>
KINGLET_FUNCTION void run_frames(const sample::InterleaveStep& call, Operands<T> on,
                                 sample::Frames<T> frames) {
  const int channels = call.channels;
  for (int channel = 0; call.is_input && channel < channels; ++channel) {
    T* const row = on.y + channel * frames.pitch;
    const int whole = frames.count / L::lanes * L::lanes;
    fill_buffer<L>(row + whole, L::zero(), frames.pitch - whole);
    for (int i = 0; channels > 1 && i < frames.count; ++i) row[i] = on.x[i * channels + channel];
  }
  if (channels == 1) return copy_exactly<L>(on.x, on.y, frames.count);
  for (int channel = 0; !call.is_input && channel < channels; ++channel) {
    const T* const row = on.x + channel * frames.pitch;
    for (int i = 0; i < frames.count; ++i) on.y[i * channels + channel] = row[i];
  }
}

template <class L, class T>
KINGLET_FUNCTION void run_frames(const sample::SpreadStep& call, Operands<T> on,
                                 sample::Frames<T> frames) {
  for (int i = 0; i < call.count; ++i) {
    fill_buffer<L>(on.y + i * frames.pitch, L::splat(on.x[i]), frames.pitch);
  }
}

// `on.stored` is moved on to its weights.
template <class L, class T>
KINGLET_FUNCTION void run_frames(const sample::FrameConvStep& call, Operands<T> on,
                                 sample::Frames<T> frames) {
  conv_frames<L>(call, on.stored, on.x, on.second, on.y, frames);
}

template <class L, class T>
KINGLET_FUNCTION void run_frames(const sample::FramePoolStep& call, Operands<T> on,
                                 sample::Frames<T> frames) {
  pool_frames<L>(call, on.x, on.y, frames);
}

// Over the channels of each frame. The mean is taken from the first, so equal values come out as 0.
template <class L, class T>
KINGLET_FUNCTION void run_frames(const op::LayerNorm& call, Operands<T> on,
                                 sample::Frames<T> frames) {
  using Vector = typename L::Vector;
  const Vector count = L::splat(static_cast<T>(call.size));
  for (int column = 0; column < frames.pitch; column += L::lanes) {
    const Vector first = L::load(on.x + column);
    const int end = call.size * frames.pitch;
    RunningSum<L> offsets = empty_sum<L>();
    RunningSum<L> squares = empty_sum<L>();
    for (int i = column; i < end; i += frames.pitch) {
      add_to_sum<L>(&offsets, L::load(on.x + i) - first);
    }
    const Vector mean = total_of<L>(&offsets) / count;
    for (int i = column; i < end; i += frames.pitch) {
      const Vector offset = L::load(on.x + i) - first - mean;
      add_to_sum<L>(&squares, offset * offset);
    }
    const Vector scale = L::splat(1) / L::sqrt(total_of<L>(&squares) / count +
                                               L::splat(static_cast<T>(call.epsilon)));
    for (int channel = 0, i = column; i < end; ++channel, i += frames.pitch) {
      const Vector weight = L::splat(call.weights < 0 ? 1 : on.stored[call.weights + channel]);
      const Vector bias = L::splat(call.biases < 0 ? 0 : on.stored[call.biases + channel]);
      L::store(on.y + i, L::mul_add((L::load(on.x + i) - first - mean) * scale, weight, bias));
    }
  }
}
