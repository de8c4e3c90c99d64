// The operations that pass values between the lanes of one sample.

#include <algorithm>
#include <array>
#include <map>

#include "src/graph/positions.hpp"
#include "src/schedule/move.hpp"

namespace kinglet::detail {
namespace {

// Along one axis: where an index of a halo comes from, and which strips take part.
struct Source {
  int index;
  int strips_ahead;
  int first_strip;
  int end_strip;
};

Source source_of(const op::Halo& halo, int Extent::* axis, int index) {
  const int each = halo.strips.each.*axis;
  const int place = halo.first.*axis + index;
  const int own = (place % each + each) % each;
  const int ahead = (place - own) / each;
  const int holders = divide_up(std::max(0, halo.strips.whole.plane.*axis - own), each);
  const int first = std::max(0, -ahead);
  const int end = std::min(halo.strips.grid.*axis, holders - ahead);
  return halo.transposed ? Source{own, -ahead, first + ahead, end + ahead}
                         : Source{own, ahead, first, end};
}

// The constants that leave out all but a rectangle of each sample's strips.
class LaneFills {
 public:
  LaneFills(Emitter& to, Extent grid, double fill) : to_(to), grid_(grid), fill_(fill) {}

  // -1 if it leaves none out.
  int of(Source row, Source column) {
    const std::array key{row.first_strip, row.end_strip, column.first_strip, column.end_strip};
    if (key == std::array{0, grid_.height, 0, grid_.width}) return -1;
    const auto [found, is_new] = known_.emplace(key, to_.add_constants({}));
    for (int lane = 0; is_new && lane < to_.machine().panel_width(); ++lane) {
      const auto [i, j] = place_of(lane % grid_.area(), grid_);
      to_.add_constants({i >= key[0] && i < key[1] && j >= key[2] && j < key[3] ? 1 : fill_});
    }
    return found->second;
  }

 private:
  Emitter& to_;
  Extent grid_;
  double fill_;
  std::map<std::array<int, 4>, int> known_;
};

}  // namespace

std::vector<int> places_of(const Strips& strips) {
  std::vector<int> places;
  for (int position = 0; position < strips.each.area(); ++position) {
    for (int strip = 0; strip < strips.count(); ++strip) {
      const Extent place =
          place_of(strip, strips.grid) * strips.each + place_of(position, strips.each);
      const Extent plane = strips.whole.plane;
      places.push_back(is_inside(place, plane) ? position_of(place, plane) : -1);
    }
  }
  return places;
}

void emit(Emitter& to, const op::Halo& halo) {
  const Strips& strips = halo.strips;
  LaneFills fills(to, strips.grid, halo.transposed ? 0 : halo.fill);
  Lists lists(static_cast<std::size_t>((halo.transposed ? strips.each : halo.size).area()));
  for (int position = 0; position < halo.size.area(); ++position) {
    const Extent place = place_of(position, halo.size);
    const Source row = source_of(halo, &Extent::height, place.height);
    const Source column = source_of(halo, &Extent::width, place.width);
    const bool is_outside =
        row.first_strip >= row.end_strip || column.first_strip >= column.end_strip;
    if (is_outside && (halo.transposed || halo.fill == 0)) continue;
    const int own = position_of({row.index, column.index}, strips.each);
    append(lists[std::size_t(halo.transposed ? own : position)],
           {halo.transposed ? position : own,
            is_outside ? 0 : position_of({row.strips_ahead, column.strips_ahead}, strips.grid),
            fills.of(row, column)});
  }
  launch_lists(to, strips.whole.channels, lists, true);
}

void emit(Emitter& to, const op::JoinStrips& join) {
  const int channels = join.strips.whole.channels;
  const Features image = join.transposed ? to.input() : to.output();
  const Features strips = join.transposed ? to.output() : to.input();
  to.launch(kernels::JoinStrips{image.first, image.pitch(channels), strips.first,
                                strips.pitch(channels), join.strips.count(),
                                to.add_table(places_of(join.strips)), join.transposed ? 1 : 0},
            {join.strips.each.area(), channels, 1});
}

}  // namespace kinglet::detail
