// How warps come by the items of a kernel.

template <class L>
KINGLET_FUNCTION Tile<typename L::Real> current_tile(GpuMemory<typename L::Real> memory) {
  const Tile<typename L::Real> tile = {memory.values,
                                       memory.masks,
                                       memory.scratch,
                                       memory.tables,
                                       memory.constants,
                                       memory.state,
                                       memory.packed,
                                       memory.gradient,
                                       memory.panel_values,
                                       memory.panel_mask_bytes,
                                       memory.records[memory.record].settings};
  return tile;
}

// A block's panel, as a tile of its own. Unless `own_values` is 0, it has so many of the scratch:
// first a gradient, and then its own scratch.
template <class L>
KINGLET_FUNCTION Tile<typename L::Real> panel_of_block(GpuMemory<typename L::Real> memory,
                                                       int own_values) {
  Tile<typename L::Real> tile = at_panel<L>(current_tile<L>(memory), GpuWarp::block());
  tile.settings.samples = smaller(tile.settings.samples, L::lanes);
  if (own_values == 0) return tile;
  tile.gradient = memory.scratch + GpuWarp::block() * own_values;
  tile.scratch = tile.gradient + memory.parameter_count;
  return tile;
}

// What an entry knows of a kernel, apart from its arguments.
struct Items {
  Item grid;
  int per_panel;
  int first_scratch;
  int accumulate;
};

template <class L, class Epilogue, class Kernel>
KINGLET_FUNCTION void run_item(Tile<typename L::Real> tile, Kernel self, Items items, int index) {
  const Item grid = items.grid;
  tile.scratch += items.first_scratch;
  tile.settings.accumulate = items.accumulate;
  const Item item = {index % grid.x, index / grid.x % grid.y, index / (grid.x * grid.y) % grid.z};
  Kernel::template run<L, Epilogue>(self, tile, item);
}

// Gives each item of each panel a warp. A launch has warps for a full tile; the spare ones leave.
template <class L, class Epilogue, class Kernel>
KINGLET_FUNCTION void run_in_grid(GpuMemory<typename L::Real> memory, Kernel self, Items items,
                                  int warp) {
  const Tile<typename L::Real> tile = current_tile<L>(memory);
  const int panel = items.per_panel != 0 ? warp / (items.grid.x * items.grid.y * items.grid.z) : 0;
  if (panel < panels_in<L>(tile))
    run_item<L, Epilogue>(at_panel<L>(tile, panel), self, items, warp);
}

// The `Warps` of a block take its panel's items in turn, from `first_warp` on.
template <class L, class Epilogue, int Warps, class Kernel>
KINGLET_FUNCTION void run_in_block(Tile<typename L::Real> tile, Kernel self, Items items,
                                   int first_warp) {
  const int count = items.grid.x * items.grid.y * items.grid.z;
  KINGLET_GPU_UNROLL(1)
  for (int index = (KINGLET_SHARE + Warps - first_warp) % Warps; index < count; index += Warps) {
    run_item<L, Epilogue>(tile, self, items, index);
    if (count <= Warps) break;
  }
}
