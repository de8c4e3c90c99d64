#include <kinglet/c.h>

#include <array>
#include <cstdio>
#include <exception>
#include <kinglet/any_predictor.hpp>
#include <kinglet/stream.hpp>
#include <new>
#include <span>
#include <type_traits>

#include "src/base/fail.hpp"

struct KingletPredictor : kinglet::AnyPredictor {
  using BasicAnyPredictor::BasicAnyPredictor;
};

struct KingletStream : kinglet::AnyStream {
  using BasicAnyStream::BasicAnyStream;
};

namespace {

using kinglet::detail::fail;

// Not a string: a destructor that waits for its thread would keep the library from unloading.
thread_local std::array<char, 8192> latest_error{};

template <class Action>
auto unless_it_throws(std::invoke_result_t<Action> otherwise, const Action& action) noexcept {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    std::snprintf(latest_error.data(), latest_error.size(), "there is not enough memory");
  } catch (const std::exception& error) {
    std::snprintf(latest_error.data(), latest_error.size(), "%s", error.what());
  }
  return otherwise;
}

template <class T>
T* given(T* pointer, const char* name) {
  if (pointer == nullptr) fail("{} is NULL", name);
  return pointer;
}

template <class T>
std::span<T> array_at(T* start, size_t size, const char* name) {
  return {size == 0 ? start : given(start, name), size};
}

template <class Handle>
Handle* open_path(const char* path) {
  return unless_it_throws(nullptr, [&] { return new Handle(given(path, "the path")); });
}

template <class Handle>
Handle* open_bytes(const void* bytes, size_t size) {
  return unless_it_throws(nullptr, [&] {
    return new Handle(array_at(static_cast<const char*>(bytes), size, "the address of the bytes"));
  });
}

template <class Handle>
Handle& behind(Handle* handle) {
  return *given(handle, std::is_convertible_v<Handle*, const KingletStream*> ? "the stream"
                                                                             : "the predictor");
}

template <class Handle>
int run(Handle* handle, const float* x, size_t x_size, float* y, size_t y_size) {
  return unless_it_throws(-1, [&] {
    behind(handle)(array_at(x, x_size, "x"), array_at(y, y_size, "y"));
    return 0;
  });
}

template <class T>
const T& element(std::span<const T> all, size_t index, const char* name) {
  if (index >= all.size()) fail("there is no {} {}: the model has {}", name, index, all.size());
  return all[index];
}

int describe(const kinglet::ModelPort& port, KingletPort* out) {
  *given(out, "port") = {port.name.c_str(), port.offset, port.size};
  return 0;
}

}  // namespace

const char* kinglet_error() { return latest_error.data(); }

KingletPredictor* kinglet_predictor_open(const char* path) {
  return open_path<KingletPredictor>(path);
}

KingletPredictor* kinglet_predictor_open_bytes(const void* bytes, size_t size) {
  return open_bytes<KingletPredictor>(bytes, size);
}

void kinglet_predictor_close(KingletPredictor* predictor) { delete predictor; }

size_t kinglet_predictor_input_size(const KingletPredictor* predictor) {
  return unless_it_throws(0, [&] { return behind(predictor).input_size(); });
}

size_t kinglet_predictor_output_size(const KingletPredictor* predictor) {
  return unless_it_throws(0, [&] { return behind(predictor).output_size(); });
}

size_t kinglet_predictor_input_count(const KingletPredictor* predictor) {
  return unless_it_throws(0, [&] { return behind(predictor).inputs().size(); });
}

size_t kinglet_predictor_output_count(const KingletPredictor* predictor) {
  return unless_it_throws(0, [&] { return behind(predictor).outputs().size(); });
}

int kinglet_predictor_input(const KingletPredictor* predictor, size_t index, KingletPort* port) {
  return unless_it_throws(
      -1, [&] { return describe(element(behind(predictor).inputs(), index, "input"), port); });
}

int kinglet_predictor_output(const KingletPredictor* predictor, size_t index, KingletPort* port) {
  return unless_it_throws(
      -1, [&] { return describe(element(behind(predictor).outputs(), index, "output"), port); });
}

const char* kinglet_predictor_class(const KingletPredictor* predictor, size_t output) {
  return unless_it_throws(
      nullptr, [&] { return element(behind(predictor).classes(), output, "class").c_str(); });
}

int kinglet_predictor_run(KingletPredictor* predictor, const float* x, size_t x_size, float* y,
                          size_t y_size) {
  return run(predictor, x, x_size, y, y_size);
}

KingletStream* kinglet_stream_open(const char* path) { return open_path<KingletStream>(path); }

KingletStream* kinglet_stream_open_bytes(const void* bytes, size_t size) {
  return open_bytes<KingletStream>(bytes, size);
}

void kinglet_stream_close(KingletStream* stream) { delete stream; }

size_t kinglet_stream_input_channels(const KingletStream* stream) {
  return unless_it_throws(0, [&] { return behind(stream).input_channels(); });
}

size_t kinglet_stream_output_channels(const KingletStream* stream) {
  return unless_it_throws(0, [&] { return behind(stream).output_channels(); });
}

double kinglet_stream_sample_rate(const KingletStream* stream) {
  return unless_it_throws(-1, [&] { return behind(stream).sample_rate().value_or(0); });
}

int kinglet_stream_run(KingletStream* stream, const float* x, size_t x_size, float* y,
                       size_t y_size) {
  return run(stream, x, x_size, y, y_size);
}

int kinglet_stream_reset(KingletStream* stream) {
  return unless_it_throws(-1, [&] {
    behind(stream).reset();
    return 0;
  });
}
