// The products of one step of a recurrence, from one frame of features to another.
//
//   target[row] = sum over factors of biases[row] + sum over terms of weights[row][term]
//   source[term]
//
// A table lists the products, and another their factors, with the entries that these name.
enum { product_row_count, product_target, product_factors, product_factors_end, product_entries };
enum {
  factor_weights,
  factor_row_stride,
  factor_biases,  // or -1 to start from what the target holds
  factor_terms,
  factor_terms_end,
  factor_entries
};

// Two runs of memory that are fetched a little with each term. A long sequence's frames are in no
// cache, and many lines asked for at once would stall the core.
template <class L>
struct Lookahead {
  KINGLET_DEVICE const typename L::Real* next[2];
  int steps[2];

  KINGLET_FUNCTION void fetch(KINGLET_THREAD Lookahead& self) {
    KINGLET_UNROLL
    for (int run = 0; run < 2; ++run) {
      L::prefetch(self.next[run]);
      self.next[run] += self.steps[run];
    }
  }
};

struct FrameProducts {
  int first;
  int end;
  // Of a panel's, for one item. Threads that share a wide panel take half of it each.
  int vectors;

  template <class L>
  KINGLET_FUNCTION void run(FrameProducts self, Tile<typename L::Real> tile, int source, int target,
                            KINGLET_THREAD Lookahead<L>& ahead) {
    enum { least_vectors = L::vectors >= 4 ? L::vectors / 2 : L::vectors };
    for (int entry = self.first; entry < self.end; entry += product_entries) {
      if (int(least_vectors) < int(L::vectors) && self.vectors < L::vectors) {
        multiply<L, least_vectors>(tile, tile.tables + entry, source, target, ahead);
      } else {
        multiply<L, L::vectors>(tile, tile.tables + entry, source, target, ahead);
      }
    }
  }

  template <class L, int Vectors>
  KINGLET_FUNCTION void multiply(Tile<typename L::Real> tile, KINGLET_DEVICE const int* product,
                                 int source, int target, KINGLET_THREAD Lookahead<L>& ahead) {
    enum { height = L::product_rows };
    using Block = ProductBlock<L, height, Vectors>;
    KINGLET_DEVICE const int* const factors = tile.tables + product[product_factors];
    KINGLET_DEVICE const int* const factors_end = tile.tables + product[product_factors_end];
    for (int first = 0; first < product[product_row_count]; first += height) {
      const int count = smaller(height, product[product_row_count] - first);
      const Tile<typename L::Real> rows =
          from_feature<L>(tile, target + product[product_target] + first);
      Block block;
      KINGLET_UNROLL
      for (int row = 0; row < height; ++row) {
        const int real_row = smaller(row, count - 1);
        if (factors[factor_biases] >= 0) {
          Block::fill_row(block, row, L::splat(bias(tile, factors, factors_end, first + real_row)));
          continue;
        }
        KINGLET_UNROLL
        for (int vector = 0; vector < Vectors; ++vector) {
          block.sums[row][vector] = load_feature<L>(rows, real_row, vector);
        }
      }
      KINGLET_DEVICE const int* factor = factors;
      do {
        const int stride = factor[factor_row_stride];
        Block::aim(block, tile.parameters + factor[factor_weights] + first * stride, stride, count);
        KINGLET_DEVICE const int* term = tile.tables + factor[factor_terms];
        KINGLET_DEVICE const int* const terms_end = tile.tables + factor[factor_terms_end];
        KINGLET_DEVICE const typename L::Real* features = feature_at<L>(tile, source);
        KINGLET_SETTLE(features);
        do {
          Block::add_term(block, features, term);
          Lookahead<L>::fetch(ahead);
          term += 2;
        } while (term != terms_end);
        factor += factor_entries;
      } while (factor != factors_end);
      KINGLET_UNROLL
      for (int row = 0; row < height; ++row) {
        if (row >= count) break;
        KINGLET_UNROLL
        for (int vector = 0; vector < Vectors; ++vector) {
          store_feature<L>(rows, row, vector, block.sums[row][vector]);
        }
      }
    }
  }

  // A product has one factor or two.
  template <class Real>
  KINGLET_FUNCTION Real bias(Tile<Real> tile, KINGLET_DEVICE const int* factors,
                             KINGLET_DEVICE const int* end, int row) {
    const Real first = tile.parameters[factors[factor_biases] + row];
    if (factors + factor_entries == end) return first;
    return first + tile.parameters[factors[factor_entries + factor_biases] + row];
  }
};
