// The two operations of HighwayLanes that move values between lanes. Both shuffle within 128-bit
// blocks, which is cheap at every vector width.

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct HighwayBlocks {
  using Tag = hn::ScalableTag<T>;
  using Vector = hn::Vec<Tag>;

#if HWY_TARGET == HWY_SCALAR
  KINGLET_FUNCTION void load_columns(const T* const* rows, int column, Vector* four) {
    for (int i = 0; i < 4; ++i) four[i] = hn::Set(Tag(), rows[0][column + i]);
  }

  KINGLET_FUNCTION void store_sums(T* to, const Vector* four, int count, bool accumulate) {
    for (int i = 0; i < count; ++i) to[i] = hn::GetLane(four[i]) + (accumulate ? to[i] : T{0});
  }
#else
  KINGLET_FUNCTION void load_columns(const T* const* rows, int column, Vector* four) {
    const Vector row0 = load_blocks(Tag(), rows, column);
    const Vector row1 = load_blocks(Tag(), rows + 1, column);
    if constexpr (block_lanes == 4) {
      const Vector row2 = load_blocks(Tag(), rows + 2, column);
      const Vector row3 = load_blocks(Tag(), rows + 3, column);
      interleave(lower(row0, row2), lower(row1, row3), four);
      interleave(upper(row0, row2), upper(row1, row3), four + 2);
    } else {
      interleave(row0, row1, four);
      interleave(load_blocks(Tag(), rows, column + 2), load_blocks(Tag(), rows + 1, column + 2),
                 four + 2);
    }
  }

  KINGLET_FUNCTION void store_sums(T* to, const Vector* four, int count, bool accumulate) {
    if constexpr (block_lanes == 4) {
      const Vector sums = add_pairs(add_pairs(four[0], four[2]), add_pairs(four[1], four[3]));
      store_block(to, add_blocks(Tag(), sums), count, accumulate);
    } else {
      store_block(to, add_blocks(Tag(), add_pairs(four[0], four[1])), count, accumulate);
      if (count <= 2) return;
      store_block(to + 2, add_blocks(Tag(), add_pairs(four[2], four[3])), count - 2, accumulate);
    }
  }

 private:
  static constexpr int block_lanes = 16 / sizeof(T);
  using BlockTag = hn::FixedTag<T, block_lanes>;
  using Block = hn::Vec<BlockTag>;

  KINGLET_FUNCTION Vector lower(Vector a, Vector b) { return hn::InterleaveLower(Tag(), a, b); }
  KINGLET_FUNCTION Vector upper(Vector a, Vector b) { return hn::InterleaveUpper(Tag(), a, b); }
  KINGLET_FUNCTION Vector add_pairs(Vector a, Vector b) { return lower(a, b) + upper(a, b); }
  KINGLET_FUNCTION void interleave(Vector a, Vector b, Vector* two) {
    two[0] = lower(a, b);
    two[1] = upper(a, b);
  }

  // Block b comes from rows[b * block_lanes].
  template <class D>
  KINGLET_FUNCTION hn::Vec<D> load_blocks(D tag, const T* const* rows, int column) {
    if constexpr (hn::MaxLanes(D()) == block_lanes) {
      return hn::LoadU(tag, rows[0] + column);
    } else {
      const hn::Half<D> half;
      return hn::Combine(tag, load_blocks(half, rows + hn::MaxLanes(half), column),
                         load_blocks(half, rows, column));
    }
  }

  template <class D>
  KINGLET_FUNCTION Block add_blocks(D /*tag*/, hn::Vec<D> vector) {
    if constexpr (hn::MaxLanes(D()) == block_lanes) {
      return vector;
    } else {
      const hn::Half<D> half;
      return add_blocks(half, hn::LowerHalf(half, vector) + hn::UpperHalf(half, vector));
    }
  }

  KINGLET_FUNCTION void store_block(T* to, Block block, int count, bool accumulate) {
    if (count >= block_lanes) {
      hn::StoreU(accumulate ? block + hn::LoadU(BlockTag(), to) : block, BlockTag(), to);
      return;
    }
    T values[block_lanes];
    hn::StoreU(block, BlockTag(), values);
    for (int i = 0; i < count; ++i) to[i] = accumulate ? to[i] + values[i] : values[i];
  }
#endif
};
