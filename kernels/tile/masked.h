// Element-wise layers whose derivative takes one of two values, so that one bit records it.
// In each kernel, an item's x is a run of features_per_item features, and the result may
// overwrite the source.

// values = x > 0 ? x : slope * x. A bit is set where the slope was used.
struct LeakyRectify {
  enum { per_panel = 1, has_epilogue = 0 };

  int values;
  int source;
  int size;
  int bits;
  int slope;  // a constant

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(LeakyRectify self, Tile<typename L::Real> tile, Item item) {
    const typename L::Vector slope = L::splat(tile.constants[self.slope]);
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    for (int feature = item.x * features_per_item; feature < end; ++feature) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        const typename L::Vector x = load_feature<L>(tile, self.source + feature, vector);
        const typename L::Mask leaks = L::invert(x > L::zero());
        store_bits<L>(tile, self.bits + feature, vector, leaks);
        store_feature<L>(tile, self.values + feature, vector, L::select(leaks, slope * x, x));
      }
    }
  }
};

// Clamps the source to [0, ceiling]. A bit is set at either end, for RectifyGate.
struct CappedRectify {
  enum { per_panel = 1, has_epilogue = 0 };

  int values;
  int source;
  int size;
  int bits;
  int ceiling;  // a constant

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(CappedRectify self, Tile<typename L::Real> tile, Item item) {
    const typename L::Vector ceiling = L::splat(tile.constants[self.ceiling]);
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    for (int feature = item.x * features_per_item; feature < end; ++feature) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        const typename L::Vector x = load_feature<L>(tile, self.source + feature, vector);
        const typename L::Mask low = x <= L::zero();
        store_bits<L>(tile, self.bits + feature, vector, L::either(low, x >= ceiling));
        store_feature<L>(tile, self.values + feature, vector, L::drop(low, L::at_most(x, ceiling)));
      }
    }
  }
};

// output = source * (bit ? factors[0] : factors[1]).
struct ScaleByBits {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int source;
  int size;
  int bits;
  int factors;     // two constants
  int is_dropout;  // then both factors are 1 while Dropout is off

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ScaleByBits self, Tile<typename L::Real> tile, Item item) {
    const bool scales = self.is_dropout == 0 || tile.settings.dropping != 0;
    const typename L::Vector where_set = L::splat(tile.constants[self.factors]);
    const typename L::Vector elsewhere = L::splat(tile.constants[self.factors + 1]);
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    for (int feature = item.x * features_per_item; feature < end; ++feature) {
      KINGLET_UNROLL
      for (int vector = 0; vector < L::vectors; ++vector) {
        typename L::Vector x = load_feature<L>(tile, self.source + feature, vector);
        if (scales) {
          x = x * L::select(load_bits<L>(tile, self.bits + feature, vector), where_set, elsewhere);
        }
        store_result<L, Epilogue>(tile, self.output, feature, vector, x);
      }
    }
  }
};

// One to one, and each bit of the result depends on all of `bits`. The factors are MurmurHash3's.
template <class L>  // NVRTC warns of a plain function that a network does not use
KINGLET_FUNCTION unsigned scramble(unsigned bits) {
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

// Sets the bit of each value that Dropout drops. It is a function of the key, the layer, the
// sample's number in its batch and the feature, and of nothing else. With no threshold, it stores
// the draws themselves, as fractions of 1.
struct DrawDropout {
  enum { per_panel = 1, has_epilogue = 0 };
  enum { draw_bits = 24 };  // as many as a float holds

  int result;
  int size;
  int layer;
  int threshold;   // the probability times 2^draw_bits, or -1
  int lanes_each;  // of a sample
  int places;      // a table as for JoinStrips, or -1 if the result is not in strips
  int positions;   // of a strip, and of the whole plane
  int whole_positions;

  template <class L>
  KINGLET_FUNCTION unsigned key_of(int feature, unsigned first_key, unsigned second_key) {
    return scramble<L>(scramble<L>(static_cast<unsigned>(feature) + second_key) ^ first_key);
  }

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(DrawDropout self, Tile<typename L::Real> tile, Item item) {
    using Real = typename L::Real;
    if (tile.settings.dropping == 0) return;
    const unsigned first_key =
        scramble<L>(tile.settings.dropout_key[0] ^ scramble<L>(static_cast<unsigned>(self.layer)));
    const unsigned second_key = scramble<L>(tile.settings.dropout_key[1] + ~first_key);
    const typename L::Vector threshold = L::splat(static_cast<Real>(self.threshold));
    const int end = smaller((item.x + 1) * features_per_item, self.size);
    for (int vector = 0; vector < L::vectors; ++vector) {
      unsigned of_sample[L::slots];
      for (int slot = 0; slot < L::slots; ++slot) {
        const int lane = smaller(vector * L::lanes + L::lane(slot), tile.settings.samples - 1);
        const unsigned sample = (tile.settings.first_sample + static_cast<unsigned>(lane)) /
                                static_cast<unsigned>(self.lanes_each);
        of_sample[slot] = scramble<L>(scramble<L>(sample + first_key) ^ second_key);
      }
      for (int feature = item.x * features_per_item; feature < end; ++feature) {
        unsigned of_feature[L::slots];
        const unsigned of_all = key_of<L>(feature, first_key, second_key);
        for (int slot = 0; slot < L::slots; ++slot) of_feature[slot] = of_all;
        for (int slot = 0; self.places >= 0 && slot < L::slots; ++slot) {
          const int strip = (vector * L::lanes + L::lane(slot)) & (self.lanes_each - 1);
          const int place =
              tile.tables[self.places + feature % self.positions * self.lanes_each + strip];
          of_feature[slot] = key_of<L>(feature / self.positions * self.whole_positions + place,
                                       first_key, second_key);
        }
        Real draws[L::slots];
        for (int slot = 0; slot < L::slots; ++slot) {
          const unsigned draw = scramble<L>(of_sample[slot] + of_feature[slot]) >> (32 - draw_bits);
          draws[slot] = static_cast<Real>(static_cast<int>(draw));
        }
        if (self.threshold >= 0) {
          store_bits<L>(tile, self.result + feature, vector, L::from_slots(draws) < threshold);
        } else {
          store_feature<L>(tile, self.result + feature, vector,
                           L::from_slots(draws) * L::splat(KINGLET_REAL(1.0) / (1 << draw_bits)));
        }
      }
    }
  }
};
