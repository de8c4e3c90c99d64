// The members of CompiledLanes that move values between lanes. Needs compiled_vector.h.

template <class Registers, class T = typename Registers::Real>
struct CompiledShuffles {
  using Vector = CompiledVector<Registers>;
  static constexpr int lanes = Registers::lanes;

  KINGLET_FUNCTION Vector even_lanes(Vector low, Vector high) {
    return shuffle<every_second<0>>(low, high);
  }
  KINGLET_FUNCTION Vector odd_lanes(Vector low, Vector high) {
    return shuffle<every_second<1>>(low, high);
  }
  // Each lane gets the value of lane (lane & Kept) ^ Flipped.
  template <int Kept, int Flipped>
  KINGLET_FUNCTION Vector rearrange(Vector x) {
    return Vector::of(shuffle<rearranged<Kept, Flipped>>(x, x).raw);
  }

  KINGLET_FUNCTION void load_columns(const T* const* rows, int column, Vector* four) {
    Vector read[4];
    KINGLET_UNROLL
    for (int i = 0; i < 4; ++i) {
      read[i] = {load_blocks<lanes>(rows + i % block_lanes, column + i - i % block_lanes)};
    }
    if constexpr (block_lanes == 4) {
      unpack(lower(read[0], read[2]), lower(read[1], read[3]), four);
      unpack(upper(read[0], read[2]), upper(read[1], read[3]), four + 2);
    } else {
      unpack(read[0], read[1], four);
      unpack(read[2], read[3], four + 2);
    }
  }

  KINGLET_FUNCTION void store_sums(T* to, const Vector* four, int count, bool accumulate) {
    if constexpr (lanes == 1) {
      KINGLET_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (i < count) to[i] = accumulate ? to[i] + four[i].raw : four[i].raw;
      }
    } else if constexpr (block_lanes == 4) {
      store_block(to, add_pairs(add_pairs(four[0], four[2]), add_pairs(four[1], four[3])), count,
                  accumulate);
    } else {
      store_block(to, add_pairs(four[0], four[1]), count, accumulate);
      if (count > 2) store_block(to + 2, add_pairs(four[2], four[3]), count - 2, accumulate);
    }
  }

 private:
  using Register = typename Registers::Register;
  static constexpr int block_lanes = lanes == 1 ? 1 : 16 / sizeof(T);
  using Block = typename RegisterOf<T, block_lanes>::Type;

  // Each lane gets the value that `Source` names, among those of a and then b.
  template <int (*Source)(int), int... Lane>
  KINGLET_FUNCTION Vector shuffle(Vector a, Vector b) {
    if constexpr (lanes == 1) {
      return Source(0) == 0 ? a : b;
    } else if constexpr (sizeof...(Lane) < lanes) {
      return shuffle<Source, Lane..., sizeof...(Lane)>(a, b);
    } else {
      return {KINGLET_SHUFFLE(a.raw, b.raw, Source(Lane)...)};
    }
  }

  template <int From>
  static constexpr int every_second(int lane) {
    return 2 * lane + From;
  }
  template <int Kept, int Flipped>
  static constexpr int rearranged(int lane) {
    return (lane & Kept) ^ Flipped;
  }
  // Within each 128-bit block, the values of a and b in turn, from lane `From` on.
  template <int From>
  static constexpr int interleaved(int lane) {
    return lane % 2 * lanes + lane / block_lanes * block_lanes + lane % block_lanes / 2 + From;
  }
  KINGLET_FUNCTION Vector lower(Vector a, Vector b) { return shuffle<interleaved<0>>(a, b); }
  KINGLET_FUNCTION Vector upper(Vector a, Vector b) {
    return shuffle<interleaved<block_lanes / 2>>(a, b);
  }
  KINGLET_FUNCTION Vector add_pairs(Vector a, Vector b) { return lower(a, b) + upper(a, b); }
  KINGLET_FUNCTION void unpack(Vector a, Vector b, Vector* two) {
    two[0] = lower(a, b);
    two[1] = upper(a, b);
  }

  // Block b comes from rows[b * block_lanes].
  template <int Count, int... Lane>
  KINGLET_FUNCTION auto load_blocks(const T* const* rows, int column) {
    if constexpr (Count == block_lanes) {
      return PortableRegisters<T, Count>::load(*rows + column);
    } else if constexpr (sizeof...(Lane) < Count) {
      return load_blocks<Count, Lane..., sizeof...(Lane)>(rows, column);
    } else {
      return KINGLET_SHUFFLE(load_blocks<Count / 2>(rows, column),
                             load_blocks<Count / 2>(rows + Count / 2, column), Lane...);
    }
  }

  template <int First>
  KINGLET_FUNCTION Block add_blocks(Register x) {
    Block block;
    if constexpr (block_lanes == 4) {
      block = KINGLET_SHUFFLE(x, x, First, First + 1, First + 2, First + 3);
    } else {
      block = KINGLET_SHUFFLE(x, x, First, First + 1);
    }
    if constexpr (First + block_lanes < lanes) block += add_blocks<First + block_lanes>(x);
    return block;
  }
  KINGLET_FUNCTION void store_block(T* to, Vector blocks, int count, bool accumulate) {
    Block sums = add_blocks<0>(blocks.raw);
    if (count >= block_lanes) {
      Block earlier = {};
      if (accumulate) std::memcpy(&earlier, to, sizeof(Block));
      if (accumulate) sums += earlier;
      std::memcpy(to, &sums, sizeof(Block));
      return;
    }
    KINGLET_UNROLL
    for (int i = 0; i < block_lanes - 1; ++i) {
      if (i < count) to[i] = accumulate ? to[i] + sums[i] : sums[i];
    }
  }
};
