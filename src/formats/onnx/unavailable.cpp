// Takes the place of the *_protobuf.cpp files where ONNX is not installed.

#include "src/base/fail.hpp"
#include "src/formats/onnx/graph.hpp"

namespace kinglet::detail::onnx_graph {
namespace {

[[noreturn]] void refuse() {
  fail(
      "this kinglet was built without ONNX; install ONNX and Protobuf (on Debian, libonnx-dev and "
      "libprotobuf-dev), and build it again with -DKINGLET_ONNX=ON");
}

}  // namespace

Graph read_graph(const std::string& /*path*/, const FileLimits& /*limits*/) { refuse(); }
void write_graph(const Graph& /*graph*/, const std::string& /*path*/) { refuse(); }
Tensor read_tensor(const std::string& /*path*/) { refuse(); }

}  // namespace kinglet::detail::onnx_graph
