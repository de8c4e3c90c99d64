// What a kernel is handed. These are plain data, shared by the host and every back end.

// Some samples of a batch, cut into panels of one register block's width. Within a panel, values
// stand as [feature][sample] and mask words as [feature][vector].
template <class Real>
struct Tile {
  KINGLET_DEVICE Real* values;
  KINGLET_DEVICE unsigned char* masks;
  KINGLET_DEVICE Real* scratch;
  KINGLET_DEVICE const int* tables;
  KINGLET_DEVICE const Real* parameters;
  KINGLET_DEVICE Real* gradient;
  int panel_values;  // from one panel to the next
  int panel_mask_bytes;
  int samples;     // the lanes after these repeat the last sample
  int accumulate;  // add to `gradient`, which holds earlier tiles' sums
  Real loss_scale;
};

// One unit of work: a turn of a CPU's loop, or a GPU's warp. Each kernel says what these count.
struct Item {
  int x;
  int y;
  int z;
};

// Where results go: a first feature, and the place of whatever else their Finish reads or writes.
struct Output {
  int values;
  int extra;
};

// Rows cut into blocks: `full_blocks` of the register block's height, then short ones.
struct RowBlocks {
  int rows;
  int full_blocks;
};

// Adam's settings for one update, with the bias corrections folded in.
template <class Real>
struct AdamStep {
  Real step_size;
  Real beta1_complement;
  Real beta2;
  Real beta2_complement;
  Real root_correction;
  Real epsilon;
  Real weight_decay;
};

enum {
  short_product_rows = 4,  // fewer would wait on the multiply-add's latency
  short_gradient_rows = 2,
  gradient_columns = 4,
  features_per_item = 16  // of the element-wise kernels
};
