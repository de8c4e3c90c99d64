#include "src/training/ranks.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "src/base/fail.hpp"

namespace kinglet::detail {
namespace {

struct Message {
  Tally tally = {};
  std::uint64_t error_length = 0;
  bool is_leaving = false;
  int depth = 0;
};

std::vector<Message> gather(Collective& collective, const Message& mine) {
  std::vector<Message> all(static_cast<std::size_t>(collective.size));
  collective.gather(&mine, all.data(), sizeof(mine));
  const auto leaving = std::ranges::find(all, true, &Message::is_leaving);
  if (leaving != all.end()) collective.departed = static_cast<int>(leaving - all.begin());
  return all;
}

struct Failure {
  std::string text;
  bool is_error = false;  // and not some other exception, which keeps its type on its own rank
};

Failure describe(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
    return {};
  } catch (const Error& error) {
    return {error.what(), true};
  } catch (const std::exception& other) {
    return {other.what()};
  } catch (...) {
    return {"an exception that is no std::exception"};
  }
}

void throw_first_failure(const Ranks& ranks, const std::vector<Message>& all, Failure own,
                         const std::exception_ptr& failure) {
  const auto first =
      std::ranges::find_if(all, [](const Message& each) { return each.error_length > 0; });
  if (first == all.end()) return;
  own.text.resize(first->error_length);
  ranks.broadcast(std::as_writable_bytes(std::span(own.text)),
                  static_cast<int>(first - all.begin()));
  if (failure && !own.is_error) std::rethrow_exception(failure);
  throw Error(own.text);
}

Tally sum_tallies(std::string_view call, const std::vector<Message>& all, int own_rank) {
  Tally sum;
  const Tally& first = all.front().tally;
  for (int rank = 0; rank < std::ssize(all); ++rank) {
    const Tally& tally = all[static_cast<std::size_t>(rank)].tally;
    if (tally.settings.value != first.settings.value) {
      fail(
          "{}: ranks 0 and {} disagree; all must make the same calls in the same order, with the "
          "same network, loss, optimizer, frozen layers and options",
          call, rank);
    }
    if (rank == own_rank) sum.samples_before = sum.samples;
    sum.samples += tally.samples;
    sum.ignored += tally.ignored;
    sum.weight += tally.weight;
    sum.loss += tally.loss;
    sum.correct += tally.correct;
    sum.stops += tally.stops;
    if (tally.parameters.value != first.parameters.value) sum.parameters_differ = true;
  }
  return sum;
}

}  // namespace

void Ranks::broadcast(std::span<std::byte> bytes, int from) const {
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), std::size_t{1} << 30);
    collective->broadcast(bytes.data(), static_cast<int>(size), from);
    bytes = bytes.subspan(size);
  }
}

Tally Ranks::exchange(std::string_view call, Tally mine, const std::exception_ptr& failure) const {
  Collective& ranks = *collective;
  if (const std::exception_ptr settlement = ranks.settlement) {
    if (ranks.depth == ranks.settled_depth) ranks.settlement = nullptr;
    std::rethrow_exception(settlement);
  }
  Failure own = describe(failure);
  if (failure) own.text = fmt::format("rank {}: {}", ranks.rank, own.text);
  mine.settings.add(ranks.depth).add_bytes(std::as_bytes(std::span(call)));
  std::vector<Message> all;
  if (ranks.departed < 0) all = gather(ranks, {mine, own.text.size(), false, ranks.depth});
  if (ranks.departed >= 0) {
    if (failure) std::rethrow_exception(failure);
    fail("{}: rank {} has left: its Mpi was destroyed, perhaps by an exception", call,
         ranks.departed);
  }

  try {
    throw_first_failure(*this, all, own, failure);
    return sum_tallies(call, all, ranks.rank);
  } catch (...) {
    ranks.settled_depth = std::ranges::min(all, {}, &Message::depth).depth;
    if (ranks.settled_depth < ranks.depth) ranks.settlement = std::current_exception();
    throw;
  }
}

void leave(Collective& collective) noexcept {
  try {
    if (collective.departed < 0) gather(collective, {.is_leaving = true});
  } catch (...) {
    collective.departed = collective.rank;  // the others are out of reach
  }
}

}  // namespace kinglet::detail
