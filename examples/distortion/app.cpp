// Step 3: plays a second of new sound through the header, in blocks, as a plug-in's host would.

#include <cstdio>
#include <span>
#include <vector>

#include "circuit.hpp"
#include "pedal.hpp"

int main() {
  constexpr std::size_t block = 48;
  const std::vector<float> dry = play(48000, 300);
  std::vector<float> wet(dry.size());

  pedal::State state;
  for (std::size_t first = 0; first < dry.size(); first += block) {
    pedal::process(state, std::span(dry).subspan(first, block),
                   std::span(wet).subspan(first, block));
  }

  Circuit circuit;
  double error = 0;
  double energy = 0;
  for (std::size_t frame = 0; frame < dry.size(); ++frame) {
    const double truth = circuit(dry[frame]);
    error += (wet[frame] - truth) * (wet[frame] - truth);
    energy += truth * truth;
  }
  std::printf("error-to-signal ratio %.4f\n", error / energy);
  return error / energy < 0.01 ? 0 : 1;
}
