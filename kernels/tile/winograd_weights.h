// Between 3x3 filters and their points, which stand as [point][filter]: G w Gt, and for their
// gradient Gt g G. Each runs once for many tiles, and an item's x is a vector of filters.

struct WinogradFilters {
  int count;
  int weights;  // in the parameters, and in their gradient
  int points;   // there too
  int size;     // G has this many rows
  int g;        // among the constants
};

struct FiltersToPoints {
  enum { per_panel = 0, has_epilogue = 0 };

  WinogradFilters filters;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(FiltersToPoints self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const WinogradFilters filters = self.filters;
    const int first = item.x * L::lanes;
    KINGLET_DEVICE const typename L::Real* rows[L::slots];
    for (int slot = 0; slot < L::slots; ++slot) {
      rows[slot] =
          tile.parameters + filters.weights + 9 * smaller(first + L::lane(slot), filters.count - 1);
    }
    Vector w[9];
    L::load_columns(rows, 0, w);
    L::load_columns(rows, 4, w + 4);
    L::load_columns(rows, 5, w + 5);
    KINGLET_DEVICE const typename L::Real* const g = tile.constants + filters.g;
    for (int i = 0; i < filters.size; ++i) {
      Vector row[3];
      KINGLET_UNROLL
      for (int j = 0; j < 3; ++j) row[j] = combine<L>(g + 3 * i, w[j], w[3 + j], w[6 + j]);
      for (int j = 0; j < filters.size; ++j) {
        store_first<L>(
            tile.packed + filters.points + (i * filters.size + j) * filters.count + first,
            combine<L>(g + 3 * j, row[0], row[1], row[2]), filters.count - first, false);
      }
    }
  }

  template <class L, class Vector>
  KINGLET_FUNCTION Vector combine(KINGLET_DEVICE const typename L::Real* g, Vector a, Vector b,
                                  Vector c) {
    return L::mul_add(L::splat(g[0]), a, L::mul_add(L::splat(g[1]), b, L::splat(g[2]) * c));
  }
};

struct FiltersFromPoints {
  enum { per_panel = 0, has_epilogue = 0 };

  WinogradFilters filters;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(FiltersFromPoints self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    const WinogradFilters filters = self.filters;
    const int first = item.x * L::lanes;
    KINGLET_DEVICE const typename L::Real* const g = tile.constants + filters.g;
    Vector w[9];
    KINGLET_UNROLL
    for (int tap = 0; tap < 9; ++tap) w[tap] = L::zero();
    for (int i = 0; i < filters.size; ++i) {
      Vector row[3] = {L::zero(), L::zero(), L::zero()};
      for (int j = 0; j < filters.size; ++j) {
        const Vector point = load_first<L>(
            tile.gradient + filters.points + (i * filters.size + j) * filters.count + first,
            filters.count - first);
        KINGLET_UNROLL
        for (int k = 0; k < 3; ++k) row[k] = L::mul_add(L::splat(g[3 * j + k]), point, row[k]);
      }
      KINGLET_UNROLL
      for (int tap = 0; tap < 9; ++tap) {
        w[tap] = L::mul_add(L::splat(g[3 * i + tap / 3]), row[tap % 3], w[tap]);
      }
    }
    for (int tap = 0; tap < 9; ++tap) {
      typename L::Real values[L::slots];
      L::to_slots(values, w[tap]);
      for (int slot = 0; slot < L::slots && first + L::lane(slot) < filters.count; ++slot) {
        tile.gradient[filters.weights + 9 * (first + L::lane(slot)) + tap] = values[slot];
      }
    }
  }
};
