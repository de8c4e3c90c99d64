#pragma once

#include <optional>
#include <span>
#include <vector>

#include "src/runtime/executor.hpp"
#include "src/runtime/gpu/buffer_set.hpp"

namespace kinglet::detail {

// Brings samples to a GPU. Its data buffers hold the rows of the kept data sets, if those fit, and
// after them room for rows that are only passing through.
template <class T>
class DeviceData {
 public:
  DeviceData(GpuDriver& driver, BufferSet& buffers) : driver_(driver), buffers_(buffers) {}

  void keep(std::span<const Batch<T>> data_sets);

  // Starts a call on `data`. Returns how many of its samples `send` may take at a time: at least
  // `least`, unless there are fewer.
  std::size_t begin(const Batch<T>& data, int input_size, int target_size, std::size_t least);

  // Fills Buffer::rows for these samples, and copies them over unless they are there.
  void send(const Batch<T>& samples);

 private:
  [[nodiscard]] std::size_t row_bytes() const;
  [[nodiscard]] std::optional<std::size_t> first_row_of(const Batch<T>& data) const;
  bool reserve_rows(std::size_t count);
  void upload(const Batch<T>& samples, std::size_t first_row);
  void upload_rows(Buffer buffer, const Batch<T>& samples, const T* data, std::size_t size,
                   std::size_t first_row);

  GpuDriver& driver_;
  BufferSet& buffers_;
  std::size_t input_size_ = 0;
  std::size_t target_size_ = 0;
  std::size_t passing_bytes_ = 0;

  std::vector<Batch<T>> kept_;
  std::optional<std::size_t> kept_rows_;  // once it is known whether they fit
  bool kept_are_there_ = false;

  std::vector<T> gathered_;
  std::vector<unsigned> rows_;
};

}  // namespace kinglet::detail
