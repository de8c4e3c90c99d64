#include "src/schedule/spacing.hpp"

#include <numeric>
#include <optional>

namespace kinglet::detail {
namespace {

constexpr int spacing = 5;  // odd, and wider than most kernels

// The images of an operation that can read and write spaced planes.
struct Ends {
  Image input;
  Image output;
};

std::optional<Ends> ends_of(const Operation& operation) {
  return std::visit(
      [](const auto& kind) -> std::optional<Ends> {
        if constexpr (requires { kind.input.plane; }) return Ends{kind.input, kind.output};
        return std::nullopt;
      },
      operation.kind);
}

bool is_same(Image a, Image b) { return a.channels == b.channels && a.plane == b.plane; }

// Whether a group's channels would overfill their sets of an L1 cache.
bool is_crowded(Image image, int groups, const Machine& machine) {
  constexpr int ways = 8;
  const int way_features = machine.features_in_cache_way();
  const int places = way_features / std::gcd(way_features, image.plane.area());
  return machine.affords_copies() && image.plane.area() >= 6 * spacing &&
         places < way_features / 2 && image.channels / groups > places * ways / 2;
}

class Spacer {
 public:
  explicit Spacer(const Machine& machine) : machine_(machine) {}

  void add(const Operation& operation) {
    if (std::holds_alternative<ActivationOperation>(operation.kind)) {  // it works in place
      result_.push_back({operation});
      return;
    }
    const std::optional<Ends> ends = ends_of(operation);
    if (!ends || !written_ || !is_same(*written_, ends->input)) close_up();
    const auto* linear = std::get_if<LinearOperation>(&operation.kind);
    if (linear != nullptr && is_crowded(linear->input, linear->groups, machine_)) {
      if (!written_) add_copy(linear->input, operation.layer);
      result_[writer_].spacing = spacing;
    }
    written_ = ends ? std::optional(ends->output) : std::nullopt;
    writer_ = result_.size();
    const bool spaces = linear != nullptr && is_crowded(linear->output, linear->groups, machine_);
    result_.push_back({operation, spaces ? spacing : 0});
  }

  std::vector<SpacedOperation> finish() && {
    close_up();
    return std::move(result_);
  }

 private:
  void add_copy(Image image, int layer) {
    writer_ = result_.size();
    result_.push_back({{PadOperation{image, image, {0, 0}}, layer}});
  }

  void close_up() {
    if (written_ && result_[writer_].spacing != 0) {
      add_copy(*written_, result_[writer_].operation.layer);
    }
    written_.reset();
  }

  Machine machine_;
  std::vector<SpacedOperation> result_;
  std::optional<Image> written_;  // the current value, if its writer could space it
  std::size_t writer_ = 0;
};

}  // namespace

std::vector<SpacedOperation> space_planes(const std::vector<Operation>& operations,
                                          const Machine& machine) {
  Spacer spacer(machine);
  for (const Operation& operation : operations) spacer.add(operation);
  return std::move(spacer).finish();
}

}  // namespace kinglet::detail
