#include "src/runtime/gpu/device_data.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace kinglet::detail {
namespace {

constexpr std::size_t most_passing_bytes = std::size_t{64} << 20;
constexpr std::size_t most_kept_rows = std::numeric_limits<int>::max();

}  // namespace

template <class T>
void DeviceData<T>::keep(std::span<const Batch<T>> data_sets) {
  if (kept_rows_.value_or(0) > 0) {
    for (const Buffer buffer : {Buffer::inputs, Buffer::targets, Buffer::weights}) {
      buffers_.release(buffer);
    }
  }
  kept_rows_.reset();
  kept_are_there_ = false;
  kept_.assign(data_sets.begin(), data_sets.end());
  for (Batch<T>& data : kept_) {
    data.count += data.first;
    data.first = 0;
    data.order = nullptr;
  }
}

template <class T>
std::size_t DeviceData<T>::begin(const Batch<T>& data, int input_size, int target_size,
                                 std::size_t least) {
  input_size_ = static_cast<std::size_t>(input_size);
  target_size_ = static_cast<std::size_t>(target_size);
  if (!kept_rows_) {
    const std::size_t available = driver_.available_bytes();
    std::size_t rows = 0;
    for (const Batch<T>& kept : kept_) rows += kept.count;
    kept_rows_ = rows <= std::min(most_kept_rows, available / 2 / row_bytes()) ? rows : 0;
    if (kept_rows_ == 0) kept_.clear();
    passing_bytes_ = std::min(most_passing_bytes, available / 8);
  }

  const std::size_t passing = std::min(data.count, std::max(least, passing_bytes_ / row_bytes()));
  const bool is_kept = first_row_of(data).has_value();
  const bool were_there = std::exchange(kept_are_there_, false);
  if (reserve_rows(*kept_rows_ + (is_kept ? 0 : passing)) || !were_there) {
    for (const Batch<T>& kept : kept_) {
      for (std::size_t start = 0, each = most_passing_bytes / sizeof(T); start < kept.count;
           start += each) {
        upload(kept.part(start, each), *first_row_of(kept) + start);
      }
    }
  }
  kept_are_there_ = true;
  return is_kept ? std::min(data.count, std::max(least, passing_bytes_ / sizeof(unsigned)))
                 : passing;
}

template <class T>
void DeviceData<T>::send(const Batch<T>& samples) {
  const std::optional<std::size_t> first_row = first_row_of(samples);
  if (!first_row) upload(samples, *kept_rows_);
  rows_.resize(samples.count);
  for (std::size_t i = 0; i < samples.count; ++i) {
    rows_[i] = static_cast<unsigned>(first_row ? *first_row + samples.row(i) : *kept_rows_ + i);
  }
  buffers_.assign(Buffer::rows, rows_);
}

template <class T>
std::size_t DeviceData<T>::row_bytes() const {
  return (input_size_ + target_size_ + 1) * sizeof(T);
}

// The longest of the sets that start at the same place holds the others.
template <class T>
std::optional<std::size_t> DeviceData<T>::first_row_of(const Batch<T>& data) const {
  std::optional<std::size_t> found;
  std::size_t longest = 0;
  std::size_t row = 0;
  for (const Batch<T>& kept : kept_) {
    if (kept.inputs == data.inputs && kept.targets == data.targets &&
        kept.labels.data == data.labels.data && kept.weights == data.weights &&
        kept.count > longest) {
      found = row;
      longest = kept.count;
    }
    row += kept.count;
  }
  if (data.order == nullptr && data.first + data.count > longest) return std::nullopt;
  return found;
}

template <class T>
bool DeviceData<T>::reserve_rows(std::size_t count) {
  const std::uint64_t before = buffers_.generation();
  buffers_.reserve<T>(Buffer::inputs, count * input_size_);
  buffers_.reserve<T>(Buffer::targets, count * target_size_);
  buffers_.reserve<T>(Buffer::weights, count);
  return buffers_.generation() != before;
}

template <class T>
void DeviceData<T>::upload(const Batch<T>& samples, std::size_t first_row) {
  upload_rows(Buffer::inputs, samples, samples.inputs, input_size_, first_row);
  upload_rows(Buffer::targets, samples, samples.targets, target_size_, first_row);
  upload_rows(Buffer::weights, samples, samples.weights, 1, first_row);
  if (samples.labels.data == nullptr) return;
  gathered_.resize(samples.count);
  for (std::size_t i = 0; i < samples.count; ++i) {
    gathered_[i] = static_cast<T>(samples.labels[samples.row(i)]);
  }
  buffers_.upload(Buffer::targets, gathered_, first_row);
}

template <class T>
void DeviceData<T>::upload_rows(Buffer buffer, const Batch<T>& samples, const T* data,
                                std::size_t size, std::size_t first_row) {
  if (data == nullptr) return;
  if (samples.order == nullptr) {
    buffers_.upload(buffer, std::span(data + samples.first * size, samples.count * size),
                    first_row * size);
    return;
  }
  gathered_.resize(samples.count * size);
  for (std::size_t i = 0; i < samples.count; ++i) {
    std::copy_n(data + samples.row(i) * size, size, gathered_.data() + i * size);
  }
  buffers_.upload(buffer, gathered_, first_row * size);
}

template class DeviceData<float>;
template class DeviceData<double>;

}  // namespace kinglet::detail
