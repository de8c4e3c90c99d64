#pragma once

#include <map>
#include <string>
#include <vector>

namespace kinglet::detail::onnx_graph {

// What keeps a graph from converting, collected so that one message can list it all.
class Obstacles {
 public:
  // Those of one `kind` share a line.
  void add(const std::string& subject, const std::string& complaint, const std::string& kind = "");
  [[nodiscard]] bool empty() const { return lines_.empty(); }
  void throw_if_any() const;

 private:
  struct Line {
    std::string subject;
    std::string complaint;
    int others = 0;
  };
  std::vector<Line> lines_;
  std::map<std::string, std::size_t> line_of_kind_;
};

}  // namespace kinglet::detail::onnx_graph
