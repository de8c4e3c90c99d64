// The parts of the launches that begin and end a tile of a GPU's queue. A panel is one warp wide.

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
  const size_t row = memory.rows[memory.records[memory.record].first + sample];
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
  const int row = memory.records[memory.record].first + panel * L::lanes;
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
      memory.totals + 2 * (memory.record * memory.tile_panels + panel);
  to[0] = from[0];
  to[1] = from[1];
  if (!L::is_finite(from[0])) memory.queue->failed = 1;
}
