#pragma once

// Small networks on which other libraries have gone wrong, and their right results.

#include <kinglet/activations.hpp>
#include <kinglet/detail/network_description.hpp>
#include <string>
#include <vector>

namespace kinglet::test {

template <class... Nets>
struct List {
  static constexpr std::size_t size = sizeof...(Nets);
};

template <class... Nets>
std::vector<detail::NetworkDescription> describe_all(List<Nets...> /*networks*/) {
  return {detail::describe<Nets>()...};
}

struct ExpOfSigmoid {
  auto operator()(auto x) const { return exp(sigmoid(x)); }
};

using KnownNetworks =
    List<Chain<Input<1>, Dense<9>>, Chain<Input<1, 3>, Conv<1, 3>>, Chain<Input<2, 2, 2>, Flatten>,
         Chain<Input<4>, Apply<Tanh>>, Chain<Input<4>, Apply<Sigmoid>>,
         Chain<Input<17>, Apply<Relu>>, Chain<Input<1>, Dense<17, Relu>>,
         Chain<Input<1>, Apply<Pow<2>>>, Chain<Input<1>, Apply<Pow<3>>>,
         Chain<Input<10>, Dense<10, ExpOfSigmoid>>>;

struct KnownResult {
  std::string name;
  std::vector<float> parameters;
  std::vector<float> x;
  std::vector<float> y;
  std::vector<float> slopes = {};  // the gradient of the sum of y by x, where that is the point
  float tolerance = 0;
  detail::NetworkDescription network = {};
};

// One for each of KnownNetworks, in that order.
const std::vector<KnownResult>& known_results();

// Fails the test unless `y` holds the known outputs, NaN included.
void expect_known_outputs(const KnownResult& known, const std::vector<float>& y);

}  // namespace kinglet::test
