#pragma once

#include <kinglet/traced_vector.hpp>

namespace kinglet::detail {

template <int Size, class Vector>
kinglet::traced::TracedVector<Size> vector_function(VectorFunction function, const Vector& vector) {
  return Tracing::make<Size>(vectors::apply(function, Tracing::open(vector)), {});
}

template <class Type>
concept VectorOrCondition = traced_size<Type> > 0;

}  // namespace kinglet::detail

// The operations on traced vectors that are not element-wise.
namespace kinglet::traced {

/// Elements `Begin` to `End - 1`.
template <int Begin, int End, int N, int Size = (Begin < End ? End - Begin : 1)>
TracedVector<Size> slice(const TracedVector<N>& vector) {
  static_assert(0 <= Begin && Begin < End && End <= N,
                "slice<Begin, End> needs 0 <= Begin < End <= the size of the vector");
  return detail::Tracing::make<Size>(
      detail::vectors::slice(detail::Tracing::open(vector), Begin, Size), {});
}

/// The parts one after another. A number is one element.
template <class... Parts>
  requires detail::TracedOperands<Parts...>
TracedVector<(detail::broadcast_size<Parts> + ...)> concat(const Parts&... parts) {
  return detail::Tracing::make<(detail::broadcast_size<Parts> + ...)>(
      detail::vectors::concat({detail::Tracing::open(parts)...}), {});
}

template <detail::VectorOrCondition Vector>
TracedVector<1> sum(const Vector& vector) {
  return detail::vector_function<1>(detail::VectorFunction::sum, vector);
}

template <detail::VectorOrCondition Vector>
TracedVector<1> mean(const Vector& vector) {
  return traced::sum(vector) / detail::traced_size<Vector>;
}

/// The largest element. Of equal ones, the first gets the derivative.
template <int N>
TracedVector<1> max(const TracedVector<N>& vector) {
  return detail::vector_function<1>(detail::VectorFunction::max, vector);
}

template <int N>
TracedVector<1> logsumexp(const TracedVector<N>& vector) {
  return detail::vector_function<1>(detail::VectorFunction::logsumexp, vector);
}

/// The element at `index`, a label or an action; NaN if there is none.
template <int N, int IndexSize>
TracedVector<1> pick(const TracedVector<N>& vector, const TracedVector<IndexSize>& index) {
  static_assert(IndexSize == 1, "the index of pick must have the size 1");
  return detail::Tracing::make<1>(
      detail::vectors::pick(detail::Tracing::open(vector), detail::Tracing::open(index).elements),
      {});
}

template <int N>
TracedVector<N> softmax(const TracedVector<N>& vector) {
  return detail::vector_function<N>(detail::VectorFunction::softmax, vector);
}

template <int N>
TracedVector<N> log_softmax(const TracedVector<N>& vector) {
  return detail::vector_function<N>(detail::VectorFunction::log_softmax, vector);
}

/// The same value, with no derivative.
template <int N>
TracedVector<N> detach(const TracedVector<N>& vector) {
  return detail::vector_function<N>(detail::VectorFunction::detach, vector);
}

/// Of each element of `of` by element `index` of `by`, which `of` was computed from.
template <int N, int M>
TracedVector<N> derivative(const TracedVector<N>& of, const TracedVector<M>& by, Count index) {
  const detail::AnyVector result = detail::Tracing::open(of);
  return detail::Tracing::make<N>(
      detail::vectors::derivative(result, detail::Tracing::open(by), index), {result.elements});
}

/// Of a vector of size 1 by every element of `by`, at the cost of one backward pass.
template <int N, int M>
TracedVector<M> gradient(const TracedVector<N>& of, const TracedVector<M>& by) {
  static_assert(N == 1,
                "gradient takes a vector of size 1; use sum(v) or v[i], or derivative(v, x, i)");
  const detail::Traced result = detail::Tracing::open(of).elements;
  return detail::Tracing::make<M>(detail::vectors::gradient(result, detail::Tracing::open(by)),
                                  {result});
}

}  // namespace kinglet::traced

namespace kinglet {

/// Standard normal numbers, new for each sample and at each use of the objective.
template <int N>
TracedVector<N> normal_noise() {
  return detail::vector_function<N>(detail::VectorFunction::normal_noise, TracedVector<N>());
}

/// The same, uniform in [0, 1).
template <int N>
TracedVector<N> uniform_noise() {
  return detail::vector_function<N>(detail::VectorFunction::uniform_noise, TracedVector<N>());
}

namespace traced {
using kinglet::normal_noise;
using kinglet::uniform_noise;
}  // namespace traced

}  // namespace kinglet
