// The kernel of each sample::Call that needs nothing prepared. A Predictor passes the call at run
// time, and kinglet::embed passes a constant.

template <class T>
struct Operands {
  const T* stored;
  const T* x;
  const T* second;  // for a call that has two sources
  T* y;
  T* scratch;
};

template <class L, class T>
KINGLET_FUNCTION void run_call(const sample::call::Copy& call, Operands<T> on) {
  copy_exactly<L>(on.x, on.y + call.skipped, call.count);
}

template <class L, class T>
KINGLET_FUNCTION void run_call(const sample::call::Rectify& call, Operands<T> on) {
  rectify_buffer<L>(on.x, on.y, call.count);
}

template <class L, class T>
KINGLET_FUNCTION void run_call(const sample::call::Add& call, Operands<T> on) {
  add_buffers<L>(on.x, on.second, on.y, call.count);
}

template <class L, bool Adds, class T>
KINGLET_FUNCTION void run_call(const sample::call::Pool<Adds>& call, Operands<T> on) {
  pool<L, Adds>(call.step, on.x, on.y, on.scratch);
}

template <class L, class T>
KINGLET_FUNCTION void run_call(const sample::MoveStep& call, Operands<T> on) {
  move_values<L>(call, on.x, on.y);
}

template <class L, class T>
KINGLET_FUNCTION void run_call(const sample::ReduceStep& call, Operands<T> on) {
  reduce_axis<L>(call, on.x, on.y);
}

template <class L, class T>
KINGLET_FUNCTION void run_call(const op::ScaleChannels& call, Operands<T> on) {
  scale_channels<L>(call, on.stored, on.x, on.y);
}

template <class L, class T>
KINGLET_FUNCTION void run_call(const op::BatchNorm& call, Operands<T> on) {
  scale_channels<L>(call, on.stored, on.x, on.y);
}

template <class L, class T>
KINGLET_FUNCTION void run_call(const op::Softmax& call, Operands<T> on) {
  softmax<L>(call.planes, call.takes_log, on.x, on.y);
}

template <class L, class T>
KINGLET_FUNCTION void run_call(const op::LayerNorm& call, Operands<T> on) {
  for (int row = 0; row < call.rows; ++row) {
    layer_norm_row<L>(call, on.stored, on.x + row * call.size, on.y + row * call.size);
  }
}
