#pragma once

namespace kinglet::detail {

// With a = W_ih x + b_ih and b = W_hh h + b_hh, each cut into the gates in the order named here:
//   lstm  i, f, o = sigmoid(a + b), g = tanh(a + b);  c' = f c + i g;  h' = o tanh(c')   (i f g o)
//   gru   r, z = sigmoid(a + b), n = tanh(a + r b);   h' = (1 - z) n + z h               (r z n)
enum class Cell { lstm, gru };

namespace op {

// One direction of an Lstm or a Gru: [inputs][steps] to h as [hidden][steps].
struct Scan {
  Cell cell = Cell::lstm;
  int inputs = 1;
  int hidden = 1;
  int steps = 1;
  int parameters = 0;              // where the tensors below start, one after another
  bool has_initial_state = false;  // or else the state starts at zero
  bool gives_last_step = false;    // the result is [hidden]: h after the step that is taken last
  bool is_reversed = false;        // it takes the last step first; each h stands at its own step

  [[nodiscard]] constexpr int gates() const { return cell == Cell::lstm ? 4 : 3; }
  [[nodiscard]] constexpr int rows() const { return gates() * hidden; }
  // h, and then an Lstm's c.
  [[nodiscard]] constexpr int state_size() const { return (cell == Cell::lstm ? 2 : 1) * hidden; }

  // [rows][inputs], [rows][hidden], [rows], [rows] and, if it has one, [state_size].
  [[nodiscard]] constexpr int input_weights() const { return parameters; }
  [[nodiscard]] constexpr int hidden_weights() const { return input_weights() + rows() * inputs; }
  [[nodiscard]] constexpr int input_biases() const { return hidden_weights() + rows() * hidden; }
  [[nodiscard]] constexpr int hidden_biases() const { return input_biases() + rows(); }
  [[nodiscard]] constexpr int initial_state() const { return hidden_biases() + rows(); }
  [[nodiscard]] constexpr int parameter_count() const {
    return rows() * (inputs + hidden + 2) + (has_initial_state ? state_size() : 0);
  }
  // Of the products with this many of the weights' columns, for one sample.
  [[nodiscard]] constexpr double flops(int columns) const { return 2.0 * rows() * columns * steps; }
};

}  // namespace op
}  // namespace kinglet::detail
