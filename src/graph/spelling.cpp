#include "src/graph/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <type_traits>
#include <utility>

#include "src/base/quoted.hpp"
#include "src/base/shape_text.hpp"

namespace kinglet::detail {
namespace {

// Is called with each of a spec's fields.
class Speller {
 public:
  Speller(Spelling& spelling, std::string_view scope) : spelling_(spelling), scope_(scope) {}

  void operator()(std::string_view /*key*/, const auto& /*setting*/, InTypeName /*form*/) {}

  void operator()(std::string_view /*key*/, const auto& setting, AsArgument /*form*/) {
    spelling_.arguments.push_back(text_of(setting));
  }

  void operator()(std::string_view /*key*/, bool setting, AsOption<bool> option) {
    if (setting != option.usual) add_option(option.name);
  }

  // A choice is an option of its own name: "reflect" is Reflect.
  template <class Setting>
    requires std::is_enum_v<Setting>
  void operator()(std::string_view /*key*/, const Setting& choice, AsOption<Setting> option) {
    std::string name = choices_of(choice).at(static_cast<std::size_t>(choice));
    name[0] = static_cast<char>(name[0] - 'a' + 'A');
    if (choice != option.usual) add_option(name);
  }

  template <class Setting>
  void operator()(std::string_view /*key*/, const Setting& setting, AsOption<Setting> option) {
    if (std::exchange(option_, option.name) != option.name) {
      settings_.clear();
      is_written_ = false;
    }
    settings_.push_back(text_of(setting));
    if (settings_.back() == text_of(option.usual)) return;
    if (std::exchange(is_written_, true)) spelling_.options.pop_back();
    add_option(fmt::format("{}<{}>", option.name, fmt::join(settings_, ", ")));
  }

 private:
  void add_option(std::string_view text) {
    spelling_.options.push_back(fmt::format("{}{}", scope_, text));
  }

  static std::string text_of(int number) { return std::to_string(number); }
  static std::string text_of(double number) { return fmt::format("{}", number); }
  static std::string text_of(Shape numbers) { return join(numbers, ", "); }
  static std::string text_of(const ValueName& name) { return string_literal(name.text()); }
  [[nodiscard]] std::string text_of(PerAxis size) const {
    // A message shows a Size as it was written; code takes the shorter form.
    const bool is_pair = scope_.empty() ? size.is_pair : size.height != size.width;
    if (!is_pair) return text_of(size.width);
    return fmt::format("{}Size{{{}, {}}}", scope_, size.height, size.width);
  }

  Spelling& spelling_;
  std::string_view scope_;
  // The latest option that takes settings.
  std::string_view option_;
  std::vector<std::string> settings_;
  bool is_written_ = false;
};

}  // namespace

Spelling spelling_of(LayerSpec spec, std::string_view scope) {
  return std::visit(
      [&]<class Spec>(Spec& settings) {
    std::string_view name = Spec::kind;
    if constexpr (requires { settings.type_name(); }) name = settings.type_name();
    Spelling spelling{.name = fmt::format("{}{}", scope, name),
                      .takes_functor = requires {Spec::takes_functor; }
};
Speller speller(spelling, scope);
settings.fields(speller);
return spelling;
},
      spec);
}

std::string name_of(const LayerSpec& spec) {
  const Spelling spelling = spelling_of(spec);
  if (spelling.arguments.empty()) return spelling.name;
  return fmt::format("{}<{}>", spelling.name, fmt::join(spelling.arguments, ", "));
}

}  // namespace kinglet::detail
