#pragma once

#include <cstddef>
#include <kinglet/detail/data_layout.hpp>
#include <kinglet/detail/elements.hpp>
#include <vector>

namespace kinglet::detail {

template <class Data>
concept FileElements = Contiguous<const Data> && FileElement<typename RowOf<const Data>::Number>;

// A container's shape in full, where a DataLayout keeps only what there is to check.
template <FileElements Data>
std::vector<std::size_t> dimensions_of(const Data& data) {
  if constexpr (requires { data.rows() + data.cols(); }) {
    return {static_cast<std::size_t>(data.rows()), static_cast<std::size_t>(data.cols())};
  } else if constexpr (requires { std::size_t(*data.shape().begin()); }) {
    const auto& shape = data.shape();
    if (shape.begin() == shape.end() && std::size(data) == 0) return {0};  // an empty Array
    return std::vector<std::size_t>(shape.begin(), shape.end());
  } else {
    const DataLayout layout = detail::layout_of(data);
    return std::vector<std::size_t>(layout.dimensions, layout.dimensions + layout.rank);
  }
}

}  // namespace kinglet::detail
