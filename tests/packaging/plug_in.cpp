// A user's plug-in, on kinglet::inference alone. It has no list of exports, so it avoids what of
// the standard library would itself prevent unloading: std::string and, unoptimised, std::ranges.

#include <array>
#include <cmath>
#include <cstdio>
#include <kinglet/any_predictor.hpp>
#include <kinglet/error.hpp>
#include <kinglet/stream.hpp>
#include <span>
#include <vector>

#ifdef _WIN32
#include <filesystem>
#endif

namespace {

using Signal = std::array<float, 6>;

constexpr Signal input{1, -2, 0.5F, 3, -1, 0};

// PyTorch gave these, in double.
bool is_right(const Signal& y) {
  constexpr Signal expected{0.1846948F, 0.1577878F, 0.6869591F, 0.0540253F, 0.0797580F, 0.1246855F};
  for (std::size_t i = 0; i < y.size(); ++i) {
    if (!(std::abs(y[i] - expected[i]) < 1e-5F)) return false;
  }
  return true;
}

bool predicts(kinglet::AnyPredictor predict) {
  const std::vector<Signal> x(70, input);
  std::vector<Signal> y(x.size());
  predict(x, y);
  return is_right(y.front()) && is_right(y.back());
}

bool streams(kinglet::AnyStream stream) {
  Signal y{};
  stream(std::span(input.data(), 2), std::span(y.data(), 2));
  stream(std::span(&input[2], 4), std::span(&y[2], 4));
  return is_right(y) && stream.sample_rate() == 48000;
}

bool refuses(std::span<const char> bytes) {
  try {
    const kinglet::AnyPredictor predict(bytes);
  } catch (const kinglet::Error&) {
    return true;
  }
  return false;
}

}  // namespace

// Takes the path of tests/files/version2_stream.safetensors.
#ifdef _WIN32
extern "C" __declspec(dllexport) bool play(const char* model);
#else
extern "C" [[gnu::visibility("default")]] bool play(const char* model);
#endif

bool play(const char* model) {
  std::vector<char> bytes(1 << 16);
  std::FILE* const file = std::fopen(model, "rb");
  if (file == nullptr) return false;
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file));
  std::fclose(file);
#ifdef _WIN32
  const std::filesystem::path path(u8"\u6a21\u578b");  // outside the usual code pages
  std::filesystem::remove(path);
  std::filesystem::copy_file(model, path);
#else
  const char* const path = model;
#endif
  return predicts(kinglet::AnyPredictor(path)) && predicts(kinglet::AnyPredictor(bytes)) &&
         streams(kinglet::AnyStream(model)) && streams(kinglet::AnyStream(bytes)) &&
         refuses({bytes.data(), 100});
}
