// An Epilogue is the last thing done to a result while it is still in a register. Going forward
// that is an activation. Going backward it is a gate: the product with an activation's derivative.
// `extra` is the feature, of values or of masks, that goes with the result.

struct Plain {
  template <class L>
  KINGLET_FUNCTION typename L::Vector apply(Tile<typename L::Real> /*tile*/, int /*extra*/,
                                            int /*vector*/, typename L::Vector value) {
    return value;
  }
};

// A comparison, since a vector maximum would turn NaN into 0 on x86.
struct Rectify {
  template <class L>
  KINGLET_FUNCTION typename L::Vector apply(Tile<typename L::Real> tile, int extra, int vector,
                                            typename L::Vector value) {
    const typename L::Mask closed = value <= L::zero();
    store_bits<L>(tile, extra, vector, closed);
    return L::drop(closed, value);
  }
};

struct RectifyGate {
  template <class L>
  KINGLET_FUNCTION typename L::Vector apply(Tile<typename L::Real> tile, int extra, int vector,
                                            typename L::Vector gradient) {
    return L::drop(load_bits<L>(tile, extra, vector), gradient);
  }
};

struct TanhGate {
  template <class L>
  KINGLET_FUNCTION typename L::Vector apply(Tile<typename L::Real> tile, int extra, int vector,
                                            typename L::Vector gradient) {
    const typename L::Vector output = load_feature<L>(tile, extra, vector);
    return gradient * L::mul_add(L::negate(output), output, L::splat(1));
  }
};

struct SigmoidGate {
  template <class L>
  KINGLET_FUNCTION typename L::Vector apply(Tile<typename L::Real> tile, int extra, int vector,
                                            typename L::Vector gradient) {
    const typename L::Vector output = load_feature<L>(tile, extra, vector);
    return gradient * (output * (L::splat(1) - output));
  }
};

// For any other activation, whose derivative the forward pass has stored.
struct StoredGate {
  template <class L>
  KINGLET_FUNCTION typename L::Vector apply(Tile<typename L::Real> tile, int extra, int vector,
                                            typename L::Vector gradient) {
    return gradient * load_feature<L>(tile, extra, vector);
  }
};

template <class L, class Epilogue>
KINGLET_FUNCTION void store_result(Tile<typename L::Real> tile, Output output, int feature,
                                   int vector, typename L::Vector value) {
  store_feature<L>(tile, output.values + feature, vector,
                   Epilogue::template apply<L>(tile, output.extra + feature, vector, value));
}

// The same for a kernel that steps through many results, which is cheaper than finding each anew.
template <class L>
struct Cursor {
  KINGLET_DEVICE typename L::Real* values;
  Tile<typename L::Real> extra;  // with its features counted from the one that goes with `values`
};

template <class L>
KINGLET_FUNCTION Cursor<L> settled(Cursor<L> cursor) {
  KINGLET_SETTLE(cursor.values);
  KINGLET_SETTLE(cursor.extra.values);
  KINGLET_SETTLE(cursor.extra.masks);
  return cursor;
}

template <class L>
KINGLET_FUNCTION Cursor<L> cursor_at(Tile<typename L::Real> tile, Output output, int feature) {
  const Cursor<L> cursor = {feature_at<L>(tile, output.values + feature),
                            from_feature<L>(tile, output.extra + feature)};
  return settled<L>(cursor);
}

template <class L>
KINGLET_FUNCTION Cursor<L> moved_on(Cursor<L> cursor, int features) {
  cursor.values += features * panel_width<L>();
  cursor.extra = from_feature<L>(cursor.extra, features);
  return settled<L>(cursor);
}

template <class L>
KINGLET_FUNCTION Cursor<L> in_next_panel(Cursor<L> cursor) {
  cursor.values += cursor.extra.panel_values;
  cursor.extra = at_panel<L>(cursor.extra, 1);
  return settled<L>(cursor);
}

template <class L, class Epilogue>
KINGLET_FUNCTION void store_result_at(Cursor<L> cursor, int vector, typename L::Vector value) {
  L::store(cursor.values + vector * L::lanes,
           Epilogue::template apply<L>(cursor.extra, 0, vector, value));
}
