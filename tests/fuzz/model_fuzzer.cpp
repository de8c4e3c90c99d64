// Safetensors files, through every call that reads one. An input that starts as a network's JSON
// gets the weights that it needs, since a mutated network seldom fits its file's tensors.

#include <algorithm>
#include <cstring>
#include <random>

#include "src/base/text.hpp"
#include "src/formats/safetensors/architecture.hpp"
#include "src/training/describe_file.hpp"
#include "tests/files/networks.hpp"
#include "tests/fuzz/stored_models.hpp"

namespace kinglet::fuzz {
namespace {

constexpr std::size_t length_bytes = 8;

bool is_network(std::string_view input) { return input.starts_with("{\"input\""); }

void try_network(std::string_view json) {
  const auto model = unless_refused([&] {
    const detail::SavedNetwork saved = detail::read_network(json, small_limits);
    if (!saved.custom_names.empty()) throw Error("a Custom layer cannot be planned");
    const detail::Plan plan = detail::make_plan(saved.description);
    detail::check_workspace(plan, sizeof(float), small_limits);
    if (plan.stored_count() > 1 << 14) throw Error("no input is long enough for these weights");
    return detail::StoredModel{saved.description, std::vector(plan.stored_count(), 0.25)};
  });
  if (model) check_accepted(*model);
}

template <class Net, class Load>
void try_load(Model<Net>& model, const Load& load) {
  const auto bytes = std::as_bytes(model.parameters());
  const std::vector before(bytes.begin(), bytes.end());
  const auto loaded = unless_refused([&] { return load(), true; });
  require(loaded || std::ranges::equal(bytes, before), "a load that fails changes nothing");
}

// Fits tests/files/torch_f*.safetensors.
using FromPyTorch = Chain<Input<4>, Normalize, Dense<4, Tanh>, Dense<4, Relu>, Normalize, Dense<2>>;

void try_file(std::span<const char> bytes) {
  static const ScratchFile file;
  static Model<test::Regressor> regressor;
  static Trainer trainer(regressor, MeanSquaredError{}, AdamW{}, {.threads = 1});
  static Model<FromPyTorch> foreign;
  static Model<test::EveryBranch> branching;

  const std::string path = file.holding({bytes.data(), bytes.size()});
  unless_refused([&] { return detail::describe_model_file(path, small_limits); });
  try_load(foreign, [&] { load(foreign, bytes); });
  try_load(branching, [&] { load(branching, bytes); });
  try_load(regressor, [&] { load(trainer, bytes); });

  auto predict = unless_refused([&] { return AnyPredictor(path, small_limits); });
  if (!predict) return;
  const std::vector<float> x(predict->input_size(), 0.5F);
  std::vector<float> y(predict->output_size());
  (*predict)(x, y);
}

std::string mutated(std::string text, std::size_t room, std::minstd_rand& random) {
  const std::size_t start =
      text.find_first_of(detail::decimal_digits, random() % (text.size() + 1));
  if (start != std::string::npos && random() % 2 == 0) {
    const std::size_t end = text.find_first_not_of(detail::decimal_digits, start);
    return text.replace(start, end - start, std::to_string(awkward_number(random)));
  }
  const std::size_t size = text.size();
  text.resize(room);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, room));
  return text;
}

// Changes the JSON alone, and keeps the header's length true.
std::optional<std::string> with_other_json(std::string_view input, std::size_t room,
                                           std::minstd_rand& random) {
  if (is_network(input)) return mutated(std::string(input), room, random);
  std::uint64_t length = 0;
  if (input.size() < length_bytes || random() % 8 == 0) return std::nullopt;
  std::memcpy(&length, input.data(), length_bytes);
  if (length > input.size() - length_bytes) return std::nullopt;
  const std::string header = mutated(std::string(input.substr(length_bytes, length)), room, random);
  const std::string tensors(input.substr(length_bytes + length));
  length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), length_bytes) + header + tensors;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = text_of(data, size);
  is_network(input) ? try_network(input) : try_file(input);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  const auto result = with_other_json(text_of(data, size), room, random);
  if (!result || result->size() > room) return LLVMFuzzerMutate(data, size, room);
  std::ranges::copy(*result, data);
  return result->size();
}

}  // namespace kinglet::fuzz
