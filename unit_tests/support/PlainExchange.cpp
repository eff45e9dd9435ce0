#include "support/PlainExchange.hpp"

namespace Tests {
namespace {

using SameSum::Wall;
using Turn = std::tuple<int, std::int64_t, std::int64_t, std::int64_t, std::int64_t, std::int64_t, std::int64_t>;

/// Whether a point is behind a wall whose rule passes `test`.
template <class Test>
bool is_behind(const TestMesh& mesh, int component, const SameSum::Walls<3>& walls, const Index& point,
               const Test& test) {
  for (int d = 0; d < mesh.dimensions; ++d) {
    const std::int64_t last = std::int64_t{mesh.domain.hi[d]} + (mesh.centering[component].is_nodal(d) ? 1 : 0);
    if (!mesh.periodic[d] &&
        ((point[d] < mesh.domain.lo[d] && test(walls.low[d])) || (point[d] > last && test(walls.high[d]))))
      return true;
  }
  return false;
}

}  // namespace

std::vector<std::vector<std::vector<PlainSum::Recipe>>> PlainSum::recipes(const TestMesh& to,
                                                                          const TestMesh& from) const {
  const bool is_in_place = &to == &from;
  const auto walls_of = [&](int component) { return walls.empty() ? SameSum::Walls<3>() : walls[component]; };
  const auto turn_of = [&](int group, int box, const Index& landing, const Index& source) {
    const Index at = from.points_under(to, landing, SameSum::Centering::node())[0];
    const auto& lo = from.boxes[box].lo;
    return Turn(group, lo[2] - at[2], lo[1] - at[1], lo[0] - at[0], source[2] - landing[2], source[1] - landing[1],
                source[0] - landing[0]);
  };

  std::map<std::tuple<int, int, Index>, std::pair<bool, Recipe>> by_box;  // with whether any part is a valid point
  from.for_each_value([&](int box, int component, const Index& point, std::size_t place) {
    if (!from.holds(box, component, src, point) ||
        is_behind(from, component, walls_of(component), point, [](Wall wall) { return wall == Wall::Drop; }))
      return;
    for (const auto& [over, weight] : from.shares_of(point, to, from.centering[component])) {
      auto& [is_valid, recipe] = by_box[{box, component, over}];
      is_valid = is_valid || from.holds(box, component, 0, point);
      recipe.box = box;
      recipe.parts.emplace_back(place, weight);
    }
  });

  std::map<std::pair<int, Index>, std::map<Turn, Recipe>> terms;
  for (auto& [where, found] : by_box) {
    const auto& [box, component, source] = where;
    const TestMesh::Landing landing = to.folded(source, component, walls_of(component));
    if (landing.fate != TestMesh::Landing::Kept) continue;
    found.second.scale = landing.sign / (quantity == SameSum::Quantity::Density ? from.cells_in_one_of(to) : 1);
    const int group = landing.point != source ? 2 : found.first ? 0 : 1;
    terms[{component, to.wrapped(landing.point)}][turn_of(group, box, landing.point, source)] = found.second;
  }

  std::vector<std::vector<std::vector<Recipe>>> all(to.boxes.size());
  to.for_each_value([&](int box, int component, const Index& point, std::size_t /*place*/) {
    auto& list = all[box].emplace_back();
    if (!to.holds(box, component, dst, point) ||
        is_behind(to, component, walls_of(component), point, [](Wall wall) { return wall != Wall::Unset; }))
      return;
    if (to.folded(point, component, walls_of(component)).fate == TestMesh::Landing::Removed) {
      if (is_in_place) list.push_back({-2});
      return;
    }
    auto here = terms[{component, to.wrapped(point)}];
    here[is_in_place ? turn_of(to.holds(box, component, 0, point) ? 0 : 1, box, point, point)
                     : Turn(-1, 0, 0, 0, 0, 0, 0)] = {-1};
    for (const auto& term : here) list.push_back(term.second);
    if (is_reversed) std::reverse(list.begin(), list.end());
  });
  return all;
}

}  // namespace Tests
