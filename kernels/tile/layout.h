// Between the caller's [sample][feature] and a panel's [feature][sample].

// Columns `begin` to `end` of each slot's row become one vector of consecutive features at `to`.
template <class L>
KINGLET_FUNCTION void transpose_in(
    KINGLET_DEVICE const typename L::Real* KINGLET_THREAD const* rows, int begin, int end,
    KINGLET_DEVICE typename L::Real* to) {
  int column = begin;
  for (; column + 4 <= end; column += 4, to += 4 * panel_width<L>()) {
    typename L::Vector four[4];
    L::load_columns(rows, column, four);
    KINGLET_UNROLL
    for (int i = 0; i < 4; ++i) L::store(to + i * panel_width<L>(), four[i]);
  }
  for (; column < end; ++column, to += panel_width<L>()) {
    KINGLET_UNROLL
    for (int slot = 0; slot < L::slots; ++slot) to[L::lane(slot)] = rows[slot][column];
  }
}

// The same for whole rows, where up to three values after each may be read too.
template <class L>
KINGLET_FUNCTION void transpose_in_reading_on(
    KINGLET_DEVICE const typename L::Real* KINGLET_THREAD const* rows, int size,
    KINGLET_DEVICE typename L::Real* to) {
  const int rest = size & 3;
  transpose_in<L>(rows, 0, size - rest, to);
  if (rest == 0) return;
  typename L::Vector four[4];
  L::load_columns(rows, size - rest, four);
  KINGLET_UNROLL
  for (int i = 0; i < 3; ++i) {
    if (i < rest) L::store(to + (size - rest + i) * panel_width<L>(), four[i]);
  }
}

// The reverse, for the first `samples` lanes, whose rows follow each other from `to` on.
template <class L>
KINGLET_FUNCTION void transpose_out(KINGLET_DEVICE const typename L::Real* from, int begin, int end,
                                    KINGLET_DEVICE typename L::Real* to, size_t row_size,
                                    int samples, bool accumulate) {
  for (int slot = 0; slot < L::slots; ++slot) {
    const int lane = L::lane(slot);
    if (lane >= samples) break;
    KINGLET_DEVICE typename L::Real* const row = to + static_cast<size_t>(lane) * row_size;
    for (int column = begin; column < end; ++column) {
      const typename L::Real value = from[(column - begin) * panel_width<L>() + lane];
      row[column] = accumulate ? row[column] + value : value;
    }
  }
}

// The first `count` lanes, with zeros after them. It touches no other memory.
template <class L>
KINGLET_FUNCTION typename L::Vector load_first(KINGLET_DEVICE const typename L::Real* from,
                                               int count) {
  if (count >= L::lanes) return L::load(from);
  typename L::Real values[L::slots];
  for (int slot = 0; slot < L::slots; ++slot) {
    values[slot] = L::lane(slot) < count ? from[L::lane(slot)] : KINGLET_REAL(0.0);
  }
  return L::from_slots(values);
}

// Writes or adds the first `count` lanes, and touches no other memory.
template <class L>
KINGLET_FUNCTION void store_first(KINGLET_DEVICE typename L::Real* to, typename L::Vector value,
                                  int count, bool accumulate) {
  if (count >= L::lanes) {
    L::store(to, accumulate ? value + L::load(to) : value);
    return;
  }
  typename L::Real values[L::slots];
  L::to_slots(values, value);
  for (int slot = 0; slot < L::slots && L::lane(slot) < count; ++slot) {
    const int lane = L::lane(slot);
    to[lane] = accumulate ? to[lane] + values[slot] : values[slot];
  }
}
