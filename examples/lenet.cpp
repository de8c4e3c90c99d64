// Trains LeNet on Fashion-MNIST, or on MNIST, whose files have the same names.
// Usage: lenet [FOLDER [OUTPUT]]
// With OUTPUT, it writes the history to OUTPUT.csv and OUTPUT.svg. Ctrl-C ends the training early.

#include <atomic>
#include <csignal>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <kinglet/kinglet.hpp>
#include <span>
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
  if (set.images.size() != set.labels.size() * Net::input_size) {
    throw std::runtime_error("the " + name + " files do not hold one 28x28 image for each label");
  }
  for (float& pixel : set.images) pixel /= 255;
  return set;
}

std::atomic<bool> stop = false;

// A second Ctrl-C ends the program.
void ask_to_stop(int signal) {
  stop = true;
  std::signal(signal, SIG_DFL);
}

void train(const std::string& folder, const std::string& output) {
  const DataSet training = read_set(folder, "train");
  const DataSet test = read_set(folder, "t10k");
  std::printf("LeNet: %zu parameters, %zu training images, instruction set %s\n",
              Net::parameter_count, training.labels.size(),
              std::string(kl::instruction_set()).c_str());

  // A twelfth of the training images is held out to pick the best epoch.
  const std::size_t count = training.labels.size() * 11 / 12;
  const std::span images(training.images);
  const std::span labels(training.labels);
  const auto report = [&](const kl::Epoch& epoch) {
    std::printf("epoch %2zu  loss %.4f  %7.0f samples/s  validation accuracy %.2f%%\n",
                epoch.number, epoch.loss, static_cast<double>(count) / epoch.seconds,
                100 * epoch.validation_accuracy);
    std::fflush(stdout);
  };

  kl::Model<Net> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::CrossEntropy{}, kl::Adam{.learning_rate = 1e-3});
  std::signal(SIGINT, ask_to_stop);
  const kl::History history =
      trainer.fit(images.first(count * Net::input_size), labels.first(count),
                  {.epochs = 10,
                   .batch_size = 128,
                   .validation = {images.subspan(count * Net::input_size), labels.subspan(count)},
                   .patience = 3,
                   .on_epoch = report,
                   .stop = &stop});

  std::printf("test accuracy %.2f%%\n", 100 * trainer.evaluate(test.images, test.labels).accuracy);
  if (output.empty()) return;
  history.save_csv(output + ".csv");
  history.save_svg(output + ".svg");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 3 || (argc > 1 && argv[1][0] == '-')) {
    std::fprintf(stderr, "usage: lenet [FOLDER [OUTPUT]]\n");
    return 2;
  }
  try {
    train(argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist", argc > 2 ? argv[2] : "");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lenet: %s\n", error.what());
    return 1;
  }
}
