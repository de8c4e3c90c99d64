#pragma once

// Neural Amp Modeler's files: a "config", and one flat list of all the weights.

#include <cstdint>

#include "src/formats/amps/formats.hpp"

namespace kinglet::detail::amps {

// Gives out the weights in turn. Past the end it only counts, so that a message can name the total.
class WeightList {
 public:
  explicit WeightList(JsonValue list) : list_(std::move(list)), all_(list_.numbers()) {}

  // Empty if there are not so many.
  Numbers take(std::int64_t count);
  Layers take_conv(const ConvSize& size);

  // Refuses a list of which not exactly all was taken.
  void finish() const;

 private:
  JsonValue list_;
  Numbers all_;
  std::int64_t taken_ = 0;
};

Amp read_wavenet(const JsonValue& config, WeightList& weights, const FileLimits& limits);

// A name, or an object with a "type" and its settings.
Layers read_nam_activation(const JsonValue& activation, int channels);

}  // namespace kinglet::detail::amps
