// Soft actor-critic swings a pendulum up, with the dynamics of Gym's Pendulum-v1. With any argument
// it only makes a start, and checks that the critics learn.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <kinglet/kinglet.hpp>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

namespace kl = kinglet;

template <int Inputs, int Outputs>
using Net = kl::Chain<kl::Input<Inputs>, kl::Dense<64, kl::Relu>, kl::Dense<64, kl::Relu>,
                      kl::Dense<Outputs>>;

namespace {

constexpr float pi = std::numbers::pi_v<float>;
constexpr int episode_steps = 200;

struct Pendulum {
  explicit Pendulum(std::mt19937& random)
      : angle(std::uniform_real_distribution(-pi, pi)(random)),
        speed(std::uniform_real_distribution(-1.0F, 1.0F)(random)) {}

  [[nodiscard]] std::array<float, 3> state() const {
    return {std::cos(angle), std::sin(angle), speed / 8};
  }

  // Returns the reward for an action from -1 to 1.
  float step(float action) {
    const float torque = 2 * action;
    const float tilt = std::remainder(angle, 2 * pi);
    const float cost = tilt * tilt + 0.1F * speed * speed + 0.001F * torque * torque;
    speed = std::clamp(speed + 0.05F * (15 * std::sin(angle) + 3 * torque), -8.0F, 8.0F);
    angle += 0.05F * speed;
    return -cost;
  }

  float angle;
  float speed;
};

struct Agent {
  // A random action, and the logarithm of its density.
  [[nodiscard]] std::pair<kl::TracedVector<1>, kl::TracedVector<1>> policy(
      kl::TracedVector<3> state) const {
    const auto output = actor(state);
    const auto log_spread = clamp(output[1], -10, 2);
    const auto noise = kl::normal_noise<1>();
    const auto action = tanh(output[0] + exp(log_spread) * noise);
    return std::pair(action, -0.5 * (noise * noise + std::log(2 * pi)) - log_spread -
                                 log(1 - action * action + 1e-6));
  }

  [[nodiscard]] kl::TracedVector<1> soft_value(const auto& judges,
                                               kl::TracedVector<3> state) const {
    const auto [action, log_density] = policy(state);
    const auto input = concat(state, action);
    return min(judges[0](input), judges[1](input)) - exp(log_temperature()) * log_density;
  }

  // Returns the critics' loss. Each transition is a state, an action, a reward and the next state.
  float learn(const std::vector<std::array<float, 8>>& transitions) {
    const float loss = train_critics.step(critic_loss(transitions));
    train_actor.step(actor_loss(transitions));
    train_temperature.step(temperature_loss(transitions));
    for (const std::size_t i : {0U, 1U}) kl::blend(targets[i], critics[i], 0.01);
    return loss;
  }

  kl::Model<Net<3, 2>> actor{kl::Seed{1}};
  std::array<kl::Model<Net<4, 1>>, 2> critics{kl::Model<Net<4, 1>>(kl::Seed{2}),
                                              kl::Model<Net<4, 1>>(kl::Seed{3})};
  std::array<kl::Model<Net<4, 1>>, 2> targets = critics;
  kl::Variable<1> log_temperature{-1};

  kl::Objective<3> explore{[&](auto state) { return policy(state).first; }};
  kl::Objective<8> critic_loss{[&](auto step) {
    const auto target = step[4] + 0.98 * soft_value(targets, slice<5, 8>(step));
    const auto taken = slice<0, 4>(step);
    return pow(concat(critics[0](taken), critics[1](taken)) - target, 2);
  }};
  kl::Objective<8> actor_loss{[&](auto step) { return -soft_value(critics, slice<0, 3>(step)); }};
  kl::Objective<8> temperature_loss{
      [&](auto step) { return log_temperature() * (1 - policy(slice<0, 3>(step)).second); }};

  kl::Adam adam{.learning_rate = 2e-3};
  kl::Minimizer<> train_critics{adam, critics[0], critics[1]};
  kl::Minimizer<> train_actor{adam, actor};
  kl::Minimizer<> train_temperature{adam, log_temperature};
};

}  // namespace

int main(int argc, char** /*argv*/) {
  const bool is_short = argc > 1;
  std::mt19937 random(1);
  Agent agent;
  std::vector<std::array<float, 8>> memory;
  std::vector<std::array<float, 8>> batch(is_short ? 32 : 128);
  std::vector<float> losses;
  for (int episode = 0; episode < (is_short ? 2 : 60); ++episode) {
    Pendulum pendulum(random);
    for (int step = 0; step < episode_steps; ++step) {
      const auto now = pendulum.state();
      const float action = agent.explore.values(now)[0];
      const float reward = pendulum.step(action);
      const auto next = pendulum.state();
      memory.push_back({now[0], now[1], now[2], action, reward, next[0], next[1], next[2]});
      if (episode == 0) continue;
      for (auto& transition : batch) transition = memory[random() % memory.size()];
      losses.push_back(agent.learn(batch));
    }
  }
  std::printf("the critics' loss went from %.2f to %.2f\n", losses.front(), losses.back());
  if (is_short) return losses.back() < losses.front() / 4 ? 0 : 1;

  kl::Predictor act(agent.actor);
  std::array<float, 2> output{};
  float mean_return = 0;
  for (int episode = 0; episode < 100; ++episode) {
    Pendulum pendulum(random);
    for (int step = 0; step < episode_steps; ++step) {
      act(pendulum.state(), output);
      mean_return += pendulum.step(std::tanh(output[0])) / 100;
    }
  }
  std::printf("mean return %.0f\n", mean_return);
  return mean_return > -200 ? 0 : 1;
}
