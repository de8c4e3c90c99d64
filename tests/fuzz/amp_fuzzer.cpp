// The files of amplifier models, from their text to a stream and to a header.

#include <algorithm>
#include <random>

#include "src/formats/amps/amps.hpp"
#include "src/formats/header/header.hpp"
#include "src/prediction/streamer.hpp"
#include "tests/fuzz/stored_models.hpp"

namespace kinglet::fuzz {

// Most changes of bytes only break the JSON, so half of the time a whole number is replaced.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  constexpr std::string_view digits = "0123456789";
  std::mt19937_64 random(seed);
  std::string text(text_of(data, size));
  const std::size_t first = text.find_first_of(digits, random() % (size + 1));
  if (random() % 2 == 0 || first == std::string::npos) return LLVMFuzzerMutate(data, size, room);
  text.replace(first, text.find_first_not_of(digits, first) - first,
               std::to_string(awkward_number(random)));
  text.resize(std::min(text.size(), room));
  std::ranges::copy(text, data);
  return text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model =
      unless_refused([&] { return detail::read_amp({data, size, "input"}, 8, small_limits); });
  if (!model) return 0;
  check_accepted(*model);
  require(!detail::header_text(*model, "net").empty(), "a model has a header");

  // It must stream: an Error here is a finding.
  const detail::Plan plan = detail::make_plan(model->network);
  detail::Streamer<double> stream(plan, model->values.data(), detail::chosen_instruction_set());
  constexpr std::size_t frames = 70;
  const std::vector<double> x(frames * static_cast<std::size_t>(plan.input_shape[0]), 0.5);
  std::vector<double> y(frames * static_cast<std::size_t>(plan.output_shape[0]));
  stream.run(x.data(), y.data(), frames);
  return 0;
}

}  // namespace kinglet::fuzz
