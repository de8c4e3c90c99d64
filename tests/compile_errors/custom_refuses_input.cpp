// expect: output_shape refuses its input
// shows: ItsInput<4>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

struct OfImages {
  static constexpr const char* name = "OfImages";
  static constexpr std::optional<kl::Shape> output_shape(kl::Shape input) {
    if (input.rank != 3) return std::nullopt;
    return input;
  }
  static void forward(const auto& /*tile*/) {}
  static void backward(const auto& /*tile*/) {}
};

using Net = kl::Chain<kl::Input<4>, kl::Custom<OfImages>>;

int main() {
  kl::Model<Net> model;
  kl::Trainer trainer(model, kl::CrossEntropy{});
  trainer.step(std::array<float, Net::input_size>{}, {0});
}
