// A user's benchmarks.

#include <kinglet/activations.hpp>
#include <kinglet/bench.hpp>

namespace kl = kinglet;

using Net = kl::Chain<kl::Input<4>, kl::Dense<8, kl::Relu>, kl::Dense<3>>;
using Classifier = Net;
using Mistaken = Net;

KINGLET_BENCHMARK(Net);
KINGLET_BENCHMARK(Classifier, kl::CrossEntropy{}, {.batch_size = 5, .threads = 2});
KINGLET_BENCHMARK(Mistaken, kl::Huber{}, {.batch_size = 0});
