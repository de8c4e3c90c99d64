#include "src/model/layout_check.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "src/base/fail.hpp"
#include "src/base/shape_text.hpp"

namespace kinglet::detail {
namespace {

using Dimensions = std::span<const std::size_t>;

// Whether some of the last of `dimensions`, at least one, hold `size` values together.
template <class Range>
bool has_block_of(const Range& dimensions, std::size_t size) {
  std::size_t block = 1;
  for (auto next = dimensions.end(); next != dimensions.begin() && block <= size;) {
    block *= static_cast<std::size_t>(*--next);
    if (block == size) return true;
  }
  return false;
}

// Whether, within one sample, `coarse` is `fine` with some neighbouring dimensions merged.
template <class Coarse, class Fine>
bool merges(const Coarse& coarse, const Fine& fine, std::size_t sample_size) {
  std::size_t block = 1;
  for (auto next = coarse.end(); next != coarse.begin();) {
    block *= static_cast<std::size_t>(*--next);
    if (block >= sample_size) break;
    if (block > 1 && !has_block_of(fine, block)) return false;
  }
  return true;
}

// [N][784], [N][28][28] and [N][28][28][1] all hold samples of 1x28x28; [N][8][3] holds none of
// 3x8.
bool holds_samples(Dimensions data, Shape sample) {
  const auto size = static_cast<std::size_t>(sample.size());
  if (size == 1 && std::ranges::count(data, 1U) + 1 >= std::ssize(data)) return true;
  return has_block_of(data, size) && (merges(data, sample, size) || merges(sample, data, size));
}

std::string_view likely_cause(Dimensions data, Shape sample) {
  std::vector<std::size_t> moved(data.begin(), data.end());
  const auto rank = static_cast<std::size_t>(sample.rank);
  if (rank > 1 && moved.size() >= rank) {
    std::rotate(moved.end() - sample.rank, moved.end() - 1, moved.end());
    if (holds_samples(moved, sample)) return "; it seems to be transposed, with channels last";
  }
  moved.assign(data.rbegin(), data.rend());
  return holds_samples(moved, sample) ? "; it seems to be transposed" : "";
}

}  // namespace

void check_contiguous(Argument argument, const DataLayout& layout) {
  if (layout.order != DataLayout::Order::scattered) return;
  fail("{}: the layout of {}, a {}x{} view, is not contiguous; copy it into a matrix of its own",
       argument.call, argument.name, layout.dimensions[0], layout.dimensions[1]);
}

void check_layout(Argument argument, const DataLayout& layout, Shape sample) {
  check_contiguous(argument, layout);
  if (layout.rank < 2) return;
  const Dimensions data(layout.dimensions, layout.rank);
  if (layout.order == DataLayout::Order::column_major) {
    if (data[0] == static_cast<std::size_t>(sample.size())) return;
    fail(
        "{}: {} is a {} matrix in column-major layout, so each column is read as a sample, but a "
        "sample has {} values; make it row-major with a sample in each row, or transpose it",
        argument.call, argument.name, join(data, "x"), sample.size());
  }
  if (holds_samples(data, sample)) return;
  fail(
      "{}: {} has the shape {}, but the layout must be Nx{}: row-major, sample first, channels "
      "first{}",
      argument.call, argument.name, join(data, "x"), join(sample, "x"), likely_cause(data, sample));
}

void check_frames(Argument argument, const DataLayout& layout, std::size_t channels) {
  check_contiguous(argument, layout);
  if (layout.rank < 2) return;
  const Dimensions data(layout.dimensions, layout.rank);
  const bool is_by_columns = layout.order == DataLayout::Order::column_major;
  if (is_by_columns ? data[0] == channels : holds_samples(data, {static_cast<int>(channels)}))
    return;
  fail("{}: {} has the shape {}{}, but must hold one frame of {} channels after another",
       argument.call, argument.name, join(data, "x"),
       is_by_columns ? " in column-major layout" : "", channels);
}

void check_samples(Argument argument, std::size_t size, const DataLayout& layout, Shape sample,
                   std::size_t count) {
  if (size != 0) check_layout(argument, layout, sample);
  const auto each = static_cast<std::size_t>(sample.size());
  if (size % each != 0) {
    fail("{}: {} holds {} values, which is no multiple of the {} in one sample; x holds {} samples",
         argument.call, argument.name, size, each, count);
  }
  if (size / each != count) {
    fail("{}: x holds {} samples but {} holds {} ({} values where {} are needed)", argument.call,
         count, argument.name, size / each, size, count * each);
  }
}

template <class T>
void check_apart(Argument argument, const OutputValues<T>& output, std::string_view other_name,
                 std::span<const T> other) {
  const std::less<const T*> before;
  if (output.size == 0 || other.empty() || !before(output.start, other.data() + other.size()) ||
      !before(other.data(), output.start + output.size)) {
    return;
  }
  fail("{}: {} overlaps {}; give it memory of its own", argument.call, argument.name, other_name);
}

template void check_apart(Argument, const OutputValues<float>&, std::string_view,
                          std::span<const float>);
template void check_apart(Argument, const OutputValues<double>&, std::string_view,
                          std::span<const double>);

}  // namespace kinglet::detail
