#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/text.hpp"
#include "src/formats/safetensors/state_dict.hpp"

namespace kinglet::detail {

using Groups = std::vector<TensorGroup>;

// Equal for names that differ only in their numbers. The index of a Sequential within a Sequential
// counts as part of one number, so "2.0" comes between "1" and "3".
inline std::string pattern_of(const std::string& name) {
  std::string pattern;
  for (const char letter : rewrite_numbers(name, [](std::string_view) { return '0'; })) {
    pattern += letter;
    if (pattern.ends_with("0.0")) pattern.resize(pattern.size() - 2);
  }
  return pattern;
}

inline std::string names_of(const Groups& groups) {
  std::string text;
  for (const TensorGroup& group : groups) {
    text += (text.empty() ? "" : ", ") + in_quotes(group.prefix);
  }
  return printable(text, 1000);
}

// What the names of a file's modules, and the caller's list of them, tell of their order.
class ModuleOrder {
 public:
  ModuleOrder(const std::vector<std::string>& listed, const Groups& groups) : listed_(listed) {
    std::set<std::optional<std::size_t>> used;
    for (const TensorGroup& group : groups) used.insert(place_in_list(group));
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (std::ranges::count(listed, listed[i]) > 1) {
        fail(".layers names {} twice", in_quotes(listed[i]));
      }
      if (!used.contains(i)) fail(".layers names {}, which the file lacks", in_quotes(listed[i]));
    }
  }

  // An entry of the list stands for that module, and for those inside it that have no entry.
  [[nodiscard]] std::optional<std::size_t> place_in_list(const TensorGroup& group) const {
    std::optional<std::size_t> place;
    for (std::size_t i = 0; i < listed_.size(); ++i) {
      if (group.prefix != listed_[i] && !group.prefix.starts_with(listed_[i] + '.')) continue;
      if (!place || listed_[i].size() > listed_[*place].size()) place = i;
    }
    return place;
  }

  [[nodiscard]] bool lists_by_name(const TensorGroup& group) const {
    return std::ranges::find(listed_, group.prefix) != listed_.end();
  }

  // Returns false, with the groups as they were, if their order is in doubt.
  bool sort(Groups& groups) const {
    const bool all_listed = std::ranges::all_of(
        groups, [&](const TensorGroup& group) { return place_in_list(group).has_value(); });
    std::map<std::size_t, std::string> patterns;
    std::map<std::pair<std::size_t, std::string>, TensorGroup> sorted;
    for (const TensorGroup& group : groups) {
      const std::size_t place = all_listed ? *place_in_list(group) : 0;
      const std::string pattern = pattern_of(group.prefix);
      if (patterns.try_emplace(place, pattern).first->second != pattern) return false;
      if (!sorted.try_emplace({place, natural_key(group.prefix)}, group).second) return false;
    }
    groups.clear();
    for (auto& entry : sorted) groups.push_back(std::move(entry.second));
    return true;
  }

  void sort_or_ask(Groups& groups) const {
    if (sort(groups)) return;
    fail(
        "{} have the same shape, and their names do not tell their order; list them in the "
        "network's order, as in {{.layers = {{{}}}}}",
        names_of(groups), names_of(groups));
  }

 private:
  const std::vector<std::string>& listed_;
};

}  // namespace kinglet::detail
