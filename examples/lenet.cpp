// Trains LeNet on Fashion-MNIST, or on MNIST, whose files have the same names.
// Usage: lenet [FOLDER]

#include <cstdio>
#include <exception>
#include <filesystem>
#include <kinglet/kinglet.hpp>
#include <stdexcept>
#include <string>

namespace kl = kinglet;

// clang-format off
using Net = kl::Chain<kl::Input<1, 28, 28>,
                      kl::Conv<6, 5, kl::Relu>, kl::MaxPool<2>,
                      kl::Conv<16, 5, kl::Relu>, kl::MaxPool<2>, kl::Flatten,
                      kl::Dense<120, kl::Relu>, kl::Dense<84, kl::Relu>, kl::Dense<10>>;
// clang-format on

namespace {

struct DataSet {
  kl::Array<float> images;
  kl::Array<int> labels;
};

std::string find_file(const std::string& folder, const std::string& name) {
  for (const char* ending : {"", ".gz"}) {
    const auto path = std::filesystem::path(folder) / (name + ending);
    if (std::filesystem::is_regular_file(path)) return path.string();
  }
  throw std::runtime_error(folder + " holds neither " + name + " nor " + name +
                           ".gz; name a folder with the four Fashion-MNIST files");
}

DataSet read_set(const std::string& folder, const std::string& name) {
  DataSet set{kl::read_idx<float>(find_file(folder, name + "-images-idx3-ubyte")),
              kl::read_idx<int>(find_file(folder, name + "-labels-idx1-ubyte"))};
  for (float& pixel : set.images) pixel /= 255;
  return set;
}

void train(const std::string& folder) {
  const DataSet training = read_set(folder, "train");
  const DataSet test = read_set(folder, "t10k");
  std::printf("LeNet: %zu parameters, %zu training images, instruction set %s\n",
              Net::parameter_count, training.labels.size(),
              std::string(kl::instruction_set()).c_str());

  kl::Model<Net> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::CrossEntropy{}, kl::Adam{.learning_rate = 1e-3});
  for (int i = 0; i < 10; ++i) {
    const kl::Epoch epoch =
        trainer.fit(training.images, training.labels, {.batch_size = 128}).epochs.back();
    std::printf("epoch %2zu  loss %.4f  %7.0f samples/s  test accuracy %.2f%%\n", epoch.number,
                epoch.loss, static_cast<double>(training.labels.size()) / epoch.seconds,
                100 * trainer.evaluate(test.images, test.labels).accuracy);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fprintf(stderr, "usage: lenet [FOLDER]\n");
    return 2;
  }
  try {
    train(argc == 2 ? argv[1] : "/usr/share/datasets/fashion-mnist");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lenet: %s\n", error.what());
    return 1;
  }
}
