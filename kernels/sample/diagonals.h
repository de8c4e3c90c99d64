// Dense on one sample, with every size a constant and the weights as sample::pack_diagonals leaves
// them. Only kinglet::embed has it.

// `Width` vectors of outputs. `Plan::step` is the sample::DiagonalStep.
template <class L, class Plan, int Width>
struct DiagonalBlock {
  using T = typename L::Real;
  using Vector = typename L::Vector;
  static constexpr sample::DiagonalStep step = Plan::step;
  static constexpr int period = step.input_period;
  static constexpr int diagonals = step.diagonals();
  static constexpr int stride = Width * L::lanes;  // between diagonals

  // Independent sums for each output, and the vectors of inputs that give each a product.
  static constexpr int chains = sample::period_of((step.products() + 1) / 3, Width <= 2   ? 4
                                                                             : Width <= 4 ? 2
                                                                                          : 1);
  static constexpr int group = (chains - 1) / diagonals + 1;
  static constexpr int looped = step.inputs / (group * period) * group;

  KINGLET_FUNCTION void run(const T* packed, const T* x, T* y) {
    Vector sums[chains][Width];
    KINGLET_UNROLL
    for (int i = 0; i < chains * Width; ++i) {
      sums[i / Width][i % Width] = i < Width ? L::load(packed + i * L::lanes) : L::zero();
    }
    packed += stride;
    if constexpr (looped <= 8 * group && looped * diagonals * Width <= 64) {
      add_vectors<0, step.input_vectors()>(sums, packed, x);
    } else {
      for (int vector = 0; vector < looped; vector += group) {
        add_vectors<0, group>(sums, packed + vector * diagonals * stride, x + vector * period);
      }
      add_vectors<looped, step.input_vectors()>(sums, packed, x);
    }
    join_chains<L, chains, Width>(sums);
    KINGLET_UNROLL
    for (int i = 0; i < Width; ++i) {
      const Vector sum = add_lanes<step.output_period>(sums[0][i]);
      L::store(y + i * L::lanes, step.rectifies ? rectified<L>(sum) : sum);
    }
  }

 private:
  template <int Index, int End>
  KINGLET_FUNCTION void add_vectors(Vector (&sums)[chains][Width], const T* packed, const T* x) {
    if constexpr (Index < End) {
      add_diagonals<Index * diagonals, diagonals>(
          sums, packed, load_inputs<step.inputs - Index * period>(x + Index * period));
      add_vectors<Index + 1, End>(sums, packed, x);
    }
  }

  // Spare lanes meet weights of 0, so they must not be NaN.
  template <int Left>
  KINGLET_FUNCTION Vector load_inputs(const T* x) {
    if constexpr (period == 1) return L::splat(*x);
    Vector inputs = L::load(x);
    if constexpr (Left < period) inputs = L::keep(L::first_lanes(Left), inputs);
    if constexpr (period < step.output_period)
      inputs = L::template rearrange<period - 1, 0>(inputs);
    return inputs;
  }

  // Each diagonal costs one shuffle, and few of those cross a register's halves.
  template <int First, int Count>
  KINGLET_FUNCTION void add_diagonals(Vector (&sums)[chains][Width], const T* packed, Vector x) {
    if constexpr (Count == 1) {
      KINGLET_UNROLL
      for (int i = 0; i < Width; ++i) {
        Vector& sum = sums[First % chains][i];
        sum = L::mul_add(L::load(packed + First * stride + i * L::lanes), x, sum);
      }
    } else {
      const Vector exchanged = L::template rearrange<-1, Count / 2>(x);
      add_diagonals<First, Count / 2>(sums, packed, x);
      add_diagonals<First + Count / 2, Count / 2>(sums, packed, exchanged);
    }
  }

  template <int Distance>
  KINGLET_FUNCTION Vector add_lanes(Vector sum) {
    if constexpr (Distance < period) {
      return add_lanes<2 * Distance>(sum + L::template rearrange<-1, Distance>(sum));
    } else {
      return sum;
    }
  }
};

template <class L, class Plan, class T = typename L::Real>
KINGLET_FUNCTION void dense_by_diagonals(const T* packed, const T* x, T* y) {
  constexpr int width = sample::DiagonalStep::widest_block;
  constexpr int vectors = Plan::step.output_vectors();
  constexpr int size = Plan::step.products() + 1;
  constexpr int whole = vectors / width * width * L::lanes;
  if constexpr (whole > 0) {
    for (int first = 0; first < whole; first += width * L::lanes) {
      DiagonalBlock<L, Plan, width>::run(packed + first * size, x, y + first);
    }
  }
  if constexpr (vectors % width != 0) {
    DiagonalBlock<L, Plan, vectors % width>::run(packed + whole * size, x, y + whole);
  }
}
