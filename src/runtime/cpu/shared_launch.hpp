#pragma once

#include <vector>

#include "src/runtime/cpu/team.hpp"
#include "src/runtime/cpu/tile_runner.hpp"
#include "src/runtime/cpu/work_cut.hpp"

namespace kinglet::detail {

// Lets a team work on one tile, a launch at a time. No two tasks write the same value, so it makes
// no difference to the result how a launch is cut, or who runs which part.
template <class T>
class SharedLauncher {
 public:
  SharedLauncher(Team& team, const WorkCut& cut) : team_(&team), cut_(&cut) {}

  void load(const TileRunner<T>& runner, const Tile<T>& tile, const Batch<T>& batch);
  void run(const TileRunner<T>& runner, const Launch& launch, const Tile<T>& tile);

 private:
  Team* team_;
  const WorkCut* cut_;
  std::vector<Scratch<T>> scratches_;  // one for each member
};

}  // namespace kinglet::detail
