// Pooling. In each kernel an item's x is a column of the result, y a row and z a channel.

// The positions of the source that meet one row, or one column, of the result are evenly spaced.
// For each, `table` holds the first, the number of its tap in the window, and their count.
struct PoolAxis {
  int table;
  int source_step;
  int tap_step;
};

struct PoolShape {
  int width;  // of the result
  int pitch;  // from one of its channels to the next
  int source;
  int source_pitch;
  PoolAxis rows;
  PoolAxis columns;
};

struct PoolWindow {
  int position;  // in the source
  int tap;
  int rows;
  int columns;
};

template <class L>
KINGLET_FUNCTION PoolWindow window_of(PoolShape shape, Tile<typename L::Real> tile, Item item) {
  KINGLET_DEVICE const int* const row = tile.tables + shape.rows.table + 3 * item.y;
  KINGLET_DEVICE const int* const column = tile.tables + shape.columns.table + 3 * item.x;
  return PoolWindow{row[0] + column[0], row[1] + column[1], row[2], column[2]};
}

template <class L, class Epilogue>
KINGLET_FUNCTION void store_pooled(Output output, PoolShape shape, Tile<typename L::Real> tile,
                                   Item item, KINGLET_THREAD const typename L::Vector* values) {
  const Cursor<L> cursor =
      cursor_at<L>(tile, output, item.z * shape.pitch + item.y * shape.width + item.x);
  KINGLET_UNROLL
  for (int vector = 0; vector < L::vectors; ++vector) {
    store_result_at<L, Epilogue>(cursor, vector, values[vector]);
  }
}

// Which tap of each window won, as digits in base 16. A digit has a mask word for each of its
// values, so a small window has one for each tap.
struct Winners {
  enum { digit_bits = 4, base = 16 };

  int first;
  int pitch;
  int words_each;
  int digits;  // 0 if nothing reads them
};

struct MaxPoolForward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  PoolShape shape;
  Winners winners;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(MaxPoolForward self, Tile<typename L::Real> tile, Item item) {
    const PoolShape shape = self.shape;
    PoolWindow window = window_of<L>(shape, tile, item);
    window.position += shape.source + item.z * shape.source_pitch;
    typename L::Vector largest[L::vectors];
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) largest[vector] = L::negate(L::infinity());
    for (int i = 0; i < window.rows; ++i) {
      int feature = window.position + i * shape.rows.source_step;
      for (int j = 0; j < window.columns; ++j, feature += shape.columns.source_step) {
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) {
          largest[vector] = L::larger(largest[vector], load_feature<L>(tile, feature, vector));
        }
      }
    }
    const int words = self.winners.first + item.z * self.winners.pitch +
                      (item.y * shape.width + item.x) * self.winners.words_each;
    if (self.winners.digits == 1) {
      mark_winners<L, true>(shape, tile, window, largest, words, 0);
    } else {
      for (int digit = 0; digit < self.winners.digits; ++digit) {
        mark_winners<L, false>(shape, tile, window, largest, words + digit * Winners::base, digit);
      }
    }
    store_pooled<L, Epilogue>(self.output, shape, tile, item, largest);
  }

  // Nothing is less than NaN, so a window that holds one gives its gradient to its first input.
  template <class L, bool IsOnlyDigit>
  KINGLET_FUNCTION void mark_winners(PoolShape shape, Tile<typename L::Real> tile,
                                     PoolWindow window,
                                     KINGLET_THREAD const typename L::Vector* largest, int words,
                                     int digit) {
    using Real = typename L::Real;
    typename L::Mask undecided[L::vectors];
    typename L::Vector found[L::vectors];
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      undecided[vector] = L::first_lanes(L::lanes);
      found[vector] = L::zero();
    }
    for (int i = 0; i < window.rows; ++i) {
      int feature = window.position + i * shape.rows.source_step;
      int tap = window.tap + i * shape.rows.tap_step;
      for (int j = 0; j < window.columns; ++j, ++tap, feature += shape.columns.source_step) {
        const int value = (tap >> (digit * Winners::digit_bits)) % Winners::base;
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) {
          const typename L::Mask loses = load_feature<L>(tile, feature, vector) < largest[vector];
          const typename L::Mask wins = L::but_not(undecided[vector], loses);
          undecided[vector] = L::both(undecided[vector], loses);
          found[vector] = L::select(wins, L::splat(static_cast<Real>(value)), found[vector]);
          if (IsOnlyDigit) store_bits<L>(tile, words + tap, vector, wins);
        }
      }
    }
    for (int value = 0; !IsOnlyDigit && value < Winners::base; ++value) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        store_bits<L>(tile, words + value, vector,
                      found[vector] == L::splat(static_cast<Real>(value)));
      }
    }
  }
};

// Gives each window's gradient to its winner or, transposed, each window its winner's element.
struct MaxPoolBackward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  PoolShape shape;
  Winners winners;
  int is_transposed;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(MaxPoolBackward self, Tile<typename L::Real> tile, Item item) {
    const PoolShape shape = self.shape;
    const Winners winners = self.winners;
    const PoolWindow window = window_of<L>(shape, tile, item);
    const int source = shape.source + item.z * shape.source_pitch;
    typename L::Vector sums[L::vectors];
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) sums[vector] = L::zero();
    for (int i = 0; i < window.rows; ++i) {
      int position = window.position + i * shape.rows.source_step;
      int tap = window.tap + i * shape.rows.tap_step;
      for (int j = 0; j < window.columns; ++j) {
        const int own = self.is_transposed != 0 ? item.y * shape.width + item.x : position;
        const int words = winners.first + item.z * winners.pitch + own * winners.words_each;
        typename L::Vector terms[L::vectors];
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) {
          terms[vector] = L::keep(load_bits<L>(tile, words + (tap & (Winners::base - 1)), vector),
                                  load_feature<L>(tile, source + position, vector));
        }
        for (int digit = 1; digit < winners.digits; ++digit) {
          const int word =
              digit * Winners::base + (tap >> (digit * Winners::digit_bits)) % Winners::base;
          KINGLET_UNROLL
          for (int vector = 0; vector < L::vectors; ++vector) {
            terms[vector] = L::keep(load_bits<L>(tile, words + word, vector), terms[vector]);
          }
        }
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) {
          sums[vector] = sums[vector] + terms[vector];
        }
        position += shape.columns.source_step;
        tap += shape.columns.tap_step;
      }
    }
    store_pooled<L, Epilogue>(self.output, shape, tile, item, sums);
  }
};

// Average pooling, in either direction: each term is multiplied by the share of its window.
struct SumWindows {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  PoolShape shape;
  int shares;  // a constant for each window
  int is_transposed;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SumWindows self, Tile<typename L::Real> tile, Item item) {
    const PoolShape shape = self.shape;
    const PoolWindow window = window_of<L>(shape, tile, item);
    const int source = shape.source + item.z * shape.source_pitch;
    PanelSum<L> sum = empty_panel_sum<L>();
    for (int i = 0; i < window.rows; ++i) {
      int position = window.position + i * shape.rows.source_step;
      for (int j = 0; j < window.columns; ++j, position += shape.columns.source_step) {
        const int own = self.is_transposed != 0 ? position : item.y * shape.width + item.x;
        const typename L::Vector share = L::splat(tile.constants[self.shares + own]);
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) {
          sum.recent[vector] =
              sum.recent[vector] + load_feature<L>(tile, source + position, vector) * share;
        }
        count_term<L>(&sum);
      }
    }
    finish_run<L>(&sum);
    store_pooled<L, Epilogue>(self.output, shape, tile, item, sum.finished);
  }
};
