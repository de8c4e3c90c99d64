// expect: Custom takes a type with the static members
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

struct Half {
  static constexpr const char* name = "Half";
  static constexpr kl::Shape output_shape(kl::Shape input) { return input; }
  static void forward(const auto& /*tile*/) {}
};

using Net = kl::Chain<kl::Input<4>, kl::Custom<Half>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
