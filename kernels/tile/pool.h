// Pooling works from lists, the same for every channel. A link joins an output position to one
// input position in its window, and each has a mask word: the lanes in which that input won.
struct PoolShape {
  int pitch;  // from one channel of the output to the next
  int source;
  int source_pitch;
  int lists;  // a table: position p has the entries from lists[p] up to lists[p + 1]
  int winners;
  int links;  // of one channel
};

// An entry is an input position. Item: x is an output position, y a channel.
struct MaxPoolForward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  PoolShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(MaxPoolForward self, Tile<typename L::Real> tile, Item item) {
    const PoolShape shape = self.shape;
    const int begin = tile.tables[shape.lists + item.x];
    const int end = tile.tables[shape.lists + item.x + 1];
    const int source = shape.source + item.y * shape.source_pitch;
    const int winners = shape.winners + item.y * shape.links - tile.tables[shape.lists];

    typename L::Vector largest[L::vectors];
    typename L::Mask undecided[L::vectors];
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      largest[vector] = L::negate(L::infinity());
      undecided[vector] = L::first_lanes(L::lanes);
    }
    for (int entry = begin; entry < end; ++entry) {
      const int feature = source + tile.tables[entry];
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        largest[vector] = L::larger(largest[vector], load_feature<L>(tile, feature, vector));
      }
    }
    // Nothing is less than NaN, so a window that holds one gives its gradient to its first input.
    for (int entry = begin; entry < end; ++entry) {
      const int feature = source + tile.tables[entry];
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        const typename L::Mask loses = load_feature<L>(tile, feature, vector) < largest[vector];
        store_bits<L>(tile, winners + entry, vector, L::but_not(undecided[vector], loses));
        undecided[vector] = L::both(undecided[vector], loses);
      }
    }
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      store_result<L, Epilogue>(tile, self.output, item.y * shape.pitch + item.x, vector,
                                largest[vector]);
    }
  }
};

// An entry is an output position and a link. Item: x is an input position, y a channel.
struct MaxPoolBackward {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  PoolShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(MaxPoolBackward self, Tile<typename L::Real> tile, Item item) {
    const PoolShape shape = self.shape;
    const int source = shape.source + item.y * shape.source_pitch;
    const int winners = shape.winners + item.y * shape.links;
    typename L::Vector sums[L::vectors];
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) sums[vector] = L::zero();
    const int end = tile.tables[shape.lists + item.x + 1];
    for (int entry = tile.tables[shape.lists + item.x]; entry < end; entry += 2) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        sums[vector] =
            sums[vector] + L::keep(load_bits<L>(tile, winners + tile.tables[entry + 1], vector),
                                   load_feature<L>(tile, source + tile.tables[entry], vector));
      }
    }
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      store_result<L, Epilogue>(tile, self.output, item.y * shape.pitch + item.x, vector,
                                sums[vector]);
    }
  }
};

// Average pooling, in either direction: a sum of sources, each times its share. An entry is a
// source position and the constant that holds the share. Item: x is a position, y a channel.
struct SumShares {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int pitch;
  int source;
  int source_pitch;
  int lists;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SumShares self, Tile<typename L::Real> tile, Item item) {
    const int source = self.source + item.y * self.source_pitch;
    const int begin = tile.tables[self.lists + item.x];
    const int end = tile.tables[self.lists + item.x + 1];
    for (int vector = 0; vector < L::vectors; ++vector) {
      RunningSum<L> sum = empty_sum<L>();
      for (int entry = begin; entry < end; entry += 2) {
        add_to_sum<L>(&sum, load_feature<L>(tile, source + tile.tables[entry], vector) *
                                L::splat(tile.constants[tile.tables[entry + 1]]));
      }
      store_result<L, Epilogue>(tile, self.output, item.y * self.pitch + item.x, vector,
                                total_of<L>(&sum));
    }
  }
};
