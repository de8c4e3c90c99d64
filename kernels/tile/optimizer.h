// Passes over `count` values of arrays that run parallel to the parameters.

template <class L>
KINGLET_FUNCTION void add_array(KINGLET_DEVICE typename L::Real* to,
                                KINGLET_DEVICE const typename L::Real* from, int count) {
  for (int i = 0; i < count; i += L::lanes) {
    store_first<L>(to + i, load_first<L>(from + i, count - i), count - i, true);
  }
}

// Adds the penalties' gradient. sums[0] becomes the gradient's squared norm, and sums[1] the
// penalties.
template <class L>
KINGLET_FUNCTION void penalize_and_measure(UpdateFactors<typename L::Real> factors,
                                           KINGLET_DEVICE typename L::Real* gradients,
                                           KINGLET_DEVICE const typename L::Real* parameters,
                                           int count, KINGLET_DEVICE typename L::Real* sums) {
  using Vector = typename L::Vector;
  Vector penalty = L::zero();
  for (int i = 0; (factors.l1_penalty > 0 || factors.l2_penalty > 0) && i < count; i += L::lanes) {
    const Vector parameter = load_first<L>(parameters + i, count - i);
    const Vector l1_slope =
        L::drop(parameter == L::zero(), L::copy_sign(L::splat(factors.l1_penalty), parameter));
    const Vector half_l2_slope = L::splat(factors.l2_penalty) * parameter;
    penalty = L::mul_add(l1_slope + half_l2_slope, parameter, penalty);
    store_first<L>(gradients + i, l1_slope + (half_l2_slope + half_l2_slope), count - i, true);
  }

  Vector squares[4] = {L::zero(), L::zero(), L::zero(), L::zero()};
  int i = 0;
  for (; i + 4 * L::lanes <= count; i += 4 * L::lanes) {
    KINGLET_UNROLL
    for (int chain = 0; chain < 4; ++chain) {
      const Vector gradient = L::load(gradients + i + chain * L::lanes);
      squares[chain] = L::mul_add(gradient, gradient, squares[chain]);
    }
  }
  for (; i < count; i += L::lanes) {
    const Vector gradient = load_first<L>(gradients + i, count - i);
    squares[0] = L::mul_add(gradient, gradient, squares[0]);
  }
  squares[0] = (squares[0] + squares[1]) + (squares[2] + squares[3]);
  squares[1] = penalty;
  L::store_sums(sums, squares, 2, false);
}

// What clipping multiplies the gradient by, as in PyTorch's clip_grad_norm_.
template <class Real>
KINGLET_FUNCTION Real clip_factor(Real norm, Real max_norm) {
  const Real padded_norm = norm + static_cast<Real>(1) / 1000000;
  return padded_norm > max_norm ? max_norm / padded_norm : static_cast<Real>(1);
}

// Each of these two updates the moments, and returns the direction that the parameter goes against.
template <class L>
KINGLET_FUNCTION typename L::Vector adam_direction(UpdateFactors<typename L::Real> factors,
                                                   typename L::Vector gradient,
                                                   KINGLET_DEVICE typename L::Real* first_moment,
                                                   KINGLET_DEVICE typename L::Real* second_moment,
                                                   int count) {
  using Vector = typename L::Vector;
  const Vector old = load_first<L>(first_moment, count);
  const Vector first = L::mul_add(L::splat(factors.beta1_complement), gradient - old, old);
  const Vector second = L::mul_add(L::splat(factors.beta2_complement) * gradient, gradient,
                                   L::splat(factors.beta2) * load_first<L>(second_moment, count));
  store_first<L>(first_moment, L::flush(first), count, false);
  store_first<L>(second_moment, L::flush(second), count, false);
  return first /
         L::mul_add(L::sqrt(second), L::splat(factors.root_correction), L::splat(factors.epsilon));
}

template <class L>
KINGLET_FUNCTION typename L::Vector sgd_direction(UpdateFactors<typename L::Real> factors,
                                                  typename L::Vector gradient,
                                                  KINGLET_DEVICE typename L::Real* velocities,
                                                  int count) {
  const typename L::Vector momentum = L::splat(factors.momentum);
  const typename L::Vector velocity =
      L::mul_add(momentum, load_first<L>(velocities, count), gradient);
  store_first<L>(velocities, L::flush(velocity), count, false);
  return factors.method == nesterov_method ? L::mul_add(momentum, velocity, gradient) : velocity;
}

template <class L>
KINGLET_FUNCTION void update_vector(UpdateFactors<typename L::Real> factors, typename L::Real clip,
                                    KINGLET_DEVICE const typename L::Real* gradients,
                                    KINGLET_DEVICE typename L::Real* parameters,
                                    KINGLET_DEVICE typename L::Real* first_moments,
                                    KINGLET_DEVICE typename L::Real* second_moments, int count) {
  using Vector = typename L::Vector;
  const Vector parameter = load_first<L>(parameters, count);
  const Vector gradient = L::mul_add(L::splat(factors.weight_decay), parameter,
                                     L::splat(clip) * load_first<L>(gradients, count));
  const Vector direction =
      factors.method == adam_method
          ? adam_direction<L>(factors, gradient, first_moments, second_moments, count)
          : sgd_direction<L>(factors, gradient, first_moments, count);
  const Vector updated =
      L::mul_add(L::splat(-factors.step_size), direction, L::splat(factors.shrink) * parameter);
  store_first<L>(parameters, L::flush(updated), count, false);
}

template <class L>
KINGLET_FUNCTION void update_parameters(UpdateFactors<typename L::Real> factors,
                                        typename L::Real clip,
                                        KINGLET_DEVICE const typename L::Real* gradients,
                                        KINGLET_DEVICE typename L::Real* parameters,
                                        KINGLET_DEVICE typename L::Real* first_moments,
                                        KINGLET_DEVICE typename L::Real* second_moments,
                                        int count) {
  int i = 0;
  for (; i + L::lanes <= count; i += L::lanes) {
    update_vector<L>(factors, clip, gradients + i, parameters + i, first_moments + i,
                     second_moments + i, L::lanes);
  }
  if (i == count) return;
  update_vector<L>(factors, clip, gradients + i, parameters + i, first_moments + i,
                   second_moments + i, count - i);
}
