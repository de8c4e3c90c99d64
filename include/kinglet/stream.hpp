#pragma once

#include <cstddef>
#include <kinglet/detail/data_views.hpp>
#include <kinglet/detail/file_or_bytes.hpp>
#include <kinglet/detail/stream_check.hpp>
#include <kinglet/file_limits.hpp>
#include <kinglet/model.hpp>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace kinglet {
namespace detail {

template <class T>
class Streamer;

// What Stream and AnyStream share.
template <class T>
class StreamCore {
 public:
  StreamCore(const StreamCore& other);
  StreamCore& operator=(const StreamCore& other);
  StreamCore(StreamCore&& other) noexcept;
  StreamCore& operator=(StreamCore&& other) noexcept;
  ~StreamCore();

  /// Writes the outputs of the frames in `x` to `y`. Both are [step][channel], and they may be the
  /// same array.
  void operator()(const Values<T>& x, const OutputValues<T>& y);
  /// Gathering the frames of such a range would allocate.
  template <ScatteredRows<T> Rows>
  void operator()(Rows&& x, const OutputValues<T>& y) = delete;

  /// Forgets every frame so far.
  void reset();

  /// All that it remembers, to copy out and back, or into another stream of the same network.
  [[nodiscard]] std::span<T> state();
  [[nodiscard]] std::span<const T> state() const;

  /// The values in a frame of `x`, and of `y`.
  [[nodiscard]] std::size_t input_channels() const;
  [[nodiscard]] std::size_t output_channels() const;

  /// In frames a second, if the model's file gave it.
  [[nodiscard]] std::optional<double> sample_rate() const;

 protected:
  explicit StreamCore(const ModelCore<T>& model);
  StreamCore(const FileOrBytes& source, const FileLimits& limits);

  void set_weights(const ModelCore<T>& model);

 private:
  [[nodiscard]] Streamer<T>& streamer() const;

  std::unique_ptr<Streamer<T>> streamer_;
};

}  // namespace detail

/// Runs a causal network from [C][L] to [C'][L] on a signal of any length, with a snapshot of a
/// model's weights. However the calls cut the signal, its outputs are those of one long window.
/// Only constructing and copying allocate.
template <Network Net, detail::Precision T = float>
class Stream : public detail::StreamCore<T> {
  static_assert((detail::check_stream<Net>(), true));

 public:
  explicit Stream(const Model<Net, T>& model)
      : detail::StreamCore<T>(detail::Access::core(model)) {}

  /// Takes the model's present weights, and keeps the state.
  void update(const Model<Net, T>& model) { this->set_weights(detail::Access::core(model)); }

  void swap(Stream& other) noexcept { std::swap(*this, other); }
  friend void swap(Stream& a, Stream& b) noexcept { a.swap(b); }
};

/// A Stream for a file that `save` or `kinglet convert` wrote, or for its bytes. It computes in T,
/// whichever precision the file has.
template <detail::Precision T>
class BasicAnyStream : public detail::StreamCore<T> {
 public:
  explicit BasicAnyStream(const detail::FileOrBytes& source, const FileLimits& limits = {})
      : detail::StreamCore<T>(source, limits) {}

  void swap(BasicAnyStream& other) noexcept { std::swap(*this, other); }
  friend void swap(BasicAnyStream& a, BasicAnyStream& b) noexcept { a.swap(b); }
};

using AnyStream = BasicAnyStream<float>;

}  // namespace kinglet
