// expect: kinglet::embed cannot run a Custom layer
#include <kinglet/embed.hpp>

namespace kl = kinglet;

struct Mirror {
  static constexpr const char* name = "Mirror";
  static constexpr kl::Shape output_shape(kl::Shape input) { return input; }
  static void forward(const auto& /*tile*/) {}
  static void backward(const auto& /*tile*/) {}
};

int main() {
  const float stored[3] = {};
  float y[1];
  kl::embed::predict<kl::Chain<kl::Input<2>, kl::Custom<Mirror>, kl::Dense<1>>>(stored, {1, 2}, y);
}
