#pragma once

#include <array>
#include <kinglet/detail/layer_list.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kinglet::detail {

// A layer's type in parts, without its functor and its inner layers.
struct Spelling {
  std::string name;
  std::vector<std::string> arguments = {};
  std::vector<std::string> options = {};
  bool takes_functor = false;  // between the two; any other layer needs an Apply after it
};

// Each of Kinglet's names gets the `scope` before it, such as "kl::".
Spelling spelling_of(LayerSpec spec, std::string_view scope = "");

// For messages, as in "Conv<16, 5>".
std::string name_of(const LayerSpec& spec);

}  // namespace kinglet::detail
