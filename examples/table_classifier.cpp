// From a CSV table to a classifier's validation accuracy, its loss curve and a saved model.
// Usage: table_classifier [FILE [TARGET]]
// TARGET names the column of classes, by default the last. All other columns must hold numbers.
// With no file, it writes rings.csv and learns that.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <kinglet/kinglet.hpp>
#include <span>
#include <string>
#include <vector>

namespace kl = kinglet;

// A network's sizes are part of its type. These leave room for any small table; for your own,
// write its sizes here and leave out `widened`.
constexpr std::size_t most_features = 64;
constexpr std::size_t most_classes = 32;
using Net = kl::Chain<kl::Input<most_features>, kl::Normalize, kl::Dense<64, kl::Relu>,
                      kl::Dense<most_classes>>;

namespace {

// Three rings around one centre, which no straight line separates, in units of unequal size.
void write_rings(const std::string& path) {
  const char* names[] = {"inner", "middle", "outer"};
  std::ofstream file(path);
  file << "east,north,ring\n";
  for (int i = 0; i < 900; ++i) {
    const double radius = 1 + i % 3 + 0.3 * std::sin(i * 12.9898);
    file << 500 + 100 * radius * std::cos(i) << ',' << radius * std::sin(i) << ',' << names[i % 3]
         << '\n';
  }
}

kl::Array<float> widened(const kl::Array<float>& x) {
  const std::size_t rows = x.shape()[0];
  const std::size_t features = x.shape()[1];
  std::vector<float> values(rows * most_features);
  for (std::size_t row = 0; row < rows; ++row) {
    std::copy_n(&x[row * features], features, &values[row * most_features]);
  }
  return kl::Array<float>({rows, most_features}, std::move(values));
}

// As another program would, which has only the file.
std::string classify(const std::string& path, std::span<const float> row) {
  kl::AnyPredictor predict(path);
  std::vector<float> scores(predict.output_size());
  predict(row, scores);
  const auto best = std::ranges::max_element(scores) - scores.begin();
  return predict.classes()[static_cast<std::size_t>(best)];
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "rings.csv";
  if (argc == 1) write_rings(path);

  kl::TableOptions options{.target = -1, .classes = true};
  if (argc > 2) options.target = argv[2];
  const auto table = kl::read_table<float>(path, options);
  const std::size_t features = table.x.shape()[1];
  std::printf("%zu rows, %zu features, %zu classes\n", table.labels.size(), features,
              table.class_names.size());
  if (features > most_features || table.class_names.size() > most_classes) {
    std::fprintf(stderr, "This network has room for %zu features and %zu classes\n", most_features,
                 most_classes);
    return 1;
  }
  const auto data = kl::split(widened(table.x), table.labels, {.stratify = true});

  kl::Model<Net> model;
  kl::set_normalization(model, data.x);
  std::vector<std::string> names = table.class_names;
  names.resize(most_classes, "(unused)");
  model.set_classes(names);
  kl::Trainer trainer(model, kl::CrossEntropy{}, kl::Adam{.learning_rate = 5e-3});
  const kl::History history = trainer.fit(
      data.x, data.y,
      {.epochs = 60, .validation = {data.validation_x, data.validation_y}, .patience = 10});
  history.save_svg("loss.svg");

  const double accuracy = trainer.evaluate(data.validation_x, data.validation_y).accuracy;
  std::printf("validation accuracy %.1f%% on %zu rows; the loss curve is in loss.svg\n",
              100 * accuracy, data.validation_y.size());

  kl::save(model, "classifier.safetensors");
  const std::string predicted =
      classify("classifier.safetensors", {data.validation_x.data(), most_features});
  const std::string& actual = names[static_cast<std::size_t>(data.validation_y[0])];
  std::printf("classifier.safetensors takes the first of them for %s; it is %s\n",
              predicted.c_str(), actual.c_str());
  return argc > 1 || (accuracy >= 0.95 && predicted == actual) ? 0 : 1;
} catch (const kl::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
