// expect: a Custom layer's parameters must be a static function of a Shape
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

struct Gain {
  static constexpr const char* name = "Gain";
  static constexpr std::array parameters{kl::Parameter{"gain", {1}}};
  static constexpr kl::Shape output_shape(kl::Shape input) { return input; }
  static void forward(const auto& /*tile*/) {}
  static void backward(const auto& /*tile*/) {}
};

using Net = kl::Chain<kl::Input<4>, kl::Custom<Gain>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
