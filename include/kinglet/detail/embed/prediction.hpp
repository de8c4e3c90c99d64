#pragma once

#include <cstddef>
#include <cstdint>
#include <kinglet/detail/embed/arguments.hpp>
#include <kinglet/detail/embed/program.hpp>
#include <kinglet/detail/float_mode.hpp>
#include <type_traits>

// Checks a call of kinglet::embed::predict, and gives each of its samples to a Program.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

template <const auto& Values>
struct Constants {
  using Real = NumberOf<std::remove_reference_t<decltype(Values)>>;
  static constexpr const auto& values = Values;
};

template <class Net, class T, class Known = void>
class Prediction {
  using L = WidestLanes<T>;
  using One = ProgramFor<Net, T, one_sample, Known>;
  static constexpr int pitch = panel_samples(steps_of<L, Net, one_sample>, L::lanes, sizeof(T));
  using Many = std::conditional_t<pitch == 0, One, Program<L, Net, pitch, Known>>;

  template <class Chosen, class... Block>
  KINGLET_FUNCTION void run_program(const T* stored, const T* x, T* y, T* memory, Block... block) {
    Chosen::run(stored, x, y, memory, block...);
  }
  template <class Chosen, class... Block>
  KINGLET_FUNCTION void run_program(const T* stored, const T* x, T* y, std::nullptr_t /*memory*/,
                                    Block... block) {
    Chosen::run_on_stack(stored, x, y, block...);
  }

 public:
  static constexpr std::size_t stored_count = One::stored_count;
  static constexpr std::int64_t size = sample::greater(One::size, Many::size);

  // `memory` has `size` values. Without it they are on the stack.
  template <class Stored, class X, class Y, class Memory = std::nullptr_t>
  KINGLET_FUNCTION bool run(const Stored& stored, const X& x, Y& y, Memory memory = nullptr) {
    constexpr std::size_t inputs = Net::input_size;
    constexpr std::size_t outputs = Net::output_size;
    static_assert(fixed_size<X> % inputs == 0, "x must hold whole samples of Net::input_size");
    static_assert(sizes_agree<X, Y>(inputs, outputs),
                  "y must hold Net::output_size values for each sample in x");
    if (!check_arguments<T, stored_count, is_embeddable<Net>>(stored, x, y, inputs, outputs)) {
      return false;
    }
    const T* const values = std::is_void_v<Known> ? first_number(stored) : nullptr;
    const T* from = first_number(x);
    T* to = first_number(y);
    std::size_t left = count_in(x, inputs) / inputs;
    const KernelMode mode;
    // A panel that is mostly empty costs more than its samples do one by one.
    constexpr std::size_t full = pitch;
    constexpr std::size_t least = full - full / 4;
    if constexpr (pitch != 0 && may_hold<X>(least, inputs) && may_hold<Y>(least, outputs)) {
      while (left >= least) {
        const std::size_t count = left < full ? left : full;
        run_program<Many>(values, from, to, memory, Panel<pitch>{static_cast<int>(count)});
        from += count * inputs;
        to += count * outputs;
        left -= count;
      }
    }
    for (; left > 0; --left, from += inputs, to += outputs) {
      run_program<One>(values, from, to, memory);
    }
    return true;
  }
};

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
