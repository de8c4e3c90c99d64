#include "src/formats/safetensors/spec_json.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>
#include <variant>

#include "src/base/fail.hpp"
#include "src/base/quoted.hpp"
#include "src/base/text.hpp"

namespace kinglet::detail {
namespace {

template <class Type>
concept Choice = std::is_enum_v<Type>;

// An optional field is one that version 1 lacks.
constexpr bool is_optional(const auto& form) {
  if constexpr (requires { form.is_optional; }) return form.is_optional;
  return false;
}

struct SpecWriter {
  FieldWriter field = {};
  bool has_optional_field = false;

  void operator()(const char* key, const auto& setting, const auto& form) {
    if constexpr (requires { form.usual; }) {
      if (form.is_optional && setting == form.usual) return;
    }
    has_optional_field |= is_optional(form);
    write(key, setting);
  }

  void write(const char* key, const auto& setting) { field(key, setting); }
  void write(const char* key, std::string_view text) { field.object[key] = text; }
  void write(const char* key, const Choice auto& choice) {
    field.object[key] = choices_of(choice).at(static_cast<std::size_t>(choice));
  }
  void write(const char* key, const ValueName& name) {
    field.object[key] = name.text();
    // Two names must not become one.
    if (Json::parse(json_text(field.object[key])) != field.object[key]) {
      fail("the name {} is not UTF-8, so no file can hold it", quoted_name(name.text()));
    }
  }
};

struct SpecReader {
  FieldReader& field;

  void operator()(const char* key, auto& setting, const auto& form) const {
    if (!is_optional(form) || field.has(key)) read(key, setting);
  }

  void read(const char* key, auto& setting) const { field(key, setting); }
  void read(const char* key, std::string_view& text) const { text = field.take(key).text(); }
  template <Choice Setting>
  void read(const char* key, Setting& choice) const {
    const JsonValue name = field.take(key);
    const auto choices = choices_of(choice);
    const auto place = std::find(choices.begin(), choices.end(), name.text());
    if (place == choices.end()) name.refuse("is the unknown choice " + in_quotes(name.text()));
    choice = static_cast<Setting>(place - choices.begin());
  }
  void read(const char* key, ValueName& name) const {
    const JsonValue text = field.take(key);
    name = ValueName(text.text());
    if (name.text().empty()) text.refuse(fmt::format("does not fit: {}", name_length.text));
  }
};

std::string_view kind_of(const LayerSpec& spec) {
  return std::visit([]<class Spec>(const Spec&) { return Spec::kind; }, spec);
}

void for_each_field(LayerSpec& spec, auto& field) {
  std::visit([&](auto& settings) { settings.fields(field); }, spec);
}

template <class... Specs>
std::array<LayerSpec, sizeof...(Specs)> one_of_each(const std::variant<Specs...>& /*any*/) {
  return {Specs{}...};
}

}  // namespace

Json spec_json(LayerSpec spec) {
  SpecWriter writer;
  writer.field.object["kind"] = kind_of(spec);
  for_each_field(spec, writer);
  return std::move(writer.field.object);
}

LayerSpec read_spec(FieldReader& object) {
  static const auto specs = one_of_each(LayerSpec{});
  const JsonValue kind = object.take("kind");
  const auto known = std::ranges::find(specs, kind.text(), kind_of);
  if (known == specs.end()) kind.refuse("is the unknown layer " + in_quotes(kind.text()));
  LayerSpec spec = *known;
  SpecReader reader{object};
  for_each_field(spec, reader);
  return spec;
}

std::string settings_json(const LayerSpec& spec) {
  LayerSpec plain = spec;
  auto drop_equal_pairs = []<class Setting>(const char* /*key*/, Setting& size, const auto&) {
    if constexpr (std::is_same_v<Setting, PerAxis>) size.is_pair = size.height != size.width;
  };
  for_each_field(plain, drop_equal_pairs);
  return json_text(spec_json(plain));
}

int version_needed(const LayerSpec& spec) {
  LayerSpec copy = spec;
  SpecWriter writer;
  for_each_field(copy, writer);
  return spec.index() > LayerSpec(CustomSpec{}).index() || writer.has_optional_field ? 2 : 1;
}

}  // namespace kinglet::detail
