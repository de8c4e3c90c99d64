// Kernels that only move values, through an Epilogue.

// Item: x is a run of features_per_item features.
struct Copy {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int source;
  int size;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(Copy self, Tile<typename L::Real> tile, Item item) {
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    for (int feature = item.x * features_per_item; feature < end; ++feature) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        store_result<L, Epilogue>(tile, self.output, feature, vector,
                                  load_feature<L>(tile, self.source + feature, vector));
      }
    }
  }
};

// output[channel][position] = source[channel][table[position]], or 0 where the table has -1.
// Item: x is a position, y a channel.
struct Gather {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int pitch;  // from one channel to the next
  int source;
  int source_pitch;
  int table;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(Gather self, Tile<typename L::Real> tile, Item item) {
    const int from = tile.tables[self.table + item.x];
    const int source = self.source + item.y * self.source_pitch + from;
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      store_result<L, Epilogue>(tile, self.output, item.y * self.pitch + item.x, vector,
                                from < 0 ? L::zero() : load_feature<L>(tile, source, vector));
    }
  }
};
