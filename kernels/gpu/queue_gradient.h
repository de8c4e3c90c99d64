// The part of a tile's last launch that completes the gradient. A lane takes a parameter.

// Of `count` values, in a fixed order, and with many loads under way at once.
template <class L>
KINGLET_FUNCTION typename L::Real strided_sum(KINGLET_DEVICE const typename L::Real* first,
                                              int count, int stride) {
  enum { chains = 16 };
  typename L::Real sums[chains] = {};
  KINGLET_GPU_UNROLL(1)
  for (int start = 0; start < count; start += chains) {
    KINGLET_UNROLL
    for (int chain = 0; chain < chains; ++chain) {
      if (start + chain < count) sums[chain] = sums[chain] + first[(start + chain) * stride];
    }
  }
  typename L::Real sum = 0;
  KINGLET_UNROLL
  for (int chain = 0; chain < chains; ++chain) sum = sum + sums[chain];
  return sum;
}

// Of the gradients that panel_of_block gave out.
template <class L>
KINGLET_FUNCTION void sum_panels(GpuMemory<typename L::Real> memory, int own_values, int index) {
  memory.gradient[index] =
      strided_sum<L>(memory.scratch + index, panels_in<L>(current_tile<L>(memory)), own_values);
}

// What a SumSplits does to this parameter, if anything.
template <class L>
KINGLET_FUNCTION void sum_splits(GpuMemory<typename L::Real> memory, SumSplits self, Items items,
                                 int index) {
  const int place = index - self.first_parameter;
  if (place < 0 || place >= items.grid.y * self.columns) return;
  const int first = self.first_sum + place / self.columns * self.pitch + place % self.columns;
  const typename L::Real sum = strided_sum<L>(memory.scratch + items.first_scratch + first,
                                              self.splits.count, self.splits.stride);
  memory.gradient[index] = items.accumulate != 0 ? memory.gradient[index] + sum : sum;
}

// For a batch of several tiles. Kahan's sum loses no more for a million samples than for one tile.
template <class L>
KINGLET_FUNCTION void add_tile_gradient(GpuMemory<typename L::Real> memory, int index) {
  using Real = typename L::Real;
  const bool starts = memory.records[memory.record].starts_batch != 0;
  const bool ends = memory.records[memory.record].ends_batch != 0;
  if (starts && ends) return;
  KINGLET_DEVICE Real* const sum = memory.gradient + memory.parameter_count + index;
  KINGLET_DEVICE Real* const excess = sum + memory.parameter_count;
  const Real before = starts ? KINGLET_REAL(0.0) : *sum;
  const Real term = memory.gradient[index] - (starts ? KINGLET_REAL(0.0) : *excess);
  const Real after = before + term;
  *excess = (after - before) - term;
  *sum = after;
  if (ends) memory.gradient[index] = after;
}
