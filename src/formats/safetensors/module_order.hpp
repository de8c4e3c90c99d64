#pragma once

#include <algorithm>
#include <charconv>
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

inline std::string parent_of(const TensorGroup& group) {
  return group.prefix.substr(0, group.prefix.rfind('.') + 1);
}

// The last part of its name, if that is an index in a Sequential or a ModuleList.
inline std::optional<int> index_of(const TensorGroup& group) {
  const char* const end = group.prefix.data() + group.prefix.size();
  int index = 0;
  const auto result = std::from_chars(group.prefix.data() + parent_of(group).size(), end, index);
  if (result.ec != std::errc{} || result.ptr != end || index < 0) return std::nullopt;
  return index;
}

// Whether sorted groups may as well be ModuleLists that take turns: "fc1.0", "fc2.0", "fc1.1",
// "fc2.1". Equal layers at adjacent indices are the sign: a Sequential has activations between.
inline bool may_take_turns(const Groups& sorted) {
  struct Siblings {
    int last_index = 0;
    std::string last_list = {};
    bool has_adjacent = false;
    bool starts_over = false;
  };
  std::map<std::string, Siblings> by_owner;
  for (const TensorGroup& group : sorted) {
    const std::optional<int> index = index_of(group);
    const std::string list = parent_of(group);
    if (!index || list.empty() || index_of({list.substr(0, list.size() - 1)})) continue;
    Siblings& seen = by_owner[parent_of({list.substr(0, list.size() - 1)})];
    seen.has_adjacent |= list == seen.last_list && *index - 1 == seen.last_index;
    seen.starts_over |= *index < seen.last_index;
    if (seen.has_adjacent && seen.starts_over) return true;
    seen.last_index = *index;
    seen.last_list = list;
  }
  return false;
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
        fail(".layers names {} twice; name each module once", in_quotes(listed[i]));
      }
      if (!used.contains(i))
        fail(".layers names {}, which the file lacks; name a module as its tensors begin",
             in_quotes(listed[i]));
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
    std::map<std::size_t, std::map<std::string, TensorGroup>> by_place;
    for (const TensorGroup& group : groups) {
      const std::size_t place = all_listed ? *place_in_list(group) : 0;
      const std::string pattern = pattern_of(group.prefix);
      if (patterns.try_emplace(place, pattern).first->second != pattern) return false;
      if (!by_place[place].try_emplace(natural_key(group.prefix), group).second) return false;
    }
    Groups sorted;
    for (const auto& [place, by_number] : by_place) {
      Groups run;
      for (const auto& entry : by_number) run.push_back(entry.second);
      if (may_take_turns(run)) return false;
      sorted.insert(sorted.end(), run.begin(), run.end());
    }
    groups = std::move(sorted);
    return true;
  }

  void sort_or_ask(Groups& groups) const {
    if (sort(groups)) return;
    fail(
        "{} have the same shape, and their names do not tell their order; pass "
        "{{.layers = {{{}}}}}, rearranged into the order in which the Chain has their layers",
        names_of(groups), names_of(groups));
  }

 private:
  const std::vector<std::string>& listed_;
};

}  // namespace kinglet::detail
