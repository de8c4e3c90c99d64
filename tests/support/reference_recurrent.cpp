// Lstm and Gru from their equations. A tape of the arithmetic gives the gradients.

#include <cmath>

#include "tests/support/reference_tensors.hpp"

namespace kinglet::test {
namespace {

class Tape {
 public:
  using Number = std::size_t;

  explicit Tape(double jitter) : jitter_(jitter) {}

  Number given(double value) { return add_node({value}); }
  Number sum(Number a, Number b) { return add_node({value(a) + value(b), {a, b}, {1, 1}}); }
  Number product(Number a, Number b) {
    return add_node({value(a) * value(b), {a, b}, {value(b), value(a)}});
  }
  Number one_minus(Number a) { return add_node({1 - value(a), {a}, {-1}}); }
  // A derivative that is found from the result inherits the result's error.
  Number tanh(Number a) {
    const double y = std::tanh(value(a)) * (1 + jitter_);
    return add_node({y, {a}, {1 - y * y}});
  }
  Number sigmoid(Number a) {
    const double y = (1 + jitter_) / (1 + std::exp(-value(a)));
    return add_node({y, {a}, {y * (1 - y)}});
  }

  [[nodiscard]] double value(Number number) const { return nodes_[number].value; }
  double& gradient(Number number) { return nodes_[number].gradient; }
  void go_back() {
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      for (int i = 0; i < 2; ++i) gradient(node->operands[i]) += node->slopes[i] * node->gradient;
    }
  }

 private:
  struct Node {
    double value = 0;
    Number operands[2] = {};
    double slopes[2] = {};
    double gradient = 0;
  };

  Number add_node(Node node) {
    nodes_.push_back(node);
    return nodes_.size() - 1;
  }

  double jitter_;
  std::vector<Node> nodes_;
};

using Numbers = std::vector<Tape::Number>;

Numbers affine(Tape& tape, const Numbers& weights, const Numbers& x, Numbers biases) {
  for (std::size_t i = 0; i < weights.size(); ++i) {
    Tape::Number& sum = biases[i / x.size()];
    sum = tape.sum(sum, tape.product(weights[i], x[i % x.size()]));
  }
  return biases;
}

// `a` comes from the input, and `b` from h.
void step(Tape& tape, bool is_lstm, const Numbers& a, const Numbers& b, Numbers& h, Numbers& c) {
  for (std::size_t unit = 0; unit < h.size(); ++unit) {
    const auto at = [&](std::size_t gate) { return gate * h.size() + unit; };
    const auto both = [&](std::size_t gate) { return tape.sum(a[at(gate)], b[at(gate)]); };
    if (is_lstm) {
      c[unit] = tape.sum(tape.product(tape.sigmoid(both(1)), c[unit]),
                         tape.product(tape.sigmoid(both(0)), tape.tanh(both(2))));
      h[unit] = tape.product(tape.sigmoid(both(3)), tape.tanh(c[unit]));
    } else {
      const auto z = tape.sigmoid(both(1));
      const auto n = tape.tanh(tape.sum(a[at(2)], tape.product(tape.sigmoid(both(0)), b[at(2)])));
      h[unit] = tape.sum(tape.product(tape.one_minus(z), n), tape.product(z, h[unit]));
    }
  }
}

}  // namespace

void run(const detail::RecurrentSpec& spec, const LayerPass& pass, Tensors& tensors) {
  const bool is_lstm = std::holds_alternative<detail::LstmSpec>(pass.layer.description.spec);
  const auto steps = static_cast<std::size_t>(pass.layer.input[1]);
  const auto hidden = static_cast<std::size_t>(spec.hidden);
  Tape tape(pass.jitter);
  for (const double x : pass.input) tape.given(x);  // so each has its index as its number
  std::map<std::string, Numbers> by_name;
  for (const detail::ParameterTensor& tensor : pass.layer.tensors) {
    for (int i = 0; i < tensor.shape.size(); ++i) {
      by_name[tensor.name].push_back(tape.given(tensors.stored(tensor, i)));
    }
  }
  Numbers outputs(tensors.output().size());
  for (std::size_t direction = 0; direction < (spec.is_bidirectional ? 2U : 1U); ++direction) {
    const auto tensor = [&](const std::string& name) -> Numbers& {
      return by_name[name + (direction == 0 ? "_l0" : "_l0_reverse")];
    };
    Numbers h = tensor("initial_h");
    Numbers c = tensor("initial_c");
    for (Numbers* state : {&h, &c}) state->resize(hidden, tape.given(0));
    for (std::size_t taken = 0; taken < steps; ++taken) {
      const std::size_t time = direction == 0 ? taken : steps - 1 - taken;
      Numbers x;
      for (std::size_t i = time; i < pass.input.size(); i += steps) x.push_back(i);
      step(tape, is_lstm, affine(tape, tensor("weight_ih"), x, tensor("bias_ih")),
           affine(tape, tensor("weight_hh"), h, tensor("bias_hh")), h, c);
      for (std::size_t channel = direction * hidden; const Tape::Number unit : h) {
        outputs[spec.gives_last_step ? channel : channel * steps + time] = unit;
        ++channel;
      }
    }
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) tensors.output()[i] = tape.value(outputs[i]);
  if (!tensors.backward()) return;

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    tape.gradient(outputs[i]) += (*pass.output_gradient)[i];
  }
  tape.go_back();
  for (std::size_t i = 0; i < pass.input.size(); ++i) (*pass.input_gradient)[i] += tape.gradient(i);
  for (const detail::ParameterTensor& tensor : pass.layer.tensors) {
    for (std::size_t place = tensor.offset; const Tape::Number number : by_name[tensor.name]) {
      (*pass.parameter_gradient)[place++] += tape.gradient(number);
    }
  }
}

}  // namespace kinglet::test
