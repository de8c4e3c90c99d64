// What a kernel is handed. These are plain data, shared by the host and every back end.

// What changes from one tile to the next.
template <class Real>
struct TileSettings {
  Real loss_scale;
  int samples;     // the lanes after these repeat the last sample
  int accumulate;  // add to `gradient`, which holds earlier tiles' sums
  int weighted;    // each sample has a weight
  int dropping;    // Dropout is on, with this key
  unsigned dropout_key[2];
  unsigned first_sample;  // the number of the tile's first sample in the whole batch
};

// Some samples of a batch, cut into panels of one register block's width. Within a panel, values
// stand as [feature][sample] and mask words as [feature][vector].
template <class Real>
struct Tile {
  KINGLET_DEVICE Real* values;
  KINGLET_DEVICE unsigned char* masks;
  KINGLET_DEVICE Real* scratch;
  KINGLET_DEVICE const int* tables;
  KINGLET_DEVICE const Real* constants;
  KINGLET_DEVICE const Real* parameters;
  KINGLET_DEVICE Real* packed;  // copies of some weights, on a CPU
  KINGLET_DEVICE Real* gradient;
  int panel_values;  // from one panel to the next
  int panel_mask_bytes;
  TileSettings<Real> settings;
};

// One unit of work: a turn of a CPU's loop, or a GPU's warp. Each kernel says what these count.
struct Item {
  int x;
  int y;
  int z;
};

// Where results go: a first feature, and the place of whatever else their Epilogue reads or writes.
struct Output {
  int values;
  int extra;
};

// Rows cut into blocks: `full_blocks` of the register block's height, then short ones. The last
// block may have spare rows.
struct RowBlocks {
  int rows;
  int full_blocks;
};

// Where the weights of each group and row stand: among the parameters, or packed by blocks of rows.
struct WeightRows {
  int first;
  int group_stride;
  int row_stride;
  int packed_block_stride;  // 0 if they are not packed
};

// The parameters that one item of an update covers.
struct ParameterChunk {
  int first;
  int count;
  int range;
};

enum { adam_method, sgd_method, nesterov_method };

// An optimizer's settings for one update of one range of parameters.
template <class Real>
struct UpdateFactors {
  Real l1_penalty;
  Real l2_penalty;
  Real max_norm;
  Real step_size;     // with Adam's first bias correction
  Real weight_decay;  // of the parameter, added to its gradient
  Real shrink;        // multiplies the parameter: decay that bypasses the moments
  Real momentum;
  Real beta1_complement;
  Real beta2;
  Real beta2_complement;
  Real root_correction;  // Adam's second bias correction
  Real epsilon;
  int method;
};

enum {
  short_product_rows = 4,  // fewer would wait on the multiply-add's latency
  short_gradient_rows = 2,
  gradient_columns = 4,
  features_per_item = 16  // of the element-wise kernels
};
