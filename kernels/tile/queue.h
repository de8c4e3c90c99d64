// A GPU repeats one recorded list of launches for tile after tile, with no word from the host. So
// whatever changes between tiles waits in device memory, in a queue of records.

template <class Real>
struct TileRecord {
  TileSettings<Real> settings;
  int first;  // of its samples, in `rows` and in `outputs`
  int step;
  int starts_batch;
  int ends_batch;
};

struct Queue {
  int tile;    // the record in use
  int failed;  // stays set from the first step that is not finite, and stops all updates
  int chunk_count;
  int range_count;
};

// X(type, name) for the arguments of every entry.
#define KINGLET_GPU_BUFFERS(X)                                                               \
  X(const int, tables)                                                                       \
  X(const Real, constants)                                                                   \
  X(Real, values)                                                                            \
  X(unsigned char, masks)                                                                    \
  X(Real, scratch)                                                                           \
  X(Real, state)    /* the model's stored values, then each moment */                        \
  X(Real, gradient) /* of a tile, then of the batch so far, then what that sum has lost */   \
  X(const Real, inputs)                                                                      \
  X(const Real, targets)                                                                     \
  X(const Real, weights)                                                                     \
  X(const unsigned, rows) /* for each sample, its row in those three */                      \
  X(Real, outputs)                                                                           \
  X(Queue, queue)                                                                            \
  X(const TileRecord<Real>, records)                                                         \
  X(Real, totals) /* for each record and panel, what SumLoss left */                         \
  X(const ParameterChunk, chunks)                                                            \
  X(const UpdateFactors<Real>, factors) /* for each step and range */                        \
  X(Real, chunk_sums)                   /* the squared norm and the penalty of each chunk */ \
  X(Real, step_sums)                    /* and of each step */

template <class Real>
struct GpuMemory {
#define KINGLET_MEMBER(type, name) KINGLET_DEVICE type* name;
  KINGLET_GPU_BUFFERS(KINGLET_MEMBER)
#undef KINGLET_MEMBER
  int tile_panels;
  int panel_values;
  int panel_mask_bytes;
  int parameter_count;
  int stored_count;
};

template <class L>
KINGLET_FUNCTION Tile<typename L::Real> current_tile(GpuMemory<typename L::Real> memory) {
  const Tile<typename L::Real> tile = {memory.values,
                                       memory.masks,
                                       memory.scratch,
                                       memory.tables,
                                       memory.constants,
                                       memory.state,
                                       memory.scratch,
                                       memory.gradient,
                                       memory.panel_values,
                                       memory.panel_mask_bytes,
                                       memory.records[memory.queue->tile].settings};
  return tile;
}

// Gives each item of each panel a warp. A launch has warps for a full tile; the spare ones leave.
template <class L, class Epilogue, class Kernel>
KINGLET_FUNCTION void run_warp(GpuMemory<typename L::Real> memory, Kernel self, Item grid, int warp,
                               int accumulate) {
  Tile<typename L::Real> tile = current_tile<L>(memory);
  tile.settings.accumulate = accumulate;
  const int panel = warp / (grid.x * grid.y * grid.z);
  if (panel >= (Kernel::per_panel != 0 ? panels_in<L>(tile) : 1)) return;
  const Item item = {warp % grid.x, warp / grid.x % grid.y, warp / (grid.x * grid.y) % grid.z};
  Kernel::template run<L, Epilogue>(self, at_panel<L>(tile, panel), item);
}
