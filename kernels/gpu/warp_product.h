// Product on a GPU. One load brings a thread four rows' weights, and it keeps the sums of `Rows`
// rows for its sample of each of `Panels` panels.

template <class L>
KINGLET_FUNCTION int packed_terms(ProductLayout layout) {
  return layout.terms + (layout.product.biases < 0 ? 0 : 1);
}

template <class L>
KINGLET_FUNCTION int split_features(ProductLayout layout) {
  return layout.groups * layout.product.blocks.rows * layout.product.positions;
}

// Rows past the last repeat it. Item: x is a run of packed_per_lane vectors.
struct PackForWarps {
  ProductLayout layout;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(PackForWarps self, Tile<typename L::Real> tile, Item item) {
    const ProductLayout layout = self.layout;
    const WeightRows from = layout.product.weights;
    const int height = (layout.block_rows + 3) / 4 * 4;
    const int terms = packed_terms<L>(layout);
    const int rows = layout.product.blocks.rows;
    const int count = layout.groups * layout.blocks * terms * height;
    const int first = item.x * packed_per_lane * L::lanes + L::lane(0);
    typename L::Real weights[packed_per_lane];
    KINGLET_UNROLL
    for (int i = 0; i < packed_per_lane; ++i) {
      const int index = smaller(first + i * L::lanes, count - 1);
      const int term = index / height % terms;
      const int block = index / (height * terms);
      const int group = block / layout.blocks;
      const int row = smaller(block % layout.blocks * layout.block_rows + index % height, rows - 1);
      weights[i] =
          tile.parameters[term == layout.terms
                              ? layout.product.biases + group * rows + row
                              : from.first + group * from.group_stride + row * from.row_stride +
                                    tile.tables[layout.first_term + 2 * term]];
    }
    KINGLET_UNROLL
    for (int i = 0; i < packed_per_lane; ++i) {
      const int index = first + i * L::lanes;
      if (index < count) tile.packed[layout.packed + index] = weights[i];
    }
  }
};

// Item: x is a block of rows, y a position and then a run of panels, z a split and then a group.
// One entry of the table serves a `Stretch` of terms, which lie evenly apart in the source.
template <int Rows, int Panels, int Stretch = 1>
struct WarpProduct {
  enum { height = (Rows + 3) / 4 * 4, unrolled_turns = Stretch == 1 ? 4 : 1 };

  ProductLayout layout;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(WarpProduct self, Tile<typename L::Real> whole, Item item) {
    using Real = typename L::Real;
    const ProductLayout layout = self.layout;
    const Product product = layout.product;
    const int first_panel = item.y / product.positions * Panels;
    if (first_panel >= panels_in<L>(whole)) return;
    const Tile<Real> tile = at_panel<L>(whole, first_panel);
    const int position = item.y % product.positions;
    const int split = item.z % layout.splits;
    const int group = item.z / layout.splits;
    const int first_row = item.x * Rows;
    const int count =
        product.blocks.rows % Rows == 0 ? Rows : smaller(Rows, product.blocks.rows - first_row);
    const int channel = group * product.blocks.rows + first_row;

    KINGLET_DEVICE const Real* const weights =
        tile.packed + layout.packed +
        (group * layout.blocks + item.x) * packed_terms<L>(layout) * height;
    Real biases[height] = {};
    if (product.biases >= 0 && split == 0) load_factors<L>(weights + layout.terms * height, biases);
    Real sums[Rows * Panels];
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      KINGLET_UNROLL
      for (int panel = 0; panel < Panels; ++panel) sums[row * Panels + panel] = biases[row];
    }

    const int visit = product.visits + 4 * position;
    KINGLET_DEVICE const Real* const source =
        feature_at<L>(tile, product.source + group * product.source_group_stride) +
        (product.positions == 1 ? 0 : tile.tables[visit]);
    // A visit ends as a run does: with its first term, its end, and the next run.
    const bool takes_all = layout.takes_all_terms != 0;
    for (int run = visit + 1; run >= 0; run = takes_all ? -1 : tile.tables[run + 2]) {
      const int begin = takes_all ? 0 : (tile.tables[run] - layout.first_term) / 2;
      const int length = takes_all ? layout.terms : (tile.tables[run + 1] - tile.tables[run]) / 2;
      const int each = (length / Stretch + layout.splits - 1) / layout.splits * Stretch;
      const bool is_even = length % (layout.splits * Stretch) == 0;
      add_terms<L>(layout, tile, weights, source, begin + split * each,
                   is_even ? each : smaller(each, length - split * each), sums);
    }

    KINGLET_UNROLL
    for (int panel = 0; panel < Panels; ++panel) {
      if (panel > 0 && panel >= panels_in<L>(tile)) break;  // its sums are of whatever stood there
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) {
        if (row >= count) break;
        if (layout.splits > 1) {
          const int feature =
              ((first_panel + panel) * layout.splits + split) * split_features<L>(layout) +
              (channel + row) * product.positions + position;
          L::store(tile.scratch + feature * L::lanes, sums[row * Panels + panel]);
        } else {
          store_result<L, Epilogue>(
              at_panel<L>(tile, panel), product.output,
              group * product.group_pitch + (first_row + row) * product.pitch + position, 0,
              sums[row * Panels + panel]);
        }
      }
    }
  }

  template <class L>
  KINGLET_FUNCTION void load_factors(KINGLET_DEVICE const typename L::Real* from,
                                     KINGLET_THREAD typename L::Real* factors) {
    KINGLET_UNROLL
    for (int row = 0; row < height; row += 4) L::load_four(from + row, factors + row);
  }

  template <class L>
  KINGLET_FUNCTION void add_terms(ProductLayout layout, Tile<typename L::Real> tile,
                                  KINGLET_DEVICE const typename L::Real* weights,
                                  KINGLET_DEVICE const typename L::Real* source, int first,
                                  int count, KINGLET_THREAD typename L::Real* sums) {
    using Real = typename L::Real;
    KINGLET_DEVICE const int* offset = tile.tables + (layout.first_term + 2 * first + 1);
    weights += first * height;
    source += first * layout.term_stride + L::lane(0);
    KINGLET_GPU_UNROLL(unrolled_turns)
    for (int term = 0; term < count; term += Stretch) {
      KINGLET_DEVICE const Real* const feature =
          layout.term_stride != 0 ? source : source + *offset;
      KINGLET_UNROLL
      for (int i = 0; i < Stretch; ++i) {
        add_term<L>(tile, weights + i * height, feature + i * layout.stretch_stride, sums);
      }
      weights += Stretch * height;
      source += layout.term_stride;
      offset += 2 * Stretch;
    }
  }

  template <class L>
  KINGLET_FUNCTION void add_term(Tile<typename L::Real> tile,
                                 KINGLET_DEVICE const typename L::Real* weights,
                                 KINGLET_DEVICE const typename L::Real* feature,
                                 KINGLET_THREAD typename L::Real* sums) {
    typename L::Real values[Panels];
    KINGLET_UNROLL
    for (int panel = 0; panel < Panels; ++panel) values[panel] = feature[panel * tile.panel_values];
    typename L::Real factors[height];
    load_factors<L>(weights, factors);
    KINGLET_UNROLL
    for (int row = 0; row < Rows; ++row) {
      KINGLET_UNROLL
      for (int panel = 0; panel < Panels; ++panel) {
        sums[row * Panels + panel] =
            L::mul_add(factors[row], values[panel], sums[row * Panels + panel]);
      }
    }
  }
};

// Adds up the splits of a WarpProduct, in order, and applies its epilogue.
// Item: x is a run of split_features_per_item features, y a panel.
struct SumWarpProducts {
  ProductLayout layout;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SumWarpProducts self, Tile<typename L::Real> tile, Item item) {
    const ProductLayout layout = self.layout;
    const Product product = layout.product;
    if (item.y >= panels_in<L>(tile)) return;
    const int features = split_features<L>(layout);
    const int first = item.x * split_features_per_item;
    typename L::Vector sums[split_features_per_item] = {};
    KINGLET_GPU_UNROLL(4)
    for (int split = 0; split < layout.splits; ++split) {
      KINGLET_UNROLL
      for (int i = 0; i < split_features_per_item; ++i) {
        const int feature =
            (item.y * layout.splits + split) * features + smaller(first + i, features - 1);
        sums[i] = sums[i] + L::load(tile.scratch + feature * L::lanes);
      }
    }
    KINGLET_UNROLL
    for (int i = 0; i < split_features_per_item; ++i) {
      if (first + i >= features) break;
      const int channel = (first + i) / product.positions;
      store_result<L, Epilogue>(at_panel<L>(tile, item.y), product.output,
                                channel / product.blocks.rows * product.group_pitch +
                                    channel % product.blocks.rows * product.pitch +
                                    (first + i) % product.positions,
                                0, sums[i]);
    }
  }
};
