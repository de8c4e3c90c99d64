// Usage: write_portable_cases RELEASED_MODEL
// Saves the models whose headers app.cpp includes, and writes expected.hpp.

#include <cmath>
#include <fstream>
#include <kinglet/kinglet.hpp>
#include <vector>

namespace kl = kinglet;

namespace {

using Policy = kl::Chain<kl::Input<5>, kl::Dense<18, kl::Tanh>, kl::LayerNorm,
                         kl::Dense<7, kl::Elu>, kl::Dense<3>, kl::Softmax>;
using Pedal = kl::Chain<kl::Input<1, 100>, kl::Conv<3, 3, kl::Relu, kl::Causal, kl::Dilation<5>>,
                        kl::Lstm<6>, kl::Conv<1, 1>>;

void write_array(std::ostream& out, const std::string& name, const std::vector<float>& values) {
  out << "inline constexpr float " << name << "[] = {" << std::hexfloat;
  for (const float value : values) out << value << "F,";
  out << "};\n";
}

void write_case(std::ostream& out, const std::string& name, const char* file, std::size_t samples) {
  kl::AnyPredictor predict(file);
  std::vector<float> x(samples * predict.input_size());
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 2 * std::sin(static_cast<float>(i * i));
  std::vector<float> y(samples * predict.output_size());
  predict(x, y);
  write_array(out, name + "_x", x);
  write_array(out, name + "_y", y);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  kl::save(kl::Model<Policy>(kl::Seed{1}), "policy.safetensors");
  kl::save(kl::Model<Pedal>(kl::Seed{2}), "pedal.safetensors");
  std::ofstream out("expected.hpp");
  write_case(out, "policy", "policy.safetensors", 35);
  write_case(out, "pedal", "pedal.safetensors", 1);
  write_case(out, "released", argv[1], 2);
  return out.flush() ? 0 : 1;
}
