// Passes over arrays that run parallel to the parameters. `count` is a multiple of the lanes.

template <class L>
KINGLET_FUNCTION void add_array(KINGLET_DEVICE typename L::Real* to,
                                KINGLET_DEVICE const typename L::Real* from, int count) {
  for (int i = 0; i < count; i += L::lanes) L::store(to + i, L::load(to + i) + L::load(from + i));
}

template <class L>
KINGLET_FUNCTION void store_squared_norm(KINGLET_DEVICE typename L::Real* to,
                                         KINGLET_DEVICE const typename L::Real* values, int count) {
  typename L::Vector sums[4] = {L::zero(), L::zero(), L::zero(), L::zero()};
  for (int start = 0; start < count; start += 4 * L::lanes) {
    KINGLET_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (start + i * L::lanes >= count) break;
      const typename L::Vector value = L::load(values + start + i * L::lanes);
      sums[i] = L::mul_add(value, value, sums[i]);
    }
  }
  sums[0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  L::store_sums(to, sums, 1, false);
}

template <class L>
KINGLET_FUNCTION void adam_update(AdamStep<typename L::Real> step,
                                  KINGLET_DEVICE const typename L::Real* gradients,
                                  KINGLET_DEVICE typename L::Real* parameters,
                                  KINGLET_DEVICE typename L::Real* first_moments,
                                  KINGLET_DEVICE typename L::Real* second_moments, int count) {
  using Vector = typename L::Vector;
  for (int i = 0; i < count; i += L::lanes) {
    const Vector parameter = L::load(parameters + i);
    const Vector gradient =
        L::mul_add(L::splat(step.weight_decay), parameter, L::load(gradients + i));
    const Vector old_first = L::load(first_moments + i);
    const Vector first =
        L::mul_add(L::splat(step.beta1_complement), gradient - old_first, old_first);
    const Vector second = L::mul_add(L::splat(step.beta2_complement) * gradient, gradient,
                                     L::splat(step.beta2) * L::load(second_moments + i));
    const Vector scale =
        L::mul_add(L::sqrt(second), L::splat(step.root_correction), L::splat(step.epsilon));
    L::store(first_moments + i, first);
    L::store(second_moments + i, second);
    // With an epsilon of 0, a weight that has had no gradient stays, rather than becoming 0 / 0.
    L::store(parameters + i,
             parameter - L::drop(scale == L::zero(), L::splat(step.step_size) * first / scale));
  }
}
