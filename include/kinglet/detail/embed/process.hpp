#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <kinglet/detail/embed/arguments.hpp>
#include <kinglet/detail/embed/program.hpp>
#include <kinglet/detail/float_mode.hpp>
#include <kinglet/detail/stream_check.hpp>
#include <type_traits>

// The part of <kinglet/embed.hpp> that runs a network as a stream.
namespace kinglet {
namespace detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// A network that cannot stream gets one error, and stands in as one that does nothing.
template <class Net, class T>
using StreamProgram =
    ProgramFor<std::conditional_t<stream_verdict<Net>.result.refused, Chain<Input<1, 1>>, Net>, T,
               stream_block>;

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace detail::embedded

namespace embed {
inline namespace KINGLET_EMBED_ARCHITECTURE {

/// What a stream remembers, and the memory that `process` works in. `state = {}` resets it.
template <Network Net, class T = float>
  requires std::same_as<T, float> || std::same_as<T, double>
struct State {
  static_assert((detail::check_stream<Net>(), true));

  alignas(64) T values[detail::embedded::StreamProgram<Net, T>::state_size +
                       detail::embedded::StreamProgram<Net, T>::size] = {};
};

/// Writes the outputs of the frames in `x` to `y`, as a Stream does. The arguments and the result
/// are as for `predict`, with a frame for a sample. `stored` must not change until a reset.
template <Network Net, detail::embedded::Numbers Stored, class T,
          detail::embedded::Numbers X = std::initializer_list<T>, detail::embedded::Numbers Y>
bool process(const Stored& stored, State<Net, T>& state, const X& x, Y&& y) noexcept {
  namespace in = detail::embedded;
  using Program = in::StreamProgram<Net, T>;
  if constexpr (detail::stream_verdict<Net>.result.refused) {
    return false;
  } else {
    constexpr std::size_t inputs = detail::ShapesOf<Net>::input[0];
    constexpr std::size_t outputs = detail::ShapesOf<Net>::output[0];
    static_assert(in::fixed_size<X> % inputs == 0, "x must hold whole frames");
    static_assert(in::sizes_agree<X, Y>(inputs, outputs), "y must hold a frame for each in x");
    if (!in::check_arguments<T, Program::stored_count, true>(stored, x, y, inputs, outputs))
      return false;

    constexpr std::size_t block = detail::sample::block_frames;
    const std::size_t count = in::count_in(x, inputs) / inputs;
    const detail::KernelMode mode;
    for (std::size_t done = 0; done < count; done += block) {
      const auto frames = static_cast<int>(count - done < block ? count - done : block);
      Program::run(in::first_number(stored), in::first_number(x) + done * inputs,
                   in::first_number(y) + done * outputs, state.values + Program::state_size,
                   detail::sample::Frames<T>::of(state.values, frames, Program::lanes));
    }
    return true;
  }
}

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace embed
}  // namespace kinglet
