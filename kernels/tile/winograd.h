// Between an image and the points of its blocks, which stand as [point][channel][block].
// In each kernel, an item's x is a row of blocks and its y a channel.

struct WinogradShape {
  int step;  // 2 or 4
  int is_gradient;
  int height;  // of the image
  int width;
  int pitch;
  int top;  // the padding, which reads as zeros, as does all beyond the other ends
  int left;
  int blocks_down;
  int blocks_across;
  int points;
  int point_pitch;
  int channel_pitch;  // among the points
};

template <class L>  // NVRTC warns of a plain function that a network does not use
KINGLET_FUNCTION bool is_below(int index, int end) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(end);
}

// Of the input or, going backward, of the output's gradient.
struct ToPoints {
  enum { per_panel = 1, has_epilogue = 0 };

  int source;
  WinogradShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ToPoints self, Tile<typename L::Real> tile, Item item) {
    if (self.shape.step == 4) {
      if (self.shape.is_gradient != 0) return row<L, OutputGradientOf4>(self, tile, item);
      return row<L, InputOf4>(self, tile, item);
    }
    if (self.shape.is_gradient != 0) return row<L, OutputGradientOf2>(self, tile, item);
    row<L, InputOf2>(self, tile, item);
  }

  template <class L, class Transform>
  KINGLET_FUNCTION void row(ToPoints self, Tile<typename L::Real> tile, Item item) {
    using Vector = typename L::Vector;
    enum { from = Transform::from, to = Transform::to };
    const WinogradShape shape = self.shape;
    const int top = item.x * Transform::step - shape.top;
    for (int block = 0; block < shape.blocks_across; ++block) {
      const int left = block * Transform::step - shape.left;
      Vector half_done[to][L::vectors][from];
      for (int j = 0; j < from; ++j) {
        const int column = self.source + item.y * shape.pitch + top * shape.width + left + j;
        const int rows = is_below<L>(left + j, shape.width) ? shape.height : 0;
        for (int vector = 0; vector < L::vectors; ++vector) {
          Vector x[from];
          Vector y[to];
          KINGLET_UNROLL
          for (int i = 0; i < from; ++i) {
            x[i] = is_below<L>(top + i, rows)
                       ? load_feature<L>(tile, column + i * shape.width, vector)
                       : L::zero();
          }
          Transform::template apply<L>(x, y);
          KINGLET_UNROLL
          for (int i = 0; i < to; ++i) half_done[i][vector][j] = y[i];
        }
      }
      const int first = shape.points + item.y * shape.channel_pitch + item.x * shape.blocks_across;
      for (int i = 0; i < to; ++i) {
        for (int vector = 0; vector < L::vectors; ++vector) {
          Vector y[to];
          Transform::template apply<L>(half_done[i][vector], y);
          KINGLET_UNROLL
          for (int j = 0; j < to; ++j) {
            store_feature<L>(tile, first + block + (i * to + j) * shape.point_pitch, vector, y[j]);
          }
        }
      }
    }
  }
};

// To the output, with its biases, or going backward to the input's gradient. There the blocks
// overlap: each adds to what earlier ones left, and the last applies the epilogue. So the items of
// a channel run in order.
struct FromPoints {
  enum { per_panel = 1, has_epilogue = 1 };

  Output output;
  int biases;  // or -1
  WinogradShape shape;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(FromPoints self, Tile<typename L::Real> tile, Item item) {
    const WinogradShape shape = self.shape;
    const int size = shape.is_gradient != 0 ? shape.step + 2 : shape.step;
    const int overlap = size - shape.step;
    const int top = item.x * shape.step - shape.top;
    const int last_rows = item.x + 1 == shape.blocks_down ? size : shape.step;
    const typename L::Vector bias =
        self.biases < 0 ? L::zero() : L::splat(tile.parameters[self.biases + item.y]);
    for (int block = 0; block < shape.blocks_across; ++block) {
      typename L::Vector values[6][6][L::vectors];
      transform<L>(
          shape, tile,
          shape.points + item.y * shape.channel_pitch + item.x * shape.blocks_across + block,
          values);
      const int left = block * shape.step - shape.left;
      const int last_columns = block + 1 == shape.blocks_across ? size : shape.step;
      for (int i = top < 0 ? -top : 0; i < smaller(size, shape.height - top); ++i) {
        const int begun = item.x > 0 && i < overlap ? size : block > 0 ? overlap : 0;
        const int finished = i < last_rows ? last_columns : 0;
        for (int j = left < 0 ? -left : 0; j < smaller(size, shape.width - left); ++j) {
          const int feature = item.y * shape.pitch + (top + i) * shape.width + left + j;
          KINGLET_UNROLL
          for (int vector = 0; vector < L::vectors; ++vector) {
            const typename L::Vector sum =
                values[i][j][vector] +
                (j < begun ? load_feature<L>(tile, self.output.values + feature, vector) : bias);
            if (j < finished) {
              store_result<L, Epilogue>(tile, self.output, feature, vector, sum);
            } else {
              store_feature<L>(tile, self.output.values + feature, vector, sum);
            }
          }
        }
      }
    }
  }

  template <class L, class Block>
  KINGLET_FUNCTION void transform(WinogradShape shape, Tile<typename L::Real> tile, int first,
                                  KINGLET_THREAD Block& values) {
    if (shape.step == 4) {
      if (shape.is_gradient != 0) return both_axes<L, InputGradientOf4>(shape, tile, first, values);
      return both_axes<L, OutputOf4>(shape, tile, first, values);
    }
    if (shape.is_gradient != 0) return both_axes<L, InputGradientOf2>(shape, tile, first, values);
    both_axes<L, OutputOf2>(shape, tile, first, values);
  }

  template <class L, class Transform, class Block>
  KINGLET_FUNCTION void both_axes(WinogradShape shape, Tile<typename L::Real> tile, int first,
                                  KINGLET_THREAD Block& values) {
    using Vector = typename L::Vector;
    enum { from = Transform::from, to = Transform::to };
    Vector half_done[to][L::vectors][from];
    for (int i = 0; i < from; ++i) {
      for (int vector = 0; vector < L::vectors; ++vector) {
        Vector x[from];
        Vector y[to];
        KINGLET_UNROLL
        for (int j = 0; j < from; ++j) {
          x[j] = load_feature<L>(tile, first + (i * from + j) * shape.point_pitch, vector);
        }
        Transform::template apply<L>(x, y);
        KINGLET_UNROLL
        for (int j = 0; j < to; ++j) half_done[j][vector][i] = y[j];
      }
    }
    for (int j = 0; j < to; ++j) {
      for (int vector = 0; vector < L::vectors; ++vector) {
        Vector y[to];
        Transform::template apply<L>(half_done[j][vector], y);
        KINGLET_UNROLL
        for (int i = 0; i < to; ++i) values[i][j][vector] = y[i];
      }
    }
  }
};
