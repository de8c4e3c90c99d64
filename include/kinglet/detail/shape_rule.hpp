#pragma once

#include <cstdint>
#include <kinglet/detail/shape.hpp>

namespace kinglet::detail {

// Why a layer cannot stand where it does. At run time, "its input", "the kernel", "the
// result" and "the earlier results" in the text get their sizes: "its 6x4x4 input".
struct Reason {
  const char* text;
};

template <class... Where>
inline constexpr bool allowed = false;

// A static_assert takes only a literal, so each Reason has its own, found by the Reason's address.
template <const Reason* Why>
struct Refusal;

#define KINGLET_REASON(name, literal)            \
  inline constexpr Reason name{literal};         \
  template <>                                    \
  struct Refusal<&name> {                        \
    template <class... Where>                    \
    static constexpr void report() {             \
      static_assert(allowed<Where...>, literal); \
    }                                            \
  }

// What a layer's shape rule, `Inferred infer(Shape input) const`, returns: a shape or a reason.
struct Inferred {
  constexpr Inferred(Shape shape, std::int64_t parameter_count = 0)
      : output(shape), parameters(parameter_count) {}
  constexpr Inferred(const Reason& why, Shape misfit_shape = {}, Shape earlier_branches = {})
      : output(earlier_branches), refused(true), reason(&why), misfit(misfit_shape) {}

  Shape output;  // in a refusal, what the branches before the one that does not fit give
  std::int64_t parameters = 0;
  bool refused = false;  // under its sanitizers, GCC cannot compare `reason` with null
  const Reason* reason = nullptr;
  Shape misfit;  // the kernel or the result that the reason speaks of
};

KINGLET_REASON(input_rank, "an Input has one to six dimensions");
KINGLET_REASON(input_not_positive, "every dimension of an Input must be at least 1");
KINGLET_REASON(sample_too_large, "one sample would hold more than 2147483647 values");
KINGLET_REASON(too_many_parameters, "the network would have more than 2147483647 parameters");

// The state of a network that has no layers yet.
constexpr Inferred check_input(Shape input) {
  if (input.rank < 1 || input.rank > Shape::max_rank) return input_rank;
  for (const int dimension : input) {
    if (dimension < 1) return input_not_positive;
  }
  if (input.size() > largest_size) return sample_too_large;
  return input;
}

// The output shape and parameter count of `network` once a layer with that result ends it.
constexpr Inferred add_to_network(const Inferred& network, Inferred result) {
  if (result.refused) return result;
  result.parameters += network.parameters;
  if (result.output.size() > largest_size) return sample_too_large;
  if (result.parameters > largest_size) return too_many_parameters;
  return result;
}

}  // namespace kinglet::detail
