#include <gmock/gmock.h>

#include <kinglet/stream.hpp>

#include "src/cli/convert/convert.hpp"
#include "src/formats/amps/amps.hpp"
#include "tests/convert/amp_files.hpp"
#include "tests/support/errors.hpp"

namespace kinglet::test {
namespace {

using ::testing::HasSubstr;

std::string refusal_of(const std::string& file, const FileLimits& limits = {}) {
  return error_from([&] { detail::read_amp(std::span(file), 64, limits); });
}

struct Change {
  const char* from;
  const char* to;
  const char* message;
};

void expect_refusals(const std::string& file, std::initializer_list<Change> changes) {
  for (const auto& [from, to, message] : changes) {
    std::string changed = file;
    changed.replace(file.find(json(from)), json(from).size(), json(to));
    EXPECT_THAT(refusal_of(changed), HasSubstr(json(message)));
  }
}

TEST(AmpRefusals, NeuralAmpModeler) {
  expect_refusals(
      gated_wavenet(),
      {{"WaveNet", "ConvNet", "is 'ConvNet', which is not supported"},
       {"0.5.4", "0.8.0", "is '0.8.0', which is not supported"},
       {"Tanh", "Mish", "is 'Mish', which is not supported"},
       {"'gated': true", "'conv_pre_film': {'shift': true}", "FiLM is not supported"},
       {"'gated': true", "'lookahead': 3", "['lookahead'] is not supported"},
       {"'head': null", "'condition_dsp': {}", "['condition_dsp'] is not supported"},
       {"'gated': true", "'groups_input': 3", "in 3 groups"},
       {"'gated': true", "'gating_mode': ['none']", "has 1 entries, for 2 dilations"},
       {"'input_size': 2", "'input_size': 3", "is 3, but it is given 2 channels"},
       {"'head_size': 1", "'head_size': 2", "adds 1 channels to a head of 2"},
       {"[1, 4]", "[1, 0]", "['dilations'][1] must be a whole number from 1"},
       {"[1, 4]", "[1.0, 4.5]", "['dilations'][1] must be a whole number"},
       {"'weights': [", "'weights': [NaN, ", "a number is not finite"},
       {"'weights': [", "'weights': [-Infinity, ", "a number is not finite"},
       {"[1, 4]", "[1, 16000000]", "FileLimits::workspace_bytes"},
       {"'kernel_size': 2", "'kernel_size': 16000000", "but its config needs 256000042"},
       {"'weights': [", "'weights': ['1', ", "['weights'][0] must be a number"},
       {"'weights': [", "'weights': [1e39, ", "too large for a float"},
       {"44100", "0", "['sample_rate'] must be a number above 0"}});
  EXPECT_THAT(refusal_of(gated_wavenet(73)), HasSubstr("has 73 weights, but its config needs 74"));
  EXPECT_THAT(refusal_of(gated_wavenet(75)), HasSubstr("has 75 weights, but its config needs 74"));
}

TEST(AmpRefusals, RtNeuralAndGuitarMl) {
  expect_refusals(json("{'in_shape': [1, 1], 'layers': [{'type': 'dense', 'activation': 'relu', "
                       "'shape': [1, 3], 'weights': [[[1, 2, 3]], [4, 5, 6]]}]}"),
                  {{"dense", "conv2d", "is 'conv2d', which is not supported"},
                   {"relu", "swish", "is 'swish', which is not supported"},
                   {"[4, 5, 6]", "[4, 5]", "['weights'][1] has 2 weights, but its layer needs 3"},
                   {"[1, 1]", "[1, 1, 1, 1]", "2-D layers are not supported"},
                   {"in_shape", "shape", "describes no network"}});
  expect_refusals(guitarml_file(),
                  {{"LSTM", "RNN", "is 'RNN', which is not supported"},
                   {"LSTM", "GRU", "has 4 rows of weights, but its layer needs 3"},
                   {"SimpleRNN", "GatedConvNet", "is 'GatedConvNet', which is not supported"},
                   {"'num_layers': 1", "'num_layers': 2", "lacks 'rec.weight_ih_l1'"},
                   {"'num_layers': 1", "'num_layers': 9000000", "FileLimits::layers"},
                   {"'lin.bias'", "'clip': [1], 'lin.bias'", "['clip'] belongs to no layer"}});
}

TEST(AmpRefusals, CutFilesAndLimits) {
  const std::string file = gated_wavenet();
  for (std::size_t size = 1; size < file.size(); size += 7) {
    EXPECT_THAT(refusal_of(file.substr(0, size)), HasSubstr("cut short")) << size;
  }
  EXPECT_THAT(refusal_of(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_of(file, {.header_bytes = 100}), HasSubstr("over four times the 100 bytes"));
  EXPECT_THAT(refusal_of(file, {.header_bytes = 1000}), HasSubstr("more than 62 JSON values"));
  EXPECT_THAT(refusal_of(file, {.nesting = 1}), HasSubstr("FileLimits::nesting"));
  EXPECT_THAT(refusal_of(file, {.layers = 10}), HasSubstr("FileLimits::layers"));
}

TEST(AmpFiles, ConvertWhateverTheirEncodingAndWindow) {
  const Folder folder;
  std::string wide = "\xff\xfe";
  for (const char letter : gated_wavenet() + "\r\n") wide += {letter, '\0'};
  const std::string out = folder / "amp.safetensors";
  const std::string report =
      detail::convert_file(folder.write("amp.NAM", wide), out, {}, 10'000'000);
  EXPECT_THAT(report, HasSubstr("Sample rate: 44100 Hz"));
  EXPECT_THAT(detail::inspect_file(out), HasSubstr("Sample rate: 44100 Hz"));

  // A stream does not need the window's memory.
  AnyStream stream(out);
  const Values inputs = scattered(50);
  std::vector<float> signal(inputs.begin(), inputs.end());
  stream(signal, signal);
  const std::string plain = gated_wavenet();
  expect_close(Values(signal.begin(), signal.end()),
               outputs_of(detail::read_amp(std::span(plain), 50), inputs));
  EXPECT_THAT(error_from([&] { detail::convert_file(out, folder / "amp.hpp", {}, 64); }),
              HasSubstr("--window is for .nam and .json files"));
}

}  // namespace
}  // namespace kinglet::test
