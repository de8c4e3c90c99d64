// expect: select
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

struct Branching {
  auto operator()(auto x) const {
    if (x < 0) return -x;
    return x;
  }
};

kl::Model<kl::Chain<kl::Input<2>, kl::Dense<2, Branching>>> model;
