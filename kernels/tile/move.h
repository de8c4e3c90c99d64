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

// Each result is the sum of a list of the source's positions, the same for every channel. An entry
// is a position, a count of lanes to look ahead, and -1 or a constant for each lane: where that is
// not positive, it stands in for the source. Item: x is a position, y a channel.
struct SumListed {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int pitch;
  int source;
  int source_pitch;
  int lists;         // a table: position p has the entries from lists[p] up to lists[p + 1]
  int crossed_size;  // of the source; 0 if no entry has constants, as always on a GPU

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(SumListed self, Tile<typename L::Real> tile, Item item) {
    const int source = self.source + item.y * self.source_pitch;
    const int end = tile.tables[self.lists + item.x + 1];
    PanelSum<L> sum = empty_panel_sum<L>();
    for (int entry = tile.tables[self.lists + item.x]; entry < end; entry += 3) {
      const int feature = source + tile.tables[entry];
      typename L::Vector terms[L::vectors];
      if (self.crossed_size == 0 || tile.tables[entry + 2] < 0) {
        load_ahead<L>(tile, feature, 0, terms);
      } else {
        load_across<L>(self, tile, feature, tile.tables[entry + 1], terms);
        KINGLET_UNROLL
        for (int vector = 0; vector < L::vectors; ++vector) {
          const typename L::Vector fill =
              load_constants<L>(tile, tile.tables[entry + 2], 0, vector);
          terms[vector] = L::select(fill > L::zero(), terms[vector], fill);
        }
      }
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        sum.recent[vector] = sum.recent[vector] + terms[vector];
      }
      count_term<L>(&sum);
    }
    finish_run<L>(&sum);
    const Cursor<L> cursor = cursor_at<L>(tile, self.output, item.y * self.pitch + item.x);
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      store_result_at<L, Epilogue>(cursor, vector, sum.finished[vector]);
    }
  }

  template <class L>
  KINGLET_FUNCTION void load_ahead(Tile<typename L::Real> tile, int feature, int lanes,
                                   KINGLET_THREAD typename L::Vector* terms) {
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      terms[vector] = L::load(feature_at<L>(tile, feature) + lanes + vector * L::lanes);
    }
  }

  // What lies beyond the source may be another thread's, or nobody's, so its ends are copied.
  template <class L>
  KINGLET_FUNCTION void load_across(SumListed self, Tile<typename L::Real> tile, int feature,
                                    int lanes, KINGLET_THREAD typename L::Vector* terms) {
    if (feature > self.source && feature + 1 < self.source + self.crossed_size) {
      return load_ahead<L>(tile, feature, lanes, terms);
    }
    enum { width = L::lanes * L::vectors };
    typename L::Real twice[2 * width];
    for (int lane = 0; lane < 2 * width; ++lane)
      twice[lane] = feature_at<L>(tile, feature)[lane % width];
    KINGLET_UNROLL
    for (int vector = 0; vector < L::vectors; ++vector) {
      terms[vector] = L::from_slots(twice + (lanes & (width - 1)) + vector * L::lanes);
    }
  }
};

// On a CPU: gives each lane of a sample all its strips, as one image, or sums their gradients back.
// Item: x is a position in a strip, y a channel.
struct JoinStrips {
  enum { per_panel = 1, has_epilogue = 0 };

  int image;
  int image_pitch;
  int strips;
  int strips_pitch;
  int count;   // of a sample's strips
  int places;  // a table: for each position and strip, the position in the image or -1
  int is_transposed;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(JoinStrips self, Tile<typename L::Real> tile, Item item) {
    using Real = typename L::Real;
    const int feature = self.strips + item.y * self.strips_pitch + item.x;
    if (self.is_transposed != 0) fill_feature<L>(tile, feature, L::zero());
    for (int strip = 0; strip < self.count; ++strip) {
      const int place = tile.tables[self.places + item.x * self.count + strip];
      if (place < 0) {
        continue;
      }
      KINGLET_DEVICE Real* const own = feature_at<L>(tile, feature) + strip;
      KINGLET_DEVICE Real* const joined =
          feature_at<L>(tile, self.image + item.y * self.image_pitch + place);
      if (self.is_transposed != 0) {
        sum_lanes<L>(joined, self.count, own);
      } else {
        spread<L>(own, self.count, joined);
      }
    }
  }

  template <class L>
  KINGLET_FUNCTION void spread(KINGLET_DEVICE const typename L::Real* from, int count,
                               KINGLET_DEVICE typename L::Real* to) {
    for (int first = 0; first < panel_width<L>(); first += L::lanes) {
      typename L::Vector values = L::splat(from[first & -count]);
      for (int lane = count; lane < L::lanes; lane += count) {
        values = L::select(L::first_lanes(lane), values, L::splat(from[first + lane]));
      }
      L::store(to + first, values);
    }
  }

  template <class L>
  KINGLET_FUNCTION void sum_lanes(KINGLET_DEVICE const typename L::Real* from, int count,
                                  KINGLET_DEVICE typename L::Real* to) {
    for (int first = 0; first < panel_width<L>(); first += count) {
      if (count < L::lanes) {
        typename L::Real sum = 0;
        for (int lane = first; lane < first + count; ++lane) sum += from[lane];
        to[first] = sum;
        continue;
      }
      typename L::Vector sum = L::zero();
      for (int lane = first; lane < first + count; lane += L::lanes) {
        sum = sum + L::load(from + lane);
      }
      store_first<L>(to + first, L::sum_of_lanes(sum), 1, false);
    }
  }
};
