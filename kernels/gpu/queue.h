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
  // No launch may change what its other blocks read. So a tile's first launch copies `next` to
  // `tile` for those that follow, and its last one advances `next`.
  int next;
  int tile;
  int failed;  // stays set from the first step that is not finite, and stops all updates
  int chunk_count;
  int range_count;
};

// Each warp of an update adds up the sums of this many chunks itself. More get a launch for that.
enum { most_chunks_for_each_warp = 1024 };

// X(type, name) for the arguments of every entry.
#define KINGLET_GPU_BUFFERS(X)                                                               \
  X(const int, tables)                                                                       \
  X(const Real, constants)                                                                   \
  X(Real, values)                                                                            \
  X(unsigned char, masks)                                                                    \
  X(Real, scratch)                                                                           \
  X(Real, packed)                                                                            \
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
  int record;  // the one in use
  int tile_panels;
  int panel_values;
  int panel_mask_bytes;
  int parameter_count;
  int stored_count;
};
