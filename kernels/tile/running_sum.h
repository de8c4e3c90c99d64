// A sum of vectors in two levels, which loses far less over a long run than a straight one.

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
  enum { terms_per_run = 64 };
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
