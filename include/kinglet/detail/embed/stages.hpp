#pragma once

#include <cstdint>
#include <kinglet/activations.hpp>
#include <kinglet/chain.hpp>
#include <kinglet/detail/embed/layers.hpp>
#include <kinglet/detail/embed/value.hpp>
#include <type_traits>

// A network as nested types. Each stage holds the one before it, has the Cursor `after` it, and
// runs the network so far.
namespace kinglet::detail::embedded {
inline namespace KINGLET_EMBED_ARCHITECTURE {

// Layers write to two buffers in turn. Each open Residual keeps its input in `skips`.
template <class T>
struct Memory {
  const T* parameters;
  const T* fixed;
  T* sides[2];
  T* scratch;
  T* skips;
};

struct Cursor {
  Shape shape;
  int side = 0;
  std::int64_t parameters = 0;
  std::int64_t fixed = 0;
  std::int64_t skips = 0;

  // The most that each buffer has held so far.
  std::int64_t side_sizes[2] = {};
  std::int64_t scratch_size = 0;
  std::int64_t skips_size = 0;

  [[nodiscard]] constexpr int size() const { return static_cast<int>(shape.size()); }
};

template <class L, class Entry>
struct InputStage {
  static constexpr Cursor after{.shape = Entry::shape, .side_sizes = {Entry::shape.size(), 0}};
  static void run(const Memory<typename L::Real>& /*memory*/) {}
};

template <class Before, class Layer>
struct Place {
  static constexpr auto spec = Layer::spec;
  static constexpr Shape input = Before::after.shape;
  static constexpr Shape output = spec.infer(input).output;
  static constexpr bool has_relu = std::is_same_v<typename Layer::Function, Relu>;
};

template <class L, class Before, class Layer>
struct LayerStage {
  using Here = Place<Before, Layer>;
  using Kernel = LayerKernel<L, std::remove_cv_t<decltype(Layer::spec)>, Here>;
  using Function = typename Layer::Function;

  static constexpr Cursor after = [] {
    Cursor at = Before::after;
    at.shape = Here::output;
    at.parameters += Layer::spec.infer(Here::input).parameters;
    at.fixed += Kernel::fixed_count;
    if (Kernel::writes) at.side = 1 - at.side;
    at.side_sizes[at.side] = single::greater(at.side_sizes[at.side], at.shape.size());
    at.scratch_size = single::greater(at.scratch_size, Kernel::scratch);
    return at;
  }();

  static void run(const Memory<typename L::Real>& memory) {
    Before::run(memory);
    if constexpr (Kernel::writes) {
      Kernel::run({memory.parameters + Before::after.parameters, memory.fixed + Before::after.fixed,
                   memory.sides[Before::after.side], memory.sides[after.side], memory.scratch});
    }
    if constexpr (!std::is_void_v<Function> && !std::is_same_v<Function, Identity> &&
                  !(Here::has_relu && Kernel::can_rectify)) {
      constexpr int size = after.size();
      apply_functor<L, Function>(memory.sides[after.side], size);
    }
  }
};

template <class L, class Before>
struct ForkStage {
  static constexpr int size = Before::after.size();
  static constexpr Cursor after = [] {
    Cursor at = Before::after;
    at.skips += single::round_up(size, L::lanes);
    at.skips_size = single::greater(at.skips_size, at.skips);
    return at;
  }();

  static void run(const Memory<typename L::Real>& memory) {
    Before::run(memory);
    copy_buffer<L>(memory.sides[after.side], memory.skips + Before::after.skips, size);
  }
};

template <class L, class Before>
struct JoinStage {
  static constexpr int size = Before::after.size();
  static constexpr Cursor after = [] {
    Cursor at = Before::after;
    at.skips -= single::round_up(size, L::lanes);
    return at;
  }();

  static void run(const Memory<typename L::Real>& memory) {
    Before::run(memory);
    add_buffer<L>(memory.skips + after.skips, memory.sides[after.side], size);
  }
};

template <class L, class Before, class... Layers>
struct Append : std::type_identity<Before> {};

template <class L, class Before, class Layer, class... Rest>
struct Append<L, Before, Layer, Rest...> : Append<L, LayerStage<L, Before, Layer>, Rest...> {};

template <class L, class Before, class... Body, class... Rest>
struct Append<L, Before, Residual<Body...>, Rest...>
    : Append<L, JoinStage<L, typename Append<L, ForkStage<L, Before>, Body...>::type>, Rest...> {};

template <class L, class First, class... Layers>
Append<L, InputStage<L, First>, Layers...> stages_of(const Chain<First, Layers...>* network);

template <class Net, class T>
struct Program {
  using L = XsimdLanes<T>;
  using Last = typename decltype(embedded::stages_of<L>(static_cast<const Net*>(nullptr)))::type;

  static constexpr Cursor end = Last::after;
  static constexpr std::int64_t second_side = single::buffer_size(end.side_sizes[0], L::lanes);
  static constexpr std::int64_t scratch =
      second_side + single::buffer_size(end.side_sizes[1], L::lanes);
  static constexpr std::int64_t skips = scratch + single::buffer_size(end.scratch_size, L::lanes);
  static constexpr std::int64_t size = skips + end.skips_size + single::vectors_overread * L::lanes;
  static_assert(size <= largest_size, "the network's layers are too large for kinglet::embed");

  // Never inlined, so that none of its arithmetic moves out of the caller's KernelMode.
  [[gnu::noinline]] static void run(const T* stored, const T* x, T* y, T* values) {
    const Memory<T> memory{stored,
                           stored + Net::parameter_count,
                           {values, values + second_side},
                           values + scratch,
                           values + skips};
    copy_exactly<L>(x, values, static_cast<int>(Net::input_size));
    Last::run(memory);
    copy_exactly<L>(memory.sides[end.side], y, static_cast<int>(Net::output_size));
  }
};

}  // namespace KINGLET_EMBED_ARCHITECTURE
}  // namespace kinglet::detail::embedded
