// A sum of vectors in two levels, which loses far less over a long run than a straight one.

enum { terms_per_run = 64 };

template <class L>
struct RunningSum {
  typename L::Vector finished;
  typename L::Vector recent;
  int terms;
};

template <class L>
KINGLET_FUNCTION RunningSum<L> empty_sum() {
  return RunningSum<L>{L::zero(), L::zero(), 0};
}

template <class L>
KINGLET_FUNCTION void add_to_sum(KINGLET_THREAD RunningSum<L>* sum, typename L::Vector term) {
  sum->recent = sum->recent + term;
  if (++sum->terms < terms_per_run) return;
  sum->finished = sum->finished + sum->recent;
  sum->recent = L::zero();
  sum->terms = 0;
}

template <class L>
KINGLET_FUNCTION typename L::Vector total_of(KINGLET_THREAD const RunningSum<L>* sum) {
  return sum->finished + sum->recent;
}

// The same for all vectors of a panel, which then reads its memory in order. Add each term to
// `recent` and count it; after a last finish_run, `finished` has the sums.
template <class L>
struct PanelSum {
  typename L::Vector finished[L::vectors];
  typename L::Vector recent[L::vectors];
  int terms;
};

template <class L>
KINGLET_FUNCTION PanelSum<L> empty_panel_sum() {
  PanelSum<L> sum;
  KINGLET_UNROLL
  for (int vector = 0; vector < L::vectors; ++vector) {
    sum.finished[vector] = sum.recent[vector] = L::zero();
  }
  sum.terms = 0;
  return sum;
}

template <class L>
KINGLET_FUNCTION void finish_run(KINGLET_THREAD PanelSum<L>* sum) {
  KINGLET_UNROLL
  for (int vector = 0; vector < L::vectors; ++vector) {
    sum->finished[vector] = sum->finished[vector] + sum->recent[vector];
    sum->recent[vector] = L::zero();
  }
  sum->terms = 0;
}

template <class L>
KINGLET_FUNCTION void count_term(KINGLET_THREAD PanelSum<L>* sum) {
  if (++sum->terms == terms_per_run) finish_run<L>(sum);
}
