// The register block of the weight gradient, which keeps a vector for each weight.

// sums[row][column] = rows[row][term.first] * source[columns[column] + term.second], summed over a
// list of terms, each a pair of offsets, and over the vectors of a panel.
template <class L, int Rows>
struct GradientBlock {
  typename L::Vector sums[Rows][gradient_columns];
  KINGLET_DEVICE const typename L::Real* rows[Rows];

  KINGLET_FUNCTION void sum_terms(KINGLET_THREAD GradientBlock& block,
                                  KINGLET_DEVICE const typename L::Real* source,
                                  KINGLET_DEVICE const int* columns, KINGLET_DEVICE const int* term,
                                  KINGLET_DEVICE const int* end) {
    KINGLET_DEVICE const typename L::Real* sources[gradient_columns];
    KINGLET_UNROLL
    for (int column = 0; column < gradient_columns; ++column) {
      sources[column] = source + columns[column];
      KINGLET_SETTLE(sources[column]);
      KINGLET_UNROLL
      for (int row = 0; row < Rows; ++row) block.sums[row][column] = L::zero();
    }
    for (; term < end; term += 2) {
      const int row_offset = term[0];
      const int source_offset = term[1];
      KINGLET_UNROLL_IF_NARROW
      for (int vector = 0; vector < L::vectors; ++vector) {
        typename L::Vector factors[Rows];
        KINGLET_UNROLL
        for (int row = 0; row < Rows; ++row) {
          factors[row] = L::load(block.rows[row] + row_offset + vector * L::lanes);
        }
        KINGLET_UNROLL
        for (int column = 0; column < gradient_columns; ++column) {
          KINGLET_DEVICE const typename L::Real* const from =
              sources[column] + source_offset + vector * L::lanes;
          const typename L::Vector value = Rows == 2 ? L::load_once(from) : L::load(from);
          KINGLET_UNROLL
          for (int row = 0; row < Rows; ++row) {
            block.sums[row][column] = L::mul_add(factors[row], value, block.sums[row][column]);
          }
        }
      }
    }
  }
};
