#include <kinglet/stream.hpp>
#include <limits>
#include <string_view>

#include "src/base/byte_source.hpp"
#include "src/base/fail.hpp"
#include "src/base/flush_subnormals.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/stored_model.hpp"
#include "src/graph/make_plan.hpp"
#include "src/model/layout_check.hpp"
#include "src/model/model_state.hpp"
#include "src/prediction/streamer.hpp"

namespace kinglet::detail {
namespace {

constexpr std::string_view stream_call = "Stream";

template <class T>
std::unique_ptr<Streamer<T>> open_stream(const FileOrBytes& source, const FileLimits& limits) {
  const FlushSubnormals standard_mode;  // the caller's rounding must not change the weights
  if (source.name.ends_with(".nam") || source.name.ends_with(".json")) {
    fail_to_read(printable(source.name, 4096),
                 "AnyStream runs a .safetensors file; make one with `kinglet convert`");
  }
  // The window, which the reader would hold to the limit, is of no concern to a stream.
  FileLimits lenient = limits;
  if (limits.workspace_bytes >= 0)
    lenient.workspace_bytes = std::numeric_limits<std::int64_t>::max();
  const BasicStoredModel<T> model = read_model_file<T>(source, lenient);
  try {
    auto streamer = std::make_unique<Streamer<T>>(make_plan(model.network), model.values.data(),
                                                  chosen_instruction_set(), limits.workspace_bytes);
    streamer->sample_rate = model.sample_rate;
    return streamer;
  } catch (const Error& error) {
    fail_to_read(printable(source.name, 4096), error.what());
  }
}

}  // namespace

template <class T>
StreamCore<T>::StreamCore(const ModelCore<T>& model) {
  const ModelState<T>& state = *model.state(stream_call);
  streamer_ =
      std::make_unique<Streamer<T>>(state.plan, state.stored.data(), chosen_instruction_set());
  streamer_->sample_rate = state.sample_rate;
}

template <class T>
StreamCore<T>::StreamCore(const FileOrBytes& source, const FileLimits& limits)
    : streamer_(open_stream<T>(source, limits)) {}

template <class T>
StreamCore<T>::StreamCore(const StreamCore& other)
    : streamer_(std::make_unique<Streamer<T>>(other.streamer())) {}

template <class T>
StreamCore<T>& StreamCore<T>::operator=(const StreamCore& other) {
  if (this != &other) *this = StreamCore(other);
  return *this;
}

template <class T>
StreamCore<T>::StreamCore(StreamCore&& other) noexcept = default;
template <class T>
StreamCore<T>& StreamCore<T>::operator=(StreamCore&& other) noexcept = default;
template <class T>
StreamCore<T>::~StreamCore() = default;

template <class T>
Streamer<T>& StreamCore<T>::streamer() const {
  if (!streamer_) fail("{}: it has been moved from", stream_call);
  return *streamer_;
}

template <class T>
void StreamCore<T>::operator()(const Values<T>& x, const OutputValues<T>& y) {
  const std::size_t inputs = input_channels();
  const std::size_t outputs = output_channels();
  if (x.size != 0) check_frames({stream_call, "x"}, x.layout, inputs);
  if (x.size % inputs != 0) {
    fail("{}: x holds {} values, which is no multiple of the {} in one frame", stream_call, x.size,
         inputs);
  }
  const std::size_t frames = x.size / inputs;
  if (y.size != frames * outputs) {
    fail("{}: y holds {} values, but the {} frames of x give {}", stream_call, y.size, frames,
         frames * outputs);
  }
  if (y.size != 0) check_frames({stream_call, "y"}, y.layout, outputs);
  if (y.start != x.begin() || outputs > inputs) {
    check_apart<T>({stream_call, "y"}, y, "x", {x.begin(), x.size});
  }
  streamer_->run(x.begin(), y.start, frames);
}

template <class T>
void StreamCore<T>::set_weights(const ModelCore<T>& model) {
  const ModelState<T>& state = *model.state("Stream::update");
  streamer().set_weights(state.stored.data());
  streamer_->sample_rate = state.sample_rate;
}

template <class T>
void StreamCore<T>::reset() {
  streamer().reset();
}

template <class T>
std::span<T> StreamCore<T>::state() {
  return streamer().state();
}

template <class T>
std::span<const T> StreamCore<T>::state() const {
  return streamer().state();
}

template <class T>
std::size_t StreamCore<T>::input_channels() const {
  return static_cast<std::size_t>(streamer().plan().input_shape[0]);
}

template <class T>
std::size_t StreamCore<T>::output_channels() const {
  return static_cast<std::size_t>(streamer().plan().output_shape[0]);
}

template <class T>
std::optional<double> StreamCore<T>::sample_rate() const {
  return streamer().sample_rate;
}

template class StreamCore<float>;
template class StreamCore<double>;

}  // namespace kinglet::detail
