// A SampleLoss that sees the action: Q-learning in a corridor, where a step out of the right end
// earns 1 and ends the game. Only the value of the action that was taken is trained.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <vector>

namespace kl = kinglet;

constexpr std::size_t cells = 5;

// The outputs are the values of going left and of going right.
using Net = kl::Chain<kl::Input<cells>, kl::Dense<16, kl::Tanh>, kl::Dense<2>>;

namespace {

// A target holds the action and the return that followed it.
struct ActionLoss {
  auto operator()(const auto& values, const auto& target) const {
    auto taken = values[0];
    for (std::size_t action = 1; action < values.size(); ++action) {
      taken = select(target[0] == action, values[action], taken);
    }
    return kl::Huber{}(taken, target[1]);
  }
};

std::array<float, cells> state_of(std::size_t cell) {
  std::array<float, cells> state{};
  state[cell] = 1;
  return state;
}

}  // namespace

int main() {
  constexpr float discount = 0.8F;
  kl::Model<Net> model(kl::Seed{1});
  kl::Trainer trainer(model, kl::SampleLoss<2>(ActionLoss{}), kl::Adam{.learning_rate = 1e-2});
  const auto future = [&](std::size_t cell) {
    return discount * std::ranges::max(model.predict(state_of(cell)));
  };

  // Each round tries both actions in every cell, and fits to the returns that the model expects.
  for (int round = 0; round < 20; ++round) {
    std::vector<std::array<float, cells>> states;
    std::vector<std::array<float, 2>> targets;
    for (std::size_t cell = 0; cell < cells; ++cell) {
      states.insert(states.end(), 2, state_of(cell));
      targets.push_back({0, future(cell == 0 ? 0 : cell - 1)});
      targets.push_back({1, cell + 1 == cells ? 1 : future(cell + 1)});
    }
    trainer.fit(states, targets, {.epochs = 50});
  }

  for (std::size_t cell = 0; cell < cells; ++cell) {
    const std::vector<float> values = model.predict(state_of(cell));
    const double truth = std::pow(discount, cells - 1 - cell);
    std::printf("cell %zu: left %.3f, right %.3f (the truth is %.3f)\n", cell, values[0], values[1],
                truth);
    if (!(values[1] > values[0] && std::abs(values[1] - truth) < 0.02)) return 1;
  }
}
