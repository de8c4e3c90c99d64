#include "tests/standins/races.hpp"

namespace kinglet::standin {

void RaceFinder::begin_warp(std::size_t index, int barriers_passed) {
  running_ = {static_cast<int>(index), static_cast<int>(index / (launch_.block_size / lanes)),
              barriers_passed};
}

bool RaceFinder::is_concurrent(Visitor other) const {
  return other.warp >= 0 && other.warp != running_.warp &&
         (other.block != running_.block || other.barriers_passed == running_.barriers_passed);
}

void RaceFinder::access(std::size_t buffer, const void* address, std::size_t bytes, bool is_store) {
  constexpr std::size_t word_bytes = 4;
  const auto offset = static_cast<std::size_t>(static_cast<const unsigned char*>(address) -
                                               launch_.buffers[buffer]->data());
  std::vector<Word>& words = words_[buffer];
  const std::size_t end = (offset + bytes + word_bytes - 1) / word_bytes;
  if (words.size() < end) words.resize(end);
  for (std::size_t index = offset / word_bytes; index < end; ++index) {
    Word& word = words[index];
    const Visitor other = is_store && is_concurrent(word.reader) ? word.reader : word.writer;
    if (is_concurrent(other) && first_race_.empty()) {
      first_race_ = "warps " + std::to_string(other.warp) + " and " +
                    std::to_string(running_.warp) + " race for byte " + std::to_string(offset) +
                    " of argument " + std::to_string(buffer) + ", with no barrier between them";
    }
    // Warps run in turn, so a reader that is concurrent now is so for whoever this one would be.
    if (is_store) {
      word.writer = running_;
    } else if (!is_concurrent(word.reader)) {
      word.reader = running_;
    }
  }
}

}  // namespace kinglet::standin
