// A Move on one sample. Everything is written in ascending order, so each run covers what the one
// before it wrote past its end.

// Indices from `first` up to `end`, one at a time: those in the padding.
template <class T>
KINGLET_FUNCTION void move_singly(const sample::MoveAxis& axis, Fill fill, int first, int end,
                                  const T* x, T* y) {
  for (int i = first; i < end; ++i) {
    const int source = axis.source_index(i, fill);
    y[i] = source < 0 ? T{0} : x[source * axis.stride];
  }
}

// The first index of the output that reads `source` or beyond.
KINGLET_FUNCTION int first_reader(const sample::MoveAxis& axis, int source) {
  const long long index = (1LL * source - axis.offset) * axis.repeat;
  return index < 0 ? 0 : index < axis.length ? static_cast<int>(index) : axis.length;
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void move_row(const sample::MoveAxis& axis, Fill fill, const T* x, T* y) {
  const int first = first_reader(axis, 0);
  const int end = first_reader(axis, axis.source_length);
  move_singly(axis, fill, 0, first, x, y);
  ptrdiff_t source = axis.offset < 0 ? 0 : ptrdiff_t{axis.offset} * axis.stride;
  if (axis.stride == 1 && axis.repeat == 1) {
    copy_buffer<L>(x + source, y + first, end - first);
  } else {
    const int run = axis.stride == 0 ? axis.length : axis.repeat;
    for (int i = first; i < end; i += run, source += axis.stride) {
      fill_buffer<L>(y + i, L::splat(x[source]), smaller(run, end - i));
    }
  }
  move_singly(axis, fill, end, axis.length, x, y);
}

// The two innermost axes.
template <class L, class T = typename L::Real>
KINGLET_FUNCTION void move_plane(const sample::MoveStep& step, const T* x, T* y) {
  const sample::MoveAxis columns = step.axes[0];
  const sample::MoveAxis rows = step.axes[1];
  if (rows.is_plain() && columns.is_plain()) {
    for (int row = 0; row < rows.length; ++row, x += rows.stride, y += columns.length) {
      if (columns.stride > 1) {
        for (ptrdiff_t i = 0; i < columns.length; ++i) y[i] = x[i * columns.stride];
      } else if (columns.stride == 1) {
        copy_buffer<L>(x, y, columns.length);
      } else {
        fill_buffer<L>(y, L::splat(*x), columns.length);
      }
    }
    return;
  }
  for (int row = 0; row < rows.length; ++row, y += columns.length) {
    const int source = rows.source_index(row, step.fill);
    if (source < 0) {
      fill_buffer<L>(y, L::zero(), columns.length);
    } else {
      move_row<L>(columns, step.fill, x + source * rows.stride, y);
    }
  }
}

template <class L, class T = typename L::Real>
KINGLET_FUNCTION void move_values(const sample::MoveStep& step, const T* x, T* y) {
  const int area = step.axes[0].length * step.axes[1].length;
  int indices[Shape::max_rank] = {};
  for (;; y += area) {
    int offset = step.first;
    bool is_zero = false;
    for (int axis = 2; axis < step.rank; ++axis) {
      const int source = step.axes[axis].source_index(indices[axis], step.fill);
      is_zero = is_zero || source < 0;
      offset += source * step.axes[axis].stride;
    }
    if (is_zero) {
      fill_buffer<L>(y, L::zero(), area);
    } else {
      move_plane<L>(step, x + offset, y);
    }
    int axis = 2;
    for (; axis < step.rank && ++indices[axis] == step.axes[axis].length; ++axis) indices[axis] = 0;
    if (axis >= step.rank) return;
  }
}
