#include "src/formats/onnx/obstacles.hpp"

#include "src/base/fail.hpp"

namespace kinglet::detail::onnx_graph {

void Obstacles::add(const std::string& subject, const std::string& complaint,
                    const std::string& kind) {
  const auto [entry, is_new] =
      line_of_kind_.try_emplace(kind.empty() ? subject + complaint : kind, lines_.size());
  if (is_new) return lines_.push_back({subject, complaint});
  ++lines_[entry->second].others;
}

void Obstacles::throw_if_any() const {
  if (lines_.empty()) return;
  std::string text = lines_.size() == 1 ? "" : fmt::format("it has {} obstacles:", lines_.size());
  for (const auto& [subject, complaint, others] : lines_) {
    text += fmt::format("{}{}{}: {}", lines_.size() == 1 ? "" : "\n  ", subject,
                        others == 0 ? "" : fmt::format(" and {} more", others), complaint);
  }
  throw Error(text);
}

}  // namespace kinglet::detail::onnx_graph
