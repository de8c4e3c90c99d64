// expect: need one size, or the size 1
// expect: as many elements as its Input
// expect: use select(condition, a, b)
// expect: slice<Begin, End> needs
// expect: gradient takes a vector of size 1
// expect: the index of pick
// expect: only one of its own size
// expect: need one size, or the size 1
// expect: takes a traced vector for each size
// expect: must return a traced vector
// expect: must have its precision
#include <kinglet/kinglet.hpp>

namespace kl = kinglet;

kl::Model<kl::Chain<kl::Input<2>, kl::Dense<3>>> model;
kl::Variable<1, double> precise;

kl::Objective<2> sizes([](auto x) { return pow(model(x) - x, 2); });
kl::Objective<3> input([](auto x) { return sum(model(x)); });
kl::Objective<1> branch([](auto x) {
  if (x > 0) return x;
  return -x;
});
kl::Objective<2> beyond([](auto x) { return 2 * slice<1, 3>(x); });
kl::Objective<2> of_many([](auto x) { return gradient(model(x), x) + x; });
kl::Objective<2> picked([](auto x) { return pick(x, x); });
kl::Objective<2> narrowed([](auto x) {
  auto first = x[0];
  return first += x;
});
kl::Objective<2> added([](auto x) { return x += model(x); });
kl::Objective<2, 1> too_few([](auto x) { return x; });
kl::Objective<2> number([](auto /*x*/) { return 1.0; });
kl::Minimizer minimizer(kl::Adam{}, model, precise);
