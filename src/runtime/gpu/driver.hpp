#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace kinglet::detail {

inline constexpr int warp_size = 32;
inline constexpr int warps_per_block = 4;  // of a launch whose warps have nothing to share

// macOS kills a command buffer that keeps the GPU from the display for a few hundred milliseconds.
// This many operations take an M1's a few milliseconds at its peak, which leaves room for kernels
// that are far from that.
inline constexpr double most_metal_work = 5e9;

// A driver's own objects. Each frees what it holds, and must not outlive its driver.
struct GpuBuffer {
  virtual ~GpuBuffer() = default;
};
struct GpuProgram {
  virtual ~GpuProgram() = default;
};
struct GpuSequence {
  virtual ~GpuSequence() = default;
};

// One launch, on a one-dimensional grid of blocks.
struct Dispatch {
  std::string entry;
  int blocks = 1;
  double work = 0;  // a rough count of the operations, at most
  int block_warps = warps_per_block;
};

// One queue of work on the machine's first GPU. It serves one call at a time, from any thread, and
// any number of drivers may be in use at once. Every failure is an Error that names the call and
// its cause, after which the driver can still be destroyed.
class GpuDriver {
 public:
  virtual ~GpuDriver() = default;

  [[nodiscard]] virtual std::string device_name() const = 0;
  // Throws if the GPU is one that would refuse the kernels, and only compiling can tell.
  virtual void check_suitable() {}
  // The largest allocation that can be expected to succeed now.
  [[nodiscard]] virtual std::size_t available_bytes() const = 0;

  // `bytes` is at least 1. The contents are undefined.
  virtual std::unique_ptr<GpuBuffer> allocate(std::size_t bytes) = 0;
  // Both take effect after all work enqueued so far, and are done with `host` when they return.
  virtual void upload(GpuBuffer& buffer, std::size_t offset, std::span<const std::byte> host) = 0;
  virtual void download(GpuBuffer& buffer, std::size_t offset, std::span<std::byte> host) = 0;

  // The same source is compiled once in a process. A failure carries the compiler's log.
  virtual std::shared_ptr<GpuProgram> compile(const std::string& source) = 0;

  // Launches that run in order, each on the same arguments. Program and buffers outlive the result.
  virtual std::unique_ptr<GpuSequence> record(GpuProgram& program,
                                              std::span<const Dispatch> dispatches,
                                              std::span<GpuBuffer* const> arguments) = 0;
  // Does not wait for the GPU. A failure there shows in the next upload or download.
  virtual void enqueue(GpuSequence& sequence) = 0;
};

// Each throws an Error that says what is missing.
std::unique_ptr<GpuDriver> open_cuda();
std::unique_ptr<GpuDriver> open_metal();

}  // namespace kinglet::detail
