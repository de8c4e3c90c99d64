// Fills a SharedKernels for a Lanes policy. Like the files of kernels/, which it needs, it is
// included inside each back end's namespace. Both get their sizes at run time.

template <class L>
void run_dense_packed(int inputs, int outputs, const float* weights, const float* x, float* y) {
  dense_packed<L, 4>({inputs, outputs}, weights, x, y);
}

template <class L>
void run_dense_by_rows(int inputs, int outputs, const float* weights, const float* x, float* y) {
  dense_by_rows<L, 4>({inputs, outputs}, weights, x, y);
}

template <class L>
void run_tanh(int inputs, int /*outputs*/, const float* /*weights*/, const float* x, float* y) {
  for (int i = 0; i < inputs; i += L::lanes) L::store(y + i, tanh_of<L>(L::load(x + i)));
}

template <class L>
constexpr SharedKernels shared_kernels() noexcept {
  return {L::lanes, &run_dense_packed<L>, &run_dense_by_rows<L>, &run_tanh<L>};
}
