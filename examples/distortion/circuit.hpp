#pragma once

// What the network is to imitate, and a signal to play through it.

#include <cmath>
#include <cstddef>
#include <vector>

// A clipper whose bias drifts with the recent level, and a low-pass filter behind it.
struct Circuit {
  float level = 0;
  float output = 0;

  float operator()(float x) {
    level += 0.05F * (std::abs(x) - level);
    output += 0.4F * (std::tanh(4 * x - 2 * level) - output);
    return output;
  }
};

// Two tones that swell and fade. Each `take` has other pitches.
inline std::vector<float> play(std::size_t frames, int take) {
  const float pitch = 0.03F + 0.2F * std::fmod(0.618F * static_cast<float>(take), 1.0F);
  std::vector<float> signal(frames);
  for (float time = 37 * static_cast<float>(take); float& x : signal) {
    const float tones = std::sin(pitch * time) + 0.4F * std::sin(2.7F * pitch * time);
    x = 0.6F * std::sin(0.013F * time) * tones;
    time += 1;
  }
  return signal;
}
