#pragma once

// The names that the documentation's fragments may use without declaring them.

#include <atomic>
#include <csignal>
#include <cstdio>
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<4>, kl::Dense<32, kl::Tanh>, kl::Dense<3>>;

extern kl::Model<Net> model;
extern std::vector<float> x, y, dy, weights, validation_x, validation_y;
extern std::vector<int> labels;
