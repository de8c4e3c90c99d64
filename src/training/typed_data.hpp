#pragma once

#include <cmath>
#include <cstdint>
#include <kinglet/fit_options.hpp>
#include <list>
#include <string_view>
#include <variant>
#include <vector>

#include "src/base/fail.hpp"
#include "src/model/layout_check.hpp"
#include "src/training/settings.hpp"

namespace kinglet::detail {

// Gives the data in FitOptions the types that a Trainer takes. What it returns lives as long as it
// and the options do.
template <class T>
class TypedData {
 public:
  const Values<T>& values(Argument argument, const AnyData& data) {
    if (const auto* ready = std::get_if<Values<T>>(&data.held)) return *ready;
    const auto* list = std::get_if<AnyData::List>(&data.held);
    if (list == nullptr) refuse(argument, data, precision_name<T>);
    return values_.emplace_back(numbers_.emplace_back(list->begin(), list->end()));
  }

  const Values<T>* optional_values(Argument argument, const AnyData& data) {
    return data.is_given() ? &values(argument, data) : nullptr;
  }

  const Labels& labels(Argument argument, const AnyData& data) {
    if (const auto* ready = std::get_if<Labels>(&data.held)) return *ready;
    const auto* list = std::get_if<AnyData::List>(&data.held);
    if (list == nullptr) refuse(argument, data, "integer");
    for (const double label : *list) {
      if (std::trunc(label) != label || std::abs(label) > 0x1p53) {
        fail("{}: {} holds {}, which is no label", argument.call, argument.name, label);
      }
      integers_.push_back(static_cast<std::int64_t>(label));
    }
    return labels_ = integers_;
  }

 private:
  [[noreturn]] static void refuse(Argument argument, const AnyData& data, std::string_view type) {
    if (!data.is_given()) fail("{}: {} is missing", argument.call, argument.name);
    fail("{}: {} holds {} values where {} ones are needed", argument.call, argument.name,
         std::holds_alternative<Labels>(data.held)          ? "integer"
         : std::holds_alternative<Values<float>>(data.held) ? "float"
                                                            : "double",
         type);
  }

  std::list<std::vector<T>> numbers_;
  std::list<Values<T>> values_;
  std::vector<std::int64_t> integers_;
  Labels labels_;
};

}  // namespace kinglet::detail
