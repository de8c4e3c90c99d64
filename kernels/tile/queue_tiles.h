// The launches that take a GPU from one tile of its queue to the next. A panel is one warp wide.

// Gathers rows into features; a shuffle is only the order in `rows`. A warp takes
// features_per_item features of one panel.
template <class L>
KINGLET_FUNCTION void load_rows(GpuMemory<typename L::Real> memory,
                                KINGLET_DEVICE const typename L::Real* data, int first, int size,
                                int warp) {
  const Tile<typename L::Real> tile = current_tile<L>(memory);
  const int items = (size + features_per_item - 1) / features_per_item;
  const int panel = warp / items;
  if (panel >= panels_in<L>(tile)) return;
  const int sample = smaller(panel * L::lanes + L::lane(0), tile.settings.samples - 1);
  const size_t row = memory.rows[memory.records[memory.queue->tile].first + sample];
  KINGLET_DEVICE const typename L::Real* const rows[1] = {data + row * static_cast<size_t>(size)};
  const int begin = warp % items * features_per_item;
  transpose_in<L>(rows, begin, smaller(begin + features_per_item, size),
                  feature_at<L>(at_panel<L>(tile, panel), first + begin));
}

template <class L>
KINGLET_FUNCTION void store_rows(GpuMemory<typename L::Real> memory, int first, int size,
                                 int warp) {
  const int items = (size + features_per_item - 1) / features_per_item;
  const int panel = warp / items;
  if (panel >= panels_in<L>(current_tile<L>(memory))) return;
  const Tile<typename L::Real> tile = at_panel<L>(current_tile<L>(memory), panel);
  const int row = memory.records[memory.queue->tile].first + panel * L::lanes;
  const int begin = warp % items * features_per_item;
  transpose_out<L>(feature_at<L>(tile, first + begin), begin,
                   smaller(begin + features_per_item, size), memory.outputs + row * size,
                   static_cast<size_t>(size), tile.settings.samples, false);
}

// Keeps each panel's totals for the host, which adds them in double. A lane takes a panel.
template <class L>
KINGLET_FUNCTION void collect_totals(GpuMemory<typename L::Real> memory, int feature, int warp) {
  const Tile<typename L::Real> tile = current_tile<L>(memory);
  const int panel = warp * L::lanes + L::lane(0);
  if (panel >= panels_in<L>(tile)) return;
  KINGLET_DEVICE const typename L::Real* const from =
      feature_at<L>(at_panel<L>(tile, panel), feature);
  KINGLET_DEVICE typename L::Real* const to =
      memory.totals + 2 * (memory.queue->tile * memory.tile_panels + panel);
  to[0] = from[0];
  to[1] = from[1];
  if (!L::is_finite(from[0])) memory.queue->failed = 1;
}

template <class L>
KINGLET_FUNCTION void next_tile(GpuMemory<typename L::Real> memory, int warp) {
  if (warp == 0 && L::lane(0) == 0) ++memory.queue->tile;
}

// For a batch of several tiles, after next_tile. Kahan's sum loses no more for a million samples
// than for one tile. A lane takes a parameter.
template <class L>
KINGLET_FUNCTION void add_tile_gradient(GpuMemory<typename L::Real> memory, int warp) {
  using Real = typename L::Real;
  if (warp > (memory.parameter_count - 1) / L::lanes) return;
  const int index = warp * L::lanes + L::lane(0);
  if (index >= memory.parameter_count) return;
  const TileRecord<Real> record = memory.records[memory.queue->tile - 1];
  KINGLET_DEVICE Real* const sum = memory.gradient + memory.parameter_count + index;
  KINGLET_DEVICE Real* const excess = sum + memory.parameter_count;
  const Real before = record.starts_batch != 0 ? KINGLET_REAL(0.0) : *sum;
  const Real term =
      memory.gradient[index] - (record.starts_batch != 0 ? KINGLET_REAL(0.0) : *excess);
  const Real after = before + term;
  *excess = (after - before) - term;
  *sum = after;
  if (record.ends_batch != 0) memory.gradient[index] = after;
}
