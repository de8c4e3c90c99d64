// Addressing within a panel.

template <class L>
KINGLET_FUNCTION int panel_width() {
  return L::lanes * L::vectors;
}

KINGLET_FUNCTION int smaller(int a, int b) { return a < b ? a : b; }

template <class L>
KINGLET_FUNCTION int panels_in(Tile<typename L::Real> tile) {
  return (tile.settings.samples + panel_width<L>() - 1) / panel_width<L>();
}

// The tile from one of its panels on.
template <class L>
KINGLET_FUNCTION Tile<typename L::Real> at_panel(Tile<typename L::Real> tile, int panel) {
  tile.values += panel * tile.panel_values;
  tile.masks += panel * tile.panel_mask_bytes;
  tile.settings.samples -= panel * panel_width<L>();
  tile.settings.first_sample += static_cast<unsigned>(panel * panel_width<L>());
  return tile;
}

// The panel with its features, of values and of masks alike, counted from this one. Stepping
// through a panel so is cheaper than finding each address anew.
template <class L>
KINGLET_FUNCTION Tile<typename L::Real> from_feature(Tile<typename L::Real> tile, int feature) {
  tile.values += feature * panel_width<L>();
  tile.masks += feature * (L::vectors * L::mask_bytes);
  return tile;
}

template <class L>
KINGLET_FUNCTION KINGLET_DEVICE typename L::Real* feature_at(Tile<typename L::Real> tile,
                                                             int feature) {
  return tile.values + feature * panel_width<L>();
}

template <class L>
KINGLET_FUNCTION typename L::Vector load_feature(Tile<typename L::Real> tile, int feature,
                                                 int vector) {
  return L::load(feature_at<L>(tile, feature) + vector * L::lanes);
}

// Of constants that stand as features do, from `first` on.
template <class L>
KINGLET_FUNCTION typename L::Vector load_constants(Tile<typename L::Real> tile, int first,
                                                   int feature, int vector) {
  return L::load(tile.constants + first + feature * panel_width<L>() + vector * L::lanes);
}

template <class L>
KINGLET_FUNCTION void store_feature(Tile<typename L::Real> tile, int feature, int vector,
                                    typename L::Vector value) {
  L::store(feature_at<L>(tile, feature) + vector * L::lanes, value);
}

template <class L>
KINGLET_FUNCTION void fill_feature(Tile<typename L::Real> tile, int feature,
                                   typename L::Vector value) {
  KINGLET_UNROLL
  for (int vector = 0; vector < L::vectors; ++vector) {
    store_feature<L>(tile, feature, vector, value);
  }
}

template <class L>
KINGLET_FUNCTION typename L::Mask load_bits(Tile<typename L::Real> tile, int feature, int vector) {
  return L::load_mask(tile.masks + feature * (L::vectors * L::mask_bytes), vector);
}

template <class L>
KINGLET_FUNCTION void store_bits(Tile<typename L::Real> tile, int feature, int vector,
                                 typename L::Mask bits) {
  L::store_mask(tile.masks + feature * (L::vectors * L::mask_bytes), vector, bits);
}

// The lanes of one vector that hold samples of the batch.
template <class L>
KINGLET_FUNCTION typename L::Mask real_lanes(Tile<typename L::Real> tile, int vector) {
  return L::first_lanes(tile.settings.samples - vector * L::lanes);
}
