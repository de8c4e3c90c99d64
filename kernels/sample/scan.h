// An Lstm or a Gru on one sample, with the units across the lanes. sample::pack_scan describes the
// weights.

// Adds `count` values' products to the gates, in two chains. Returns the end of their weights.
template <class L, int Gates, class T = typename L::Real>
KINGLET_FUNCTION const T* add_to_gates(typename L::Vector (&sums)[2][Gates], const T* weights,
                                       const T* values, int count) {
  constexpr int width = Gates * L::lanes;
  for (const T* const end = values + count / 2 * 2; values != end; values += 2) {
    add_input<L, Gates>(sums[0], weights, L::splat(values[0]));
    add_input<L, Gates>(sums[1], weights + width, L::splat(values[1]));
    weights += 2 * width;
  }
  if (count % 2 == 0) return weights;
  add_input<L, Gates>(sums[0], weights, L::splat(*values));
  return weights + width;
}

// tanh_of with the argument clamped in place of the result, which a step does not have to wait for.
// It has the same error bound and stays within 1, but in float ends four ulp short of that.
template <class L>
KINGLET_FUNCTION typename L::Vector prompt_tanh(typename L::Vector x) {
  if constexpr (L::digits != 24) return tanh_of<L>(x);
  const typename L::Vector square = L::at_most(x * x, L::splat(64));
  const typename L::Vector clamped = L::at_least(L::at_most(x, L::splat(8)), L::splat(-8));
  return clamped * tanh_numerator<L>(square) / tanh_denominator<L>(square);
}

// The sigmoid of x, from the tanh of x / 2. A gate that keeps the state has to reach 1 exactly.
template <class L>
KINGLET_FUNCTION typename L::Vector gate_of(typename L::Vector tanh) {
  const typename L::Vector half = L::splat(KINGLET_REAL(0.5));
  return L::mul_add(tanh, half, half);
}

// One vector of units on its way through a step, which has three stages.
template <class L, Cell Kind>
struct CellStages {
  using T = typename L::Real;
  using Vector = typename L::Vector;
  static constexpr int gates = op::Scan{Kind}.gates();

  // Gives the gates' arguments. A Gru's candidate has two: from h, and then from x.
  KINGLET_FUNCTION const T* multiply(const op::Scan& scan, const T* packed, const T* x, const T* h,
                                     Vector (&four)[4]) {
    Vector sums[2][gates];
    KINGLET_UNROLL
    for (int gate = 0; gate < gates; ++gate) {
      sums[0][gate] = L::load(packed + gate * L::lanes);
      sums[1][gate] = L::zero();
    }
    const T* const rest = add_to_gates<L, gates>(sums, packed + 4 * L::lanes, x, scan.inputs);
    if constexpr (Kind == Cell::gru) {
      four[3] = sums[0][2] + sums[1][2];
      sums[0][2] = L::load(packed + 3 * L::lanes);
      sums[1][2] = L::zero();
    }
    packed = add_to_gates<L, gates>(sums, rest, h, scan.hidden);
    KINGLET_UNROLL
    for (int gate = 0; gate < gates; ++gate) four[gate] = sums[0][gate] + sums[1][gate];
    return packed;
  }

  // Leaves the argument of the last tanh, and the gate that weighs it. An Lstm's `c` is updated.
  KINGLET_FUNCTION void open_gates(Vector (&four)[4], T* c) {
    if constexpr (Kind == Cell::lstm) {
      const Vector kept = gate_of<L>(tanh_of<L>(four[1])) * L::load(c);
      four[0] = L::mul_add(gate_of<L>(prompt_tanh<L>(four[0])), prompt_tanh<L>(four[2]), kept);
      four[1] = gate_of<L>(prompt_tanh<L>(four[3]));
      L::store(c, four[0]);
    } else {
      four[0] = L::mul_add(prompt_tanh<L>(four[0]), four[2], four[2] + four[3]);
      four[1] = gate_of<L>(tanh_of<L>(four[1]));
    }
  }

  KINGLET_FUNCTION Vector new_state(Vector argument, Vector gate, const T* h) {
    if constexpr (Kind == Cell::lstm) return gate * prompt_tanh<L>(argument);
    return L::mul_add(L::splat(1) - gate, prompt_tanh<L>(argument), gate * L::load(h));
  }
};

// One step, from `h` to `next`. A tanh is a long chain of operations, so each stage goes over all
// units, whose chains then overlap. With one vector of them there is nothing to overlap, and the
// stages stay in registers.
template <class L, Cell Kind, class T = typename L::Real>
KINGLET_FUNCTION void step_cell(const op::Scan& scan, const T* packed, const T* x, const T* h, T* c,
                                T* next, T* between) {
  using Stages = CellStages<L, Kind>;
  typename L::Vector four[4];
  for (int unit = 0; unit < scan.hidden; unit += L::lanes) {
    packed = Stages::multiply(scan, packed, x, h, four);
    if (scan.hidden <= L::lanes) {
      Stages::open_gates(four, c);
      return L::store(next, Stages::new_state(four[0], four[1], h));
    }
    KINGLET_UNROLL
    for (int i = 0; i < 4; ++i) L::store(between + 4 * unit + i * L::lanes, four[i]);
  }
  for (int unit = 0; unit < scan.hidden; unit += L::lanes) {
    KINGLET_UNROLL
    for (int i = 0; i < 4; ++i) four[i] = L::load(between + 4 * unit + i * L::lanes);
    Stages::open_gates(four, c + unit);
    L::store(between + 4 * unit, four[0]);
    L::store(between + 4 * unit + L::lanes, four[1]);
  }
  for (int unit = 0; unit < scan.hidden; unit += L::lanes) {
    const T* const both = between + 4 * unit;
    L::store(next + unit, Stages::new_state(L::load(both), L::load(both + L::lanes), h + unit));
  }
}

// `frames.count` steps, on rows that are `frames.pitch` apart. `frames.state` is this step's own.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void scan_frames(const sample::ScanStep step, const T* stored, const T* packed,
                                  const T* x, T* y, T* scratch, sample::Frames<T> frames) {
  const op::Scan& scan = step.scan;
  const int width = step.width();
  T* const h = frames.state + sample::state_header;
  T* const c = h + width;
  if (*frames.state == 0 && scan.has_initial_state) {
    const T* const initial = stored + scan.initial_state();
    copy_exactly<L>(initial, h, scan.hidden);
    if (scan.cell == Cell::lstm) copy_exactly<L>(initial + scan.hidden, c, scan.hidden);
  }
  *frames.state = 1;

  T* const between = scratch + (sample::scan_chunk + 1) * width;
  T* const inputs = between + 4 * width;
  const int direction = scan.is_reversed ? -1 : 1;
  for (int done = 0; done < frames.count; done += sample::scan_chunk) {
    const int count = smaller(sample::scan_chunk, frames.count - done);
    const int first = scan.is_reversed ? frames.count - 1 - done : done;
    for (int input = 0; input < scan.inputs; ++input) {
      const T* const from = x + input * frames.pitch + first;
      for (int i = 0; i < count; ++i) inputs[i * scan.inputs + input] = from[i * direction];
    }
    copy_buffer<L>(h, scratch, scan.hidden);
    for (int i = 0; i < count; ++i) {
      T* const last = scratch + i * width;
      const T* const frame = inputs + i * scan.inputs;
      if (scan.cell == Cell::lstm) {
        step_cell<L, Cell::lstm>(scan, packed, frame, last, c, last + width, between);
      } else {
        step_cell<L, Cell::gru>(scan, packed, frame, last, c, last + width, between);
      }
      for (int unit = 0; !scan.gives_last_step && unit < scan.hidden; ++unit) {
        y[unit * frames.pitch + first + i * direction] = last[width + unit];
      }
    }
    copy_buffer<L>(scratch + count * width, h, scan.hidden);
  }
  if (scan.gives_last_step) copy_buffer<L>(h, y, scan.hidden);
}
