// The arguments of the GPUs' products. Each is a constant in the source, so a loop over a regular
// table becomes one with constant strides, and the table is not read.

// A Product, for weights that stand in Tile::packed as [group][block][term][row]. Any
// biases are one more term.
struct ProductLayout {
  Product product;
  int packed;
  int block_rows;
  int blocks;  // of one group
  int groups;
  int first_term;  // in the tables
  int terms;
  int takes_all_terms;  // at each position
  int term_stride;      // in the source, from 0 on; or 0 if the table has to tell
  int stretch_stride;   // otherwise, between the terms of a stretch
  // More than one leave their sums in the scratch, as [panel][split][feature].
  int splits;
};

enum { packed_per_lane = 4, split_features_per_item = 4 };

enum { most_frame_products = 3, most_frame_factors = 2 };

// One of a Scan's products, as frame_product.h describes them. What is not there is all zeros.
struct FrameLayout {
  int target;
  ProductLayout factors[most_frame_factors];
};

struct WeightSumLayout {
  WeightSums sums;
  Splits splits;
  int rows;           // of one group
  int column_stride;  // in the source, from 0 on; or 0 if the table has to tell
};
