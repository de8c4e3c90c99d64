// One direction of an Lstm or a Gru. No sample needs another, so an item loops over all the steps.
// Those who share the item each take every so many rows.

// A frame of features for each step, in the order in which the steps are taken. With a stride of 0,
// one frame serves them all.
struct Frames {
  int first;
  int stride;
};

// Features as [channel][time]: where the step that is taken first stands, and the way to the next.
struct Series {
  int first;
  int pitch;
  int direction;  // 0 for a result of the last step only
};

struct Recurrence {
  int is_lstm;
  int inputs;
  int hidden;
  int steps;
  Frames gates;
  Frames states;  // the input of a step, then the state before it; one more frame than steps
  FrameProducts products;

  // The tile, from the first vector of an item on.
  template <class L>
  KINGLET_FUNCTION Tile<typename L::Real> part(Recurrence self, Tile<typename L::Real> tile,
                                               Item item) {
    tile.values += item.x * self.products.vectors * L::lanes;
    return tile;
  }

  template <class L>
  KINGLET_FUNCTION CellStep<L> cell(Recurrence self, Tile<typename L::Real> tile, int step) {
    const int state = self.states.first + step * self.states.stride + self.inputs;
    const CellStep<L> first = {feature_at<L>(tile, self.gates.first + step * self.gates.stride),
                               feature_at<L>(tile, state),
                               feature_at<L>(tile, state + self.states.stride),
                               self.hidden * panel_width<L>()};
    return first;
  }

  // To the gates of one step and `count` features of its states, during the products with so many
  // columns of the weights. Not for half of a panel: the other belongs in another thread's cache.
  template <class L>
  KINGLET_FUNCTION Lookahead<L> ahead(Recurrence self, Tile<typename L::Real> tile, int step,
                                      int state, int count, int columns) {
    const int width = self.products.vectors < L::vectors ? 0 : panel_width<L>();
    const int terms =
        ((3 + self.is_lstm) * self.hidden * columns + L::product_rows - 1) / L::product_rows;
    const Lookahead<L> runs = {
        {feature_at<L>(tile, self.gates.first + step * self.gates.stride),
         feature_at<L>(tile, self.states.first + step * self.states.stride + state)},
        {self.gates.stride * width / terms, count * width / terms}};
    return runs;
  }
};

template <class L>
KINGLET_FUNCTION CellStep<L> shifted(CellStep<L> step, int values) {
  const CellStep<L> other = {step.gates + values, step.before + values, step.after + values,
                             step.apart};
  return other;
}

// Item: x is a part of a panel's vectors.
struct ScanForward {
  enum { per_panel = 1, has_epilogue = 0 };

  Recurrence scan;
  Series source;
  Series output;
  int initial_state;  // among the parameters, or -1 for zeros

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ScanForward self, Tile<typename L::Real> whole, Item item) {
    take_steps<L>(self, self.scan.products, whole, item);
  }

  template <class L, class Products>
  KINGLET_FUNCTION void take_steps(ScanForward self, Products products,
                                   Tile<typename L::Real> whole, Item item) {
    const Recurrence scan = self.scan;
    const Tile<typename L::Real> tile = Recurrence::part<L>(scan, whole, item);
    const int vectors = smaller(scan.products.vectors, L::vectors);
    for (int row = KINGLET_SHARE; row < (scan.is_lstm + 1) * scan.hidden; row += KINGLET_SHARERS) {
      const typename L::Vector value =
          self.initial_state < 0 ? L::zero() : L::splat(tile.parameters[self.initial_state + row]);
      for (int vector = 0; vector < vectors; ++vector) {
        store_feature<L>(tile, scan.states.first + scan.inputs + row, vector, value);
      }
    }
    for (int step = 0; step < scan.steps; ++step) {
      const int frame = scan.states.first + step * scan.states.stride;
      for (int row = KINGLET_SHARE; row < scan.inputs; row += KINGLET_SHARERS) {
        const int x = self.source.first + row * self.source.pitch + step * self.source.direction;
        for (int vector = 0; vector < vectors; ++vector) {
          store_feature<L>(tile, frame + row, vector, load_feature<L>(tile, x, vector));
        }
      }
      Lookahead<L> ahead = Recurrence::ahead<L>(scan, tile, smaller(step + 1, scan.steps - 1), 0,
                                                scan.states.stride, scan.inputs + scan.hidden);
      KINGLET_BARRIER();
      Products::template run<L>(products, tile, frame, scan.gates.first + step * scan.gates.stride,
                                ahead);
      KINGLET_BARRIER();
      const CellStep<L> first = Recurrence::cell<L>(scan, tile, step);
      for (int unit = KINGLET_SHARE; unit < scan.hidden; unit += KINGLET_SHARERS) {
        const int y = self.output.first + unit * self.output.pitch + step * self.output.direction;
        for (int vector = 0; vector < vectors; ++vector) {
          const CellStep<L> cell = shifted<L>(first, unit * panel_width<L>() + vector * L::lanes);
          const typename L::Vector hidden =
              scan.is_lstm != 0 ? lstm_forward<L>(cell) : gru_forward<L>(cell);
          L::store(cell.after, hidden);
          L::prefetch(feature_at<L>(tile, y + self.output.direction) + vector * L::lanes);
          store_feature<L>(tile, y, vector, hidden);
        }
      }
    }
  }
};

// Back through time. It leaves the gradient of each step's sums, from which other kernels find
// those of the weights and the input, and in `carry` that of the initial state. Item: as
// ScanForward's.
struct ScanBackward {
  enum { per_panel = 1, has_epilogue = 0 };

  Recurrence scan;
  Series output_gradient;
  int sums_gradient;  // frames like those of the gates
  int carry;

  template <class L, class Epilogue>
  KINGLET_FUNCTION void run(ScanBackward self, Tile<typename L::Real> whole, Item item) {
    take_steps<L>(self, self.scan.products, whole, item);
  }

  template <class L, class Products>
  KINGLET_FUNCTION void take_steps(ScanBackward self, Products products,
                                   Tile<typename L::Real> whole, Item item) {
    const Recurrence scan = self.scan;
    const Series given = self.output_gradient;
    const Tile<typename L::Real> tile = Recurrence::part<L>(scan, whole, item);
    const int vectors = smaller(scan.products.vectors, L::vectors);
    for (int row = KINGLET_SHARE; row < (scan.is_lstm + 1) * scan.hidden; row += KINGLET_SHARERS) {
      for (int vector = 0; vector < vectors; ++vector) {
        store_feature<L>(tile, self.carry + row, vector, L::zero());
      }
    }
    for (int step = scan.steps - 1; step >= 0; --step) {
      KINGLET_BARRIER();
      const int frame = self.sums_gradient + step * scan.gates.stride;
      const bool is_read = given.direction != 0 || step == scan.steps - 1;
      const CellStep<L> first = Recurrence::cell<L>(scan, tile, step);
      for (int unit = KINGLET_SHARE; unit < scan.hidden; unit += KINGLET_SHARERS) {
        const int dy = given.first + unit * given.pitch + step * given.direction;
        for (int vector = 0; vector < vectors; ++vector) {
          const int place = unit * panel_width<L>() + vector * L::lanes;
          KINGLET_DEVICE typename L::Real* const carry = feature_at<L>(tile, self.carry) + place;
          KINGLET_DEVICE typename L::Real* const of_sums = feature_at<L>(tile, frame) + place;
          typename L::Vector of_hidden = L::load(carry);
          L::prefetch(feature_at<L>(tile, dy - given.direction) + vector * L::lanes);
          if (is_read) of_hidden = of_hidden + load_feature<L>(tile, dy, vector);
          if (scan.is_lstm != 0) {
            lstm_backward<L>(shifted<L>(first, place), of_hidden, carry, of_sums);
          } else {
            gru_backward<L>(shifted<L>(first, place), of_hidden, carry, of_sums);
          }
        }
      }
      // An Lstm reads c again, and a Gru h.
      Lookahead<L> ahead =
          Recurrence::ahead<L>(scan, tile, step - smaller(step, 1),
                               scan.inputs + scan.is_lstm * scan.hidden, scan.hidden, scan.hidden);
      KINGLET_BARRIER();
      Products::template run<L>(products, tile, frame, self.carry, ahead);
    }
  }
};
