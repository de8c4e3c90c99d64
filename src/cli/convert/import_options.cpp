#include "src/cli/convert/import_options.hpp"

#include <cmath>
#include <cstdlib>

#include "src/base/fail.hpp"
#include "src/base/quoted.hpp"

namespace kinglet::detail {
namespace {

// NAME= and numbers with a separator between them. A name may hold '=' too.
template <class Numbers, class Parse>
std::map<std::string, Numbers> settings_of(const std::vector<std::string>& arguments,
                                           std::string_view option, char separator,
                                           std::string_view form, const Parse& parse) {
  std::map<std::string, Numbers> settings;
  for (const std::string& argument : arguments) {
    const auto refuse = [&] { fail("{} takes {}, not {}", option, form, quoted_name(argument)); };
    const std::size_t equals = argument.rfind('=');
    if (equals == std::string::npos) refuse();
    const auto [entry, is_new] = settings.try_emplace(argument.substr(0, equals));
    if (!is_new) fail("{} names {} twice", option, quoted_name(entry->first));
    for (std::size_t start = equals + 1, end = 0; start <= argument.size(); start = end + 1) {
      end = std::min(argument.find(separator, start), argument.size());
      const std::string word = argument.substr(start, end - start);
      char* rest = nullptr;
      const auto number = parse(word.c_str(), &rest);
      if (word.empty() || *rest != '\0' || !number) refuse();
      entry->second.push_back(number.value_or(0));
    }
  }
  return settings;
}

std::optional<std::int64_t> parse_size(const char* text, char** rest) {
  const std::int64_t size = std::strtoll(text, rest, 10);
  return size >= 1 && size <= largest_size ? std::optional(size) : std::nullopt;
}

std::optional<double> parse_value(const char* text, char** rest) {
  const double value = std::strtod(text, rest);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

onnx_graph::ImportOptions parse_import_options(const std::vector<std::string>& outputs,
                                               const std::vector<std::string>& shapes,
                                               const std::vector<std::string>& fixed) {
  return {
      outputs,
      settings_of<onnx_graph::Integers>(shapes, "--shape", 'x',
                                        "a name and sizes, as in input=1x576", parse_size),
      settings_of<onnx_graph::Numbers>(
          fixed, "--fix", ',', "a name and numbers, as in sr=16000 or mask=1,0,1", parse_value)};
}

}  // namespace kinglet::detail
