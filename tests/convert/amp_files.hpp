#pragma once

// Writes the JSON of amplifier models, with weights in no order.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>

#include "tests/convert/models.hpp"

namespace kinglet::test {

// With ' for ", which is easier to read.
inline std::string json(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

inline std::string list_text(const Values& values, std::size_t first, std::size_t count) {
  return fmt::format("[{}]", fmt::join(std::span(values).subspan(first, count), ", "));
}

inline std::string matrix_text(const Values& values, std::size_t first, std::size_t rows,
                               std::size_t columns) {
  std::vector<std::string> lists;
  while (lists.size() < rows)
    lists.push_back(list_text(values, first + lists.size() * columns, columns));
  return fmt::format("[{}]", fmt::join(lists, ", "));
}

inline std::string guitarml_file() {
  const Values w = scattered(20);
  return json(fmt::format(
      "{{'model_data': {{'model': 'SimpleRNN', 'input_size': 2, 'skip': 1, 'output_size': 1, "
      "'unit_type': 'LSTM', 'num_layers': 1, 'hidden_size': 1, 'bias_fl': true}}, "
      "'state_dict': {{'rec.weight_ih_l0': {}, 'rec.weight_hh_l0': {}, 'rec.bias_ih_l0': {}, "
      "'rec.bias_hh_l0': {}, 'lin.weight': [[2]], 'lin.bias': [3]}}}}",
      matrix_text(w, 0, 4, 2), matrix_text(w, 8, 4, 1), list_text(w, 12, 4), list_text(w, 16, 4)));
}

inline std::string nam_file(std::string_view architecture, std::string_view config,
                            std::size_t weights) {
  return json(
      fmt::format("{{'version': '0.5.4', 'architecture': '{}', 'config': {}, 'weights': [{}], "
                  "'sample_rate': 44100}}",
                  architecture, config, fmt::join(scattered(weights), ", ")));
}

inline constexpr std::size_t gated_wavenet_weights = 74;

inline std::string gated_wavenet(std::size_t weights = gated_wavenet_weights) {
  return nam_file("WaveNet", R"({'layers': [
      {'input_size': 1, 'condition_size': 1, 'channels': 2, 'head_size': 1, 'head_bias': false,
       'kernel_size': 2, 'dilations': [1, 4], 'activation': 'Tanh', 'gated': true},
      {'input_size': 2, 'condition_size': 1, 'channels': 1, 'head_size': 1, 'head_bias': true,
       'kernel_size': 1, 'dilations': [2], 'activation': 'ReLU', 'gated': false}],
      'head': null, 'head_scale': 0.02})",
                  weights);
}

}  // namespace kinglet::test
