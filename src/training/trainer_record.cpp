#include "src/training/trainer_record.hpp"

#include <array>
#include <utility>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/json.hpp"
#include "src/formats/safetensors/json_writer.hpp"

namespace kinglet::detail {
namespace {

// The names and fields in this file are the format: they never change.
constexpr std::array<std::string_view, std::variant_size_v<AnyOptimizer>> optimizer_names{
    "Adam", "AdamW", "Sgd"};

template <class Optimizer>
void optimizer_fields(auto& field, Optimizer& optimizer) {
  field("learning_rate", optimizer.learning_rate);
  if constexpr (std::same_as<Optimizer, Sgd>) {
    field("momentum", optimizer.momentum);
    field("nesterov", optimizer.nesterov);
  } else {
    field("beta1", optimizer.beta1);
    field("beta2", optimizer.beta2);
    field("epsilon", optimizer.epsilon);
  }
  field("weight_decay", optimizer.weight_decay);
  field("l1_penalty", optimizer.l1_penalty);
  field("l2_penalty", optimizer.l2_penalty);
  field("clip_norm", optimizer.clip_norm);
  field("warmup_steps", optimizer.schedule.warmup_steps);
  field("cosine_steps", optimizer.schedule.cosine_steps);
  field("cosine_floor", optimizer.schedule.cosine_floor);
  field("decay_steps", optimizer.schedule.decay_steps);
  field("decay_factor", optimizer.schedule.decay_factor);
}

void fields(auto& field, ParameterRange& range) {
  field("end", range.end);
  field("frozen", range.frozen);
  field("missed_steps", range.missed_steps);
}

void fields(auto& field, EpochSoFar& epoch) {
  field("samples", epoch.samples);
  field("batch_size", epoch.batch_size);
  field("shuffle", epoch.shuffle);
  field("batches", epoch.batches);
  field("share", epoch.share);
  field("loss", epoch.loss);
  field("seconds", epoch.seconds);
}

void fields(auto& field, TrainerRecord& record) {
  field("seed", record.seed);
  field("steps", record.steps);
  field("gradient_calls", record.gradient_calls);
  field("epochs", record.epochs);
  field("best_epoch", record.best_epoch);
  field("best_loss", record.best_loss);
  field("epochs_since_best", record.epochs_since_best);
}

template <class Part>
Json part_json(Part part) {
  FieldWriter field;
  fields(field, part);
  return std::move(field.object);
}

template <class Part>
Part read_part(const JsonValue& json) {
  FieldReader field(json);
  Part part;
  fields(field, part);
  field.finish();
  return part;
}

std::vector<ParameterRange> read_ranges(const JsonValue& list, std::uint64_t steps) {
  if (list.length() == 0) list.refuse("must not be empty");
  std::vector<ParameterRange> ranges;
  for (std::size_t i = 0; i < list.length(); ++i) {
    const JsonValue json = list.element(i);
    auto range = read_part<ParameterRange>(json);
    range.begin = ranges.empty() ? 0 : ranges.back().end;
    if (range.end <= range.begin && list.length() > 1) json.refuse("must end after it begins");
    if (range.missed_steps > steps) json.refuse("has missed more steps than were made");
    ranges.push_back(range);
  }
  return ranges;
}

EpochSoFar read_unfinished(const JsonValue& json) {
  const auto epoch = read_part<EpochSoFar>(json);
  if (epoch.samples == 0 || epoch.batch_size == 0 ||
      epoch.batches > (epoch.samples - 1) / epoch.batch_size) {
    json.refuse("has no batch left to do");
  }
  return epoch;
}

}  // namespace

std::string_view name_of(const AnyOptimizer& optimizer) {
  return optimizer_names.at(optimizer.index());
}

Json optimizer_json(AnyOptimizer optimizer) {
  FieldWriter field;
  field.object["kind"] = name_of(optimizer);
  std::visit([&](auto& settings) { optimizer_fields(field, settings); }, optimizer);
  return std::move(field.object);
}

AnyOptimizer read_optimizer(const JsonValue& json) {
  FieldReader field(json);
  const std::string kind = field.take("kind").text();
  for (AnyOptimizer optimizer : std::array<AnyOptimizer, 3>{Adam{}, AdamW{}, Sgd{}}) {
    if (name_of(optimizer) != kind) continue;
    std::visit([&](auto& settings) { optimizer_fields(field, settings); }, optimizer);
    field.finish();
    return optimizer;
  }
  json.refuse("is the unknown optimizer " + in_quotes(kind));
}

std::string settings_json(const AnyOptimizer& optimizer) {
  return json_text(optimizer_json(optimizer));
}

std::string record_json(const TrainerRecord& record) {
  Json json = part_json(record);
  json["optimizer"] = optimizer_json(record.optimizer);
  for (const ParameterRange& range : record.ranges) json["ranges"].push_back(part_json(range));
  if (record.unfinished.samples > 0) json["unfinished_epoch"] = part_json(record.unfinished);
  return json_text(json);
}

TrainerRecord read_record(std::string_view json, const FileLimits& limits) {
  const JsonValue object = JsonValue::parse(json, "its trainer", limits);
  FieldReader field(object);
  TrainerRecord record;
  fields(field, record);
  record.optimizer = read_optimizer(field.take("optimizer"));
  record.ranges = read_ranges(field.take("ranges"), record.steps);
  if (object.has("unfinished_epoch")) {
    record.unfinished = read_unfinished(field.take("unfinished_epoch"));
  }
  field.finish();

  constexpr std::uint64_t room_to_count = std::uint64_t{1} << 62;
  if (record.steps > room_to_count || record.epochs > room_to_count) {
    object.refuse("counts more than 2^62 steps or epochs");
  }
  if (record.best_epoch > record.epochs || record.epochs_since_best > record.epochs) {
    object.refuse(fmt::format("has a best epoch outside its {} epochs", record.epochs));
  }
  return record;
}

}  // namespace kinglet::detail
