// One pass of a Dense or Conv layer in oneDNN. Changes of layout are not timed.

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>

#include "bench/compare/onednn_pass.hpp"

namespace comparison {
namespace {

using dnnl::memory;

// Samples at a time in the variant "tiled", which keeps its data in the caches as Kinglet does.
constexpr memory::dim tile = 16;

std::size_t count_of(const memory::desc& tensor) {
  const memory::dims shape = tensor.dims();
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1},
                         std::multiplies<std::size_t>());
}

// A primitive with its operands, which are named by DNNL_ARG_ constants.
class Pass {
 public:
  Pass(const std::string& name, const Json& layer, memory::dim samples)
      : description_(describe_pass(engine_, name, layer, samples)), primitive_(description_) {
    for (const int role :
         {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST, DNNL_ARG_DIFF_SRC,
          DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS, DNNL_ARG_DIFF_DST}) {
      const memory::desc layout = description_.query_md(dnnl::query::exec_arg_md, role);
      if (!layout.is_zero()) operands_[role] = memory(layout, engine_);
    }
  }

  // Does nothing if the pass has no such operand.
  void put(int role, float* values) {
    if (!operands_.contains(role)) return;
    copy(plain(role, values), operands_[role]);
  }

  void append_to(std::vector<float>& results, int role) {
    if (!operands_.contains(role)) return;
    const std::size_t start = results.size();
    results.resize(start + count_of(operands_[role].get_desc()));
    copy(operands_[role], plain(role, &results[start]));
  }

  void run() {
    primitive_.execute(stream_, operands_);
    stream_.wait();
  }

 private:
  memory plain(int role, float* values) {
    using Tag = memory::format_tag;
    const memory::dims shape = operands_[role].get_desc().dims();
    const Tag row_major = shape.size() == 1 ? Tag::a : shape.size() == 2 ? Tag::ab : Tag::abcd;
    return {{shape, memory::data_type::f32, row_major}, engine_, values};
  }

  void copy(memory from, memory to) {
    dnnl::reorder(from, to).execute(stream_, from, to);
    stream_.wait();
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::primitive_desc description_;
  dnnl::primitive primitive_;
  std::unordered_map<int, memory> operands_;
};

Prepared prepare(const Json& request) {
  const Json problem = read_problem(request);
  const Json& layer = problem.at("layers")[0];
  const memory::dim batch = problem.at("batch");
  const memory::dim samples = request.at("variant") == "tiled" ? std::gcd(tile, batch) : batch;
  const auto pieces = static_cast<std::size_t>(batch / samples);
  Pass pass(request.at("task"), layer, samples);

  std::vector<float> parameters = read_floats(request, "parameters");
  std::vector<float> x = read_floats(request, "inputs");
  std::vector<float> dy = read_floats(request, "targets");
  pass.put(DNNL_ARG_WEIGHTS, parameters.data());
  pass.put(DNNL_ARG_BIAS,
           &parameters[parameters.size() - layer.at("output")[0].get<std::size_t>()]);

  std::vector<float> results;
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    pass.put(DNNL_ARG_SRC, &x[x.size() / pieces * piece]);
    pass.put(DNNL_ARG_DIFF_DST, &dy[dy.size() / pieces * piece]);
    pass.run();
    pass.append_to(results, DNNL_ARG_DST);
    pass.append_to(results, DNNL_ARG_DIFF_SRC);

    std::vector<float> gradient;
    pass.append_to(gradient, DNNL_ARG_DIFF_WEIGHTS);
    pass.append_to(gradient, DNNL_ARG_DIFF_BIAS);
    if (gradient.empty()) continue;
    results.resize(gradient.size());
    std::ranges::transform(results, gradient, results.begin(), std::plus());
  }
  return {results, by_the_clock([pass, pieces]() mutable {
            for (std::size_t piece = 0; piece < pieces; ++piece) pass.run();
          })};
}

}  // namespace
}  // namespace comparison

int main() {
  const dnnl::version_t& version = *dnnl::version();
  return comparison::serve({std::to_string(version.major) + "." + std::to_string(version.minor) +
                                "." + std::to_string(version.patch),
                            comparison::prepare});
}
