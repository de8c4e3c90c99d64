// Trains a small residual network with BatchNorm on Fashion-MNIST.
// Usage: resnet [EPOCHS [FOLDER]]

#include <charconv>
#include <cstdio>
#include <exception>
#include <kinglet/kinglet.hpp>
#include <string>
#include <string_view>

namespace kl = kinglet;

// A BatchNorm has a bias of its own, so the Conv before it needs none.
template <int Channels, int Kernel, int Step = 1>
using ConvNorm =
    kl::Block<kl::Conv<Channels, Kernel, kl::Stride<Step>, kl::Pad<Kernel / 2>, kl::NoBias>,
              kl::BatchNorm>;

using Relu = kl::Apply<kl::Relu>;

template <int Channels, int Step, class Shortcut>
using Stage = kl::Block<
    kl::Add<kl::Block<ConvNorm<Channels, 3, Step>, Relu, ConvNorm<Channels, 3>>, Shortcut>, Relu>;

// clang-format off
using Net = kl::Chain<kl::Input<1, 28, 28>,
                      ConvNorm<16, 3>, Relu, kl::MaxPool<2>,
                      Stage<16, 1, kl::Block<>>,
                      Stage<32, 2, ConvNorm<32, 1, 2>>,
                      kl::Flatten, kl::Dropout<0.2>, kl::Dense<10>>;
// clang-format on

namespace {

void train(int epochs, const std::string& folder) {
  // The pixels stay from 0 to 255: the first BatchNorm takes their scale out.
  const auto images = kl::read_idx<float>(folder + "/train-images-idx3-ubyte.gz");
  const auto labels = kl::read_idx<int>(folder + "/train-labels-idx1-ubyte.gz");
  const auto test_images = kl::read_idx<float>(folder + "/t10k-images-idx3-ubyte.gz");
  const auto test_labels = kl::read_idx<int>(folder + "/t10k-labels-idx1-ubyte.gz");

  constexpr int batch_size = 64;
  const auto steps = epochs * (std::ssize(labels) / batch_size);
  kl::Model<Net> model(kl::Seed{1});
  kl::summary(model);
  kl::Trainer trainer(
      model, kl::CrossEntropy{},
      kl::AdamW{.learning_rate = 4e-3,
                .weight_decay = 0.05,
                .schedule = {.warmup_steps = steps / 10, .cosine_steps = steps - steps / 10}});
  const auto report = [](const kl::Epoch& epoch) {
    std::printf("epoch %2zu  loss %.4f  %.1f s\n", epoch.number, epoch.loss, epoch.seconds);
    std::fflush(stdout);
  };
  // A short last batch would give BatchNorm poor statistics.
  trainer.fit(images, labels,
              {.epochs = epochs, .batch_size = batch_size, .on_epoch = report, .drop_last = true});
  std::printf("test accuracy %.2f%%\n", 100 * trainer.evaluate(test_images, test_labels).accuracy);
}

}  // namespace

int main(int argc, char** argv) {
  int epochs = 6;
  const std::string_view count = argc > 1 ? argv[1] : "";
  const auto [end, problem] = std::from_chars(count.data(), count.data() + count.size(), epochs);
  const bool is_count = problem == std::errc() && *end == '\0' && epochs > 0;
  if (argc > 3 || (argc > 1 && !is_count)) {
    std::fprintf(stderr, "usage: resnet [EPOCHS [FOLDER]]\n");
    return 2;
  }
  try {
    train(epochs, argc > 2 ? argv[2] : "/usr/share/datasets/fashion-mnist");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "resnet: %s\n", error.what());
    return 1;
  }
}
