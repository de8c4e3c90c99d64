#include "src/formats/amps/amps.hpp"

#include <kinglet/detail/sample/frame_plan.hpp>
#include <string_view>
#include <utility>

#include "src/base/text.hpp"
#include "src/base/text_file.hpp"
#include "src/formats/amps/formats.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/formats/safetensors/network_json.hpp"
#include "src/graph/make_plan.hpp"

namespace kinglet::detail {
namespace {

amps::Amp read_any_format(const JsonValue& root, const FileLimits& limits) {
  if (root.is_object()) {
    if (root.has("architecture")) return amps::read_nam(root, limits);
    if (root.has("in_shape")) return amps::read_rtneural(root, limits);
    if (root.has("model_data")) return amps::read_guitarml(root, limits);
  }
  fail(
      "it describes no network: Neural Amp Modeler's files have an \"architecture\", RTNeural's an "
      "\"in_shape\", and GuitarML's a \"model_data\"");
}

StoredModel read_text(std::string_view text, int window, const FileLimits& limits) {
  text = text.substr(0, text.find_last_not_of(" \t\n") + 1);
  amps::Amp amp = read_any_format(JsonValue::parse(text, "its text", limits), limits);
  StoredModel model{{{amp.channels, sample::block_frames}, std::move(amp.layers.list)},
                    std::move(amp.layers.parameters)};
  amps::append(model.values, amp.layers.fixed);
  model.sample_rate = amp.sample_rate;

  // The limits are those of the file that it becomes. The window is the caller's choice, so only
  // what a stream needs counts against the file.
  read_network(network_json(model.network), limits);
  check_workspace(make_plan(model.network), sizeof(float), limits);
  model.network.input = {amp.channels, window};
  make_plan(model.network);
  return model;
}

}  // namespace

StoredModel read_amp(const FileOrBytes& source, int window, const FileLimits& limits) {
  TextFile file(source, limits, "");
  do {
    // That leaves each value that the limit allows 64 bytes, since some exporters indent deeply.
    if (std::cmp_greater(file.lines().size() / 4, std::int64_t{limits.header_bytes})) {
      file.fail("it is over four times the {} bytes of FileLimits::header_bytes",
                std::int64_t{limits.header_bytes});
    }
  } while (file.extend());
  try {
    return read_text(file.lines(), window, limits);
  } catch (const Error& error) {
    fail_to_read(printable(source.name, 4096), error.what());
  }
}

}  // namespace kinglet::detail
