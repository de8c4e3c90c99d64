// Dense on one sample, in two forms. Each keeps eight independent sums under way, so that it does
// not wait on the multiply-add's latency: a narrow block splits its inputs into several chains.

// Leaves the total in sums[0].
template <class L, int Chains, int Width>
KINGLET_FUNCTION void join_chains(typename L::Vector (&sums)[Chains][Width]) {
  KINGLET_UNROLL
  for (int chain = Chains - 1; chain > 0; --chain) {
    KINGLET_UNROLL
    for (int i = 0; i < Width; ++i)
      sums[(chain - 1) / 2][i] = sums[(chain - 1) / 2][i] + sums[chain][i];
  }
}

template <class L, int Vectors, class T = typename L::Real>
KINGLET_FUNCTION void add_input(typename L::Vector (&sums)[Vectors], const T* weights, T input) {
  const typename L::Vector value = L::splat(input);
  KINGLET_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    sums[i] = L::mul_add(L::load(weights + i * L::lanes), value, sums[i]);
  }
}

// Outputs across the lanes. `packed` is [block][the bias, then each input][Vectors * lanes].
// It reads nothing past the end of x.
template <class L, int Vectors, class T = typename L::Real>
KINGLET_FUNCTION void dense_packed(sample::DenseStep step, const T* packed, const T* x, T* y) {
  constexpr int chains = Vectors == 1 ? 4 : 8 / Vectors;
  constexpr int width = Vectors * L::lanes;
  for (const T* const end = y + step.outputs; y < end; y += width) {
    typename L::Vector sums[chains][Vectors];
    KINGLET_UNROLL
    for (int i = 0; i < chains * Vectors; ++i) {
      sums[i / Vectors][i % Vectors] = i < Vectors ? L::load(packed + i * L::lanes) : L::zero();
    }
    packed += width;
    int input = 0;
    for (; input + chains <= step.inputs; input += chains, packed += chains * width) {
      KINGLET_UNROLL
      for (int chain = 0; chain < chains; ++chain) {
        add_input<L, Vectors>(sums[chain], packed + chain * width, x[input + chain]);
      }
    }
    for (; chains > 1 && input < step.inputs; ++input, packed += width) {
      add_input<L, Vectors>(sums[0], packed, x[input]);
    }
    join_chains<L, chains, Vectors>(sums);

    if (step.fused == sample::Fused::tanh) {
      KINGLET_UNROLL
      for (int i = 0; i < Vectors; ++i) L::store(y + i * L::lanes, tanh_of<L>(sums[0][i]));
    } else if (step.fused == sample::Fused::relu) {
      KINGLET_UNROLL
      for (int i = 0; i < Vectors; ++i) L::store(y + i * L::lanes, rectified<L>(sums[0][i]));
    } else {
      KINGLET_UNROLL
      for (int i = 0; i < Vectors; ++i) L::store(y + i * L::lanes, sums[0][i]);
    }
  }
}

// The products of the inputs that fill no whole vector. `end` is the end of the weights.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION typename L::Vector last_products(const T* row, const T* end, const T* x,
                                                  int inputs) {
  const int rest = inputs % L::lanes;
  if (rest == 0) return L::zero();
  if (inputs > L::lanes) {
    const int start = inputs - L::lanes;
    return L::drop(L::first_lanes(L::lanes - rest), L::load(row + start) * L::load(x + start));
  }
  const int readable = end - row < L::lanes ? rest : L::lanes;
  return L::keep(L::first_lanes(rest), load_first<L>(row, readable) * L::load(x));
}

// Inputs across the lanes, on weights as they are stored: [output][input], then the biases.
template <class L, int Rows, class T = typename L::Real>
KINGLET_FUNCTION void dense_by_rows(sample::DenseStep step, const T* weights, const T* x, T* y) {
  using Vector = typename L::Vector;
  constexpr int chains = Rows == 1 ? 4 : 8 / Rows;
  const T* const biases = weights + step.outputs * step.inputs;
  const T* const end = biases + (step.has_bias ? step.outputs : 0);
  const int whole = step.inputs / L::lanes * L::lanes;
  const int in_chains = whole / (chains * L::lanes) * (chains * L::lanes);
  if (step.has_bias) copy_exactly<L>(biases, y, step.outputs);

  for (int first = 0; first < step.outputs; first += Rows) {
    const int count = smaller(Rows, step.outputs - first);
    const T* rows[Rows];
    Vector sums[chains][Rows];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      rows[row] = weights + (first + smaller(row, count - 1)) * step.inputs;
      sums[0][row] = last_products<L>(rows[row], end, x, step.inputs);
      KINGLET_UNROLL
      for (int chain = 1; chain < chains; ++chain) sums[chain][row] = L::zero();
    }
    for (int input = 0; input < in_chains; input += chains * L::lanes) {
      KINGLET_UNROLL
      for (int i = 0; i < chains * Rows; ++i) {
        const int place = input + i / Rows * L::lanes;
        Vector& sum = sums[i / Rows][i % Rows];
        sum = L::mul_add(L::load(rows[i % Rows] + place), L::load(x + place), sum);
      }
    }
    for (int input = in_chains; chains > 1 && input < whole; input += L::lanes) {
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        sums[0][row] = L::mul_add(L::load(rows[row] + input), L::load(x + input), sums[0][row]);
      }
    }
    join_chains<L, chains, Rows>(sums);

    KINGLET_UNROLL
    for (int row = 0; row < Rows; row += 4) {
      const Vector four[4] = {sums[0][row], sums[0][(row + 1) % Rows], sums[0][(row + 2) % Rows],
                              sums[0][(row + 3) % Rows]};
      if (row < count) L::store_sums(y + first + row, four, smaller(4, count - row), step.has_bias);
    }
  }
  if (step.fused == sample::Fused::relu) rectify_buffer<L>(y, y, step.outputs);
}
