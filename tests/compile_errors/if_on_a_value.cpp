// expect: use select(condition, a, b)
#include <kinglet/activations.hpp>

struct Leaky {
  auto operator()(auto x) const {
    if (x > 0) return x;
    return 0.1 * x;
  }
};

int main() { return kinglet::value_and_derivative(Leaky{}, 1.0).value > 0 ? 0 : 1; }
