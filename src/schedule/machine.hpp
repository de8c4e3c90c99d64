#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <kinglet/detail/geometry.hpp>

namespace kinglet::detail {

// What a schedule needs to know of a back end.
struct Machine {
  int lanes = 0;
  int vectors = 0;
  int product_rows = 0;
  int gradient_rows = 0;
  int mask_bytes = 0;
  int real_bytes = 0;
  // A GPU runs the items of a launch at once, and is told how many panels a tile has.
  bool is_gpu = false;
  int gpu_tile_panels = 0;
  bool shares_tiles = false;  // a CPU's threads work on one tile together
  bool is_frugal = false;     // it makes no copy that only saves time
  int batch_panels = 1;       // room for the batch, should a BatchNorm need that in one tile
  int winograd_samples = 0;   // about how many share the transformed weights; 0 for direct sums
  Strips strips = {};         // of the input; each then counts as a sample in the sizes here

  [[nodiscard]] int panel_width() const { return lanes * vectors; }
  [[nodiscard]] int feature_bytes() const { return panel_width() * real_bytes; }
  // For `batch_panels`. There are few sizes, since each has a schedule of its own.
  [[nodiscard]] static int room_for(std::size_t panels) {
    return static_cast<int>(std::bit_ceil(std::min(panels, std::size_t{1} << 30)));
  }
  // For `winograd_samples`, likewise.
  [[nodiscard]] static int about(std::size_t samples) {
    return room_for(std::min(samples, std::size_t{most_cpu_tile_samples}));
  }
  [[nodiscard]] bool affords_copies() const { return !is_gpu && !is_frugal; }

#if defined(__APPLE__) && defined(__aarch64__)
  // An M1's fast core, and its quarter of the L2 cache that four of them share.
  static constexpr int l1_bytes = 128 << 10;
  [[nodiscard]] static int l2_bytes() { return 3 << 20; }
#else
  // The smallest caches that are common beside vectors of this width.
  static constexpr int l1_bytes = 32 << 10;
  [[nodiscard]] int l2_bytes() const { return lanes * real_bytes >= 64 ? 1 << 20 : 512 << 10; }
#endif
  static constexpr int l1_ways = 8;

  // Features this far apart fall into the same set of the L1 cache.
  [[nodiscard]] int features_in_cache_way() const { return l1_bytes / l1_ways / feature_bytes(); }

  // The values of a tile. A GPU, and threads that share a tile, need it larger than any cache.
  [[nodiscard]] int tile_bytes() const {
    return is_gpu ? 256 << 20 : shares_tiles ? 32 << 20 : l2_bytes() / 2;
  }
  static constexpr int most_cpu_tile_samples = 256;
  // Transformed weights outgrow L2, so each should meet this many blocks of images while it is
  // there.
  static constexpr int least_winograd_blocks = 128;
  static constexpr int most_winograd_tile_bytes = 8 << 20;

  // The source that each block of a Product's rows reads again: more in Dense, where only panels
  // reuse the weights.
  [[nodiscard]] double reread_source_bytes(bool is_dense) const {
    return l2_bytes() * (is_dense ? 0.41 : 0.125);
  }
  // The output gradient that each block of a weight gradient's columns reads again.
  [[nodiscard]] int reread_gradient_bytes() const { return l2_bytes() / 8 * 3; }
  // Of each operand of a weight gradient's block, in one split of its sum.
  static constexpr int split_bytes = 4096;

  static constexpr int panel_warps = 8;      // of a GPU's block that has a panel to itself
  static constexpr int wanted_warps = 1024;  // about two for each scheduler of a large GPU
  // For each sample. Such a block takes about as long over this much as a launch costs.
  static constexpr int most_light_work = 4096;
};

}  // namespace kinglet::detail
