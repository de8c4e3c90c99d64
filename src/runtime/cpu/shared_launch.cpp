#include "src/runtime/cpu/shared_launch.hpp"

#include <algorithm>
#include <array>

namespace kinglet::detail {
namespace {

// A launch's panels and its grid, cut into boxes. Outer axes are cut first, since neighbours along
// the inner ones share more of their operands.
class Boxes {
 public:
  // `whole` has 1 for each axis that must not be cut: the panels, z, y and x.
  Boxes(int panels, Item grid, std::array<int, 4> whole, int wanted)
      : sizes_{panels, grid.z, grid.y, grid.x} {
    for (std::size_t axis = 0; axis < axes; ++axis) {
      cuts_[axis] = whole[axis] != 0 ? 1 : std::clamp(wanted / count_, 1, sizes_[axis]);
      count_ *= cuts_[axis];
    }
  }

  [[nodiscard]] int count() const { return count_; }

  struct Box {
    int first_panel;
    int end_panel;
    ItemRange items;
  };

  [[nodiscard]] Box operator[](int index) const {
    std::array<int, axes> first{};
    std::array<int, axes> end{};
    for (std::size_t axis = axes; axis-- > 0; index /= cuts_[axis]) {
      const long long place = index % cuts_[axis];
      first[axis] = static_cast<int>(place * sizes_[axis] / cuts_[axis]);
      end[axis] = static_cast<int>((place + 1) * sizes_[axis] / cuts_[axis]);
    }
    return {first[0], end[0], {{first[3], first[2], first[1]}, {end[3], end[2], end[1]}}};
  }

 private:
  static constexpr std::size_t axes = 4;

  std::array<int, axes> sizes_;
  std::array<int, axes> cuts_{};
  int count_ = 1;
};

}  // namespace

template <class T>
void SharedLauncher<T>::load(const TileRunner<T>& runner, const Tile<T>& tile,
                             const Batch<T>& batch) {
  const Boxes boxes(runner.panels_in(tile), {1, 1, 1}, {},
                    cut_->tasks(runner.load_work() * static_cast<double>(batch.count)));
  team_->share(boxes.count(), [&](int index, int /*member*/) {
    const Boxes::Box box = boxes[index];
    const Tile<T> part = runner.panels_of(tile, box.first_panel, box.end_panel);
    runner.fill(part,
                batch.part(std::size_t(box.first_panel) * runner.panel_samples(),
                           std::size_t(box.end_panel - box.first_panel) * runner.panel_samples()));
  });
}

template <class T>
void SharedLauncher<T>::run(const TileRunner<T>& runner, const Launch& launch,
                            const Tile<T>& tile) {
  const auto* call = std::get_if<KernelCall>(&launch.call);
  const bool per_panel = call == nullptr || call->per_panel;
  const double lanes = static_cast<double>(runner.panel_samples()) * runner.schedule().lanes_each *
                       runner.panels_in(tile);
  const Item grid = grid_of(launch);
  const Item serial_axes = call != nullptr ? call->serial_axes : Item{};
  const int wanted =
      cut_->tasks(launch.work * (launch.frequency == Frequency::each_tile ? lanes : 1));
  // A wide Dense layer is cut by its outputs, so that each weight is read by one task only.
  const bool keeps_panels = launch.flops > 0 && grid.y == 1 && grid.x >= 4 * wanted;
  const Boxes boxes(per_panel ? runner.panels_in(tile) : 1, grid,
                    {keeps_panels ? 1 : 0, serial_axes.z, serial_axes.y, serial_axes.x}, wanted);

  const auto members = static_cast<std::size_t>(std::min(boxes.count(), team_->size()));
  if (scratches_.size() < members) scratches_.resize(members);
  for (std::size_t member = 0; member < members; ++member) runner.prepare(scratches_[member]);

  team_->share(boxes.count(), [&](int index, int member) {
    const Boxes::Box box = boxes[index];
    runner.run(launch, per_panel ? runner.panels_of(tile, box.first_panel, box.end_panel) : tile,
               box.items, scratches_[static_cast<std::size_t>(member)]);
  });
}

template class SharedLauncher<float>;
template class SharedLauncher<double>;

}  // namespace kinglet::detail
