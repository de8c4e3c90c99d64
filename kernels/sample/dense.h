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
KINGLET_FUNCTION void add_input(typename L::Vector (&sums)[Vectors], const T* weights,
                                typename L::Vector value) {
  KINGLET_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    sums[i] = L::mul_add(L::load(weights + i * L::lanes), value, sums[i]);
  }
}

// Outputs across the lanes, for one block of them. `packed` is [the bias, then each input][Vectors
// * lanes]. It reads nothing past the end of x.
template <class L, int Vectors, int Chains = (Vectors == 1 ? 4 : 8 / Vectors),
          class T = typename L::Real>
KINGLET_FUNCTION void dense_block(int inputs, sample::Fused fused, const T* packed, const T* x,
                                  T* y) {
  constexpr int width = Vectors * L::lanes;
  constexpr int turn = Chains == 1 && Vectors < 8 ? 1 : 4;  // inputs in each turn of the loop
  typename L::Vector sums[Chains][Vectors];
  KINGLET_UNROLL
  for (int i = 0; i < Chains * Vectors; ++i) {
    sums[i / Vectors][i % Vectors] = i < Vectors ? L::load(packed + i * L::lanes) : L::zero();
  }
  packed += width;
  const T* const end = x + inputs;
  for (const T* const last = x + (inputs & -turn); x != last; x += turn, packed += turn * width) {
    if constexpr (Vectors >= 4 && turn == 4 && requires { L::splat_four(x, sums[0]); }) {
      typename L::Vector four[4];  // a wide block is bound by its loads
      L::splat_four(x, four);
      KINGLET_UNROLL
      for (int i = 0; i < 4; ++i)
        add_input<L, Vectors>(sums[i % Chains], packed + i * width, four[i]);
    } else {
      KINGLET_UNROLL
      for (int i = 0; i < turn; ++i)
        add_input<L, Vectors>(sums[i % Chains], packed + i * width, L::splat(x[i]));
    }
  }
  for (; turn > 1 && x != end; ++x, packed += width)
    add_input<L, Vectors>(sums[0], packed, L::splat(*x));
  join_chains<L, Chains, Vectors>(sums);

  if (fused == sample::Fused::tanh) {
    KINGLET_UNROLL
    for (int i = 0; i < Vectors; ++i) L::store(y + i * L::lanes, tanh_of<L>(sums[0][i]));
  } else if (fused == sample::Fused::relu) {
    KINGLET_UNROLL
    for (int i = 0; i < Vectors; ++i) L::store(y + i * L::lanes, rectified<L>(sums[0][i]));
  } else {
    KINGLET_UNROLL
    for (int i = 0; i < Vectors; ++i) L::store(y + i * L::lanes, sums[0][i]);
  }
}

// The same for any number of blocks, one after another in `packed`.
template <class L, int Vectors, class T = typename L::Real>
KINGLET_FUNCTION void dense_packed(sample::DenseStep step, const T* packed, const T* x, T* y) {
  constexpr int width = Vectors * L::lanes;
  for (const T* const end = y + step.outputs; y < end; y += width) {
    dense_block<L, Vectors>(step.inputs, step.fused, packed, x, y);
    packed += (step.inputs + ptrdiff_t{1}) * width;
  }
}

// The last layer of most small networks: up to four outputs of a few vectors of inputs, with no
// activation. It writes nothing past the end of y, but reads a vector past that of the weights.
template <class L, int Outputs, class T = typename L::Real>
KINGLET_FUNCTION void dense_head(sample::DenseStep step, const T* weights, const T* x, T* y) {
  const ptrdiff_t inputs = step.inputs;
  typename L::Vector sums[4] = {L::zero(), L::zero(), L::zero(), L::zero()};
  KINGLET_UNROLL
  for (int row = 0; row < Outputs; ++row) {
    if (step.has_bias)
      sums[row] = L::keep(L::first_lanes(1), L::load(weights + Outputs * inputs + row));
  }
  for (const T* const end = x + (inputs & -L::lanes); x != end;
       x += L::lanes, weights += L::lanes) {
    KINGLET_UNROLL
    for (int row = 0; row < Outputs; ++row) {
      sums[row] = L::mul_add(L::load(weights + row * inputs), L::load(x), sums[row]);
    }
  }
  if (const int rest = step.inputs & (L::lanes - 1); rest != 0) {
    KINGLET_UNROLL
    for (int row = 0; row < Outputs; ++row) {
      sums[row] =
          sums[row] + L::keep(L::first_lanes(rest), L::load(weights + row * inputs) * L::load(x));
    }
  }
  if constexpr (Outputs == 1) {
    store_first<L>(y, L::sum_of_lanes(sums[0]), 1);
  } else {
    L::store_sums(y, sums, Outputs, false);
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
