// The launches that end a step on a GPU, after its last tile.

template <class L>
KINGLET_FUNCTION int current_step(GpuMemory<typename L::Real> memory) {
  return memory.records[memory.record].step;
}

template <class L>
KINGLET_FUNCTION UpdateFactors<typename L::Real> factors_of(GpuMemory<typename L::Real> memory,
                                                            ParameterChunk chunk) {
  return memory.factors[current_step<L>(memory) * memory.queue->range_count + chunk.range];
}

// A warp takes a chunk.
template <class L>
KINGLET_FUNCTION void measure_chunks(GpuMemory<typename L::Real> memory, int warp) {
  if (warp >= memory.queue->chunk_count) return;
  const ParameterChunk chunk = memory.chunks[warp];
  penalize_and_measure<L>(factors_of<L>(memory, chunk), memory.gradient + chunk.first,
                          memory.state + chunk.first, chunk.count, memory.chunk_sums + 2 * warp);
}

// Gives every lane the step's squared norm and its penalty. The first warp keeps them.
template <class L>
KINGLET_FUNCTION void sum_chunks(GpuMemory<typename L::Real> memory, int warp,
                                 KINGLET_THREAD typename L::Real* sums) {
  sums[0] = sums[1] = 0;
  KINGLET_GPU_UNROLL(4)
  for (int chunk = L::lane(0); chunk < memory.queue->chunk_count; chunk += L::lanes) {
    sums[0] = sums[0] + memory.chunk_sums[2 * chunk];
    sums[1] = sums[1] + memory.chunk_sums[2 * chunk + 1];
  }
  sums[0] = L::sum_of_lanes(sums[0]);
  sums[1] = L::sum_of_lanes(sums[1]);
  if (warp > 0 || L::lane(0) > 0) return;
  memory.step_sums[2 * current_step<L>(memory)] = sums[0];
  memory.step_sums[2 * current_step<L>(memory) + 1] = sums[1];
}

// A warp takes a chunk, and returns whether the update is made. All come to the same decision,
// whether or not they see another's flag.
template <class L>
KINGLET_FUNCTION bool update_chunks(GpuMemory<typename L::Real> memory, int warp) {
  using Real = typename L::Real;
  Real sums[2];
  if (memory.queue->chunk_count <= most_chunks_for_each_warp) {
    sum_chunks<L>(memory, warp, sums);
  } else {
    sums[0] = memory.step_sums[2 * current_step<L>(memory)];
    sums[1] = memory.step_sums[2 * current_step<L>(memory) + 1];
  }
  if (!L::is_finite(sums[0]) || !L::is_finite(sums[1])) {
    memory.queue->failed = 1;
    return false;
  }
  if (memory.queue->failed != 0) return false;
  if (warp >= memory.queue->chunk_count) return true;
  const ParameterChunk chunk = memory.chunks[warp];
  const UpdateFactors<Real> factors = factors_of<L>(memory, chunk);
  KINGLET_DEVICE Real* const first_moments = memory.state + memory.stored_count + chunk.first;
  update_parameters<L>(factors, clip_factor(L::sqrt(sums[0]), factors.max_norm),
                       memory.gradient + chunk.first, memory.state + chunk.first, first_moments,
                       first_moments + memory.parameter_count, chunk.count);
  return true;
}

// Stores the running statistics that BatchMoments left. A lane takes one.
template <class L>
KINGLET_FUNCTION void keep_statistics(GpuMemory<typename L::Real> memory, int first, int count,
                                      int warp) {
  const int index = warp * L::lanes + L::lane(0);
  if (index < count) memory.state[first + index] = memory.gradient[first + index];
}
