// What one unit of an Lstm or a Gru does in one step, forward and back, on one vector of samples.
// Each pointer is to the unit's first feature in a frame, and its others follow `apart` values on.

// sigmoid_of in fewer operations. It stops at 2e-35, which for a gate is as good as 0.
template <class L>
KINGLET_FUNCTION typename L::Vector gate_of(typename L::Vector x) {
  using Vector = typename L::Vector;
  const Vector one = L::splat(KINGLET_REAL(1.0));
  const Vector limit = L::splat(KINGLET_REAL(80.0));
  const Vector exponent = L::negate(L::at_least(L::at_most(x, limit), L::negate(limit)));
  const Vector n = nearest_log_twos<L>(exponent);
  const Vector scale = L::power_of_two(n);
  return one / L::mul_add(scale, expm1_near_zero<L>(minus_log_twos<L>(exponent, n)), scale + one);
}

// The derivatives of these two functions, from their results.
template <class L>
KINGLET_FUNCTION typename L::Vector gate_slope(typename L::Vector y) {
  return L::mul_add(L::negate(y), y, y);
}
template <class L>
KINGLET_FUNCTION typename L::Vector tanh_slope(typename L::Vector y) {
  return L::mul_add(L::negate(y), y, L::splat(KINGLET_REAL(1.0)));
}

template <class L>
struct CellStep {
  KINGLET_DEVICE typename L::Real* gates;   // four for each unit
  KINGLET_DEVICE typename L::Real* before;  // the state: h, and an Lstm's c
  KINGLET_DEVICE typename L::Real* after;   // which may be the same place
  int apart;
};

// Turns the sums into i, f, g and o. Returns h.
template <class L>
KINGLET_FUNCTION typename L::Vector lstm_forward(CellStep<L> step) {
  using Vector = typename L::Vector;
  const Vector input = gate_of<L>(L::load(step.gates));
  const Vector forget = gate_of<L>(L::load(step.gates + step.apart));
  const Vector candidate = tanh_of<L>(L::load(step.gates + 2 * step.apart));
  const Vector output = gate_of<L>(L::load(step.gates + 3 * step.apart));
  const Vector cell = L::mul_add(forget, L::load(step.before + step.apart), input * candidate);
  L::store(step.gates, input);
  L::store(step.gates + step.apart, forget);
  L::store(step.gates + 2 * step.apart, candidate);
  L::store(step.gates + 3 * step.apart, output);
  L::store(step.after + step.apart, cell);
  return output * tanh_of<L>(cell);
}

// Turns the first three sums into r, z and n. The fourth is what h adds to n, before r. Returns h.
template <class L>
KINGLET_FUNCTION typename L::Vector gru_forward(CellStep<L> step) {
  using Vector = typename L::Vector;
  const Vector reset = gate_of<L>(L::load(step.gates));
  const Vector update = gate_of<L>(L::load(step.gates + step.apart));
  const Vector candidate = tanh_of<L>(L::mul_add(reset, L::load(step.gates + 3 * step.apart),
                                                 L::load(step.gates + 2 * step.apart)));
  L::store(step.gates, reset);
  L::store(step.gates + step.apart, update);
  L::store(step.gates + 2 * step.apart, candidate);
  return L::mul_add(update, L::load(step.before) - candidate, candidate);
}

// These two take the gradient of h, and write that of the four sums, perhaps over the gates.
// `carry` has that of the state after the step, and gets the part of the earlier one's that passes
// no weight.
template <class L>
KINGLET_FUNCTION void lstm_backward(CellStep<L> step, typename L::Vector of_hidden,
                                    KINGLET_DEVICE typename L::Real* carry,
                                    KINGLET_DEVICE typename L::Real* of_sums) {
  using Vector = typename L::Vector;
  const Vector input = L::load(step.gates);
  const Vector forget = L::load(step.gates + step.apart);
  const Vector candidate = L::load(step.gates + 2 * step.apart);
  const Vector output = L::load(step.gates + 3 * step.apart);
  const Vector squashed = tanh_of<L>(L::load(step.after + step.apart));
  const Vector of_cell =
      L::mul_add(of_hidden * output, tanh_slope<L>(squashed), L::load(carry + step.apart));
  L::store(of_sums, of_cell * candidate * gate_slope<L>(input));
  L::store(of_sums + step.apart,
           of_cell * L::load(step.before + step.apart) * gate_slope<L>(forget));
  L::store(of_sums + 2 * step.apart, of_cell * input * tanh_slope<L>(candidate));
  L::store(of_sums + 3 * step.apart, of_hidden * squashed * gate_slope<L>(output));
  L::store(carry, L::zero());
  L::store(carry + step.apart, of_cell * forget);
}

template <class L>
KINGLET_FUNCTION void gru_backward(CellStep<L> step, typename L::Vector of_hidden,
                                   KINGLET_DEVICE typename L::Real* carry,
                                   KINGLET_DEVICE typename L::Real* of_sums) {
  using Vector = typename L::Vector;
  const Vector reset = L::load(step.gates);
  const Vector update = L::load(step.gates + step.apart);
  const Vector candidate = L::load(step.gates + 2 * step.apart);
  const Vector from_hidden = L::load(step.gates + 3 * step.apart);
  const Vector kept = of_hidden * update;
  const Vector of_candidate = (of_hidden - kept) * tanh_slope<L>(candidate);
  L::store(of_sums, of_candidate * from_hidden * gate_slope<L>(reset));
  L::store(of_sums + step.apart,
           of_hidden * (L::load(step.before) - candidate) * gate_slope<L>(update));
  L::store(of_sums + 2 * step.apart, of_candidate);
  L::store(of_sums + 3 * step.apart, of_candidate * reset);
  L::store(carry, kept);
}
