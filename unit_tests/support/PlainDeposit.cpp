#include "support/PlainDeposit.hpp"

#include <cmath>
#include <set>

namespace Tests {
namespace {

/// A product that cannot be fused into a later sum.
double times(double a, double b) {
  const volatile double product = a * b;
  return product;
}

}  // namespace

std::vector<double> plain_spline_weights(int order, double phase) {
  const double g = phase;
  const double r = 1 - g;
  const double p = times(g, r);
  const auto cubic_end = [](double a) { return times(times(a, a), times(a, 1.0 / 6)); };
  const auto cubic_middle = [](double a) { return 2.0 / 3 - times(times(a, a), 1 - times(0.5, a)); };
  const auto quartic_end = [](double a) { return times(times(times(a, a), times(a, a)), 1.0 / 24); };
  const auto quartic_side = [&](double a) { return times(1 + times(a, 4 + times(a, 6 + times(4, p))), 1.0 / 24); };
  switch (order) {
    case 0: return {1};
    case 1: return {r, g};
    case 2: return {times(0.5, times(r, r)), 0.5 + p, times(0.5, times(g, g))};
    case 3: return {cubic_end(r), cubic_middle(g), cubic_middle(r), cubic_end(g)};
    default:
      return {quartic_end(r), quartic_side(r), times(11 + times(p, 12 + times(6, p)), 1.0 / 24), quartic_side(g),
              quartic_end(g)};
  }
}

PlainDeposit::PlainDeposit(TestMesh mesh, std::vector<SameSum::Walls<3>> walls)
    : mesh_(std::move(mesh)), walls_(std::move(walls)), behind_walls_(mesh_.components()) {}

void PlainDeposit::add_term(Index point, int component, double value) {
  using SameSum::Wall;
  point = mesh_.wrapped(point);
  double sign = 1;
  bool is_removed = false;
  for (int d = 0; d < mesh_.dimensions; ++d) {
    if (mesh_.periodic[d]) continue;
    const int nodal = mesh_.centering[component].is_nodal(d) ? 1 : 0;
    const std::int64_t low_face = mesh_.domain.lo[d];
    const std::int64_t high_face = low_face + mesh_.cells(d);
    const auto& walls = walls_[component];
    while (point[d] < low_face || point[d] >= high_face + nodal) {
      const bool is_low = point[d] < low_face;
      const Wall wall = is_low ? walls.low[d] : walls.high[d];
      if (wall == Wall::Drop) return behind_walls_[component].push_back(sign * value);
      if (wall == Wall::Odd) sign = -sign;
      point[d] = 2 * (is_low ? low_face : high_face) - (1 - nodal) - point[d];
    }
    if (nodal == 1 &&
        ((point[d] == low_face && walls.low[d] == Wall::Odd) || (point[d] == high_face && walls.high[d] == Wall::Odd)))
      is_removed = true;
  }
  if (!is_removed) terms_[{component, point}].push_back(sign * value);
}

void PlainDeposit::add_spline(int order, const SameSum::Geometry<3>& geometry, const Position& position, int component,
                              double weight) {
  std::array<std::vector<double>, 3> shape{{{1}, {1}, {1}}};
  Index first{};
  for (int d = 0; d < mesh_.dimensions; ++d) {
    const auto cells = static_cast<double>(mesh_.cells(d));
    double u = times(position[d] - geometry.origin[d], 1 / geometry.spacing[d]);
    if (position[d] < geometry.origin[d] + times(cells, geometry.spacing[d]))
      u = std::min(u, std::nextafter(cells, 0.0));
    const int half_steps = order - (mesh_.centering[component].is_nodal(d) ? 1 : 0);
    const int is_odd = half_steps % 2 != 0 ? 1 : 0;
    const double v = u - 0.5 * is_odd;
    first[d] = mesh_.domain.lo[d] + static_cast<std::int64_t>(std::floor(v)) - (half_steps - is_odd) / 2;
    shape[d] = plain_spline_weights(order, v - std::floor(v));
  }
  for (int k = 0; k < std::ssize(shape[2]); ++k)
    for (int j = 0; j < std::ssize(shape[1]); ++j)
      for (int i = 0; i < std::ssize(shape[0]); ++i)
        add_term({first[0] + i, first[1] + j, first[2] + k}, component,
                 times(times(times(weight, shape[2][k]), shape[1][j]), shape[0][i]));
}

std::vector<double> PlainDeposit::dropped(const TestMesh& mesh) const {
  std::set<std::pair<int, Index>> covered;
  mesh.for_each_value([&](int box, int component, const Index& point, std::size_t) {
    if (mesh.holds(box, component, 0, point)) covered.emplace(component, mesh.wrapped(point));
  });
  auto lost = behind_walls_;
  for (const auto& [where, terms] : terms_)
    if (!covered.contains(where)) lost[where.first].insert(lost[where.first].end(), terms.begin(), terms.end());
  std::vector<double> sums(lost.size());
  std::transform(lost.begin(), lost.end(), sums.begin(), [](const auto& terms) { return exact_sum<double>(terms); });
  return sums;
}

int box_near(Random& random, const TestMesh& mesh, const Index& cell, int drift) {
  const auto count = static_cast<int>(mesh.boxes.size());
  for (int tried = 0, start = random.between(0, count - 1); tried < count; ++tried) {
    const auto& box = mesh.boxes[(start + tried) % count];
    bool is_near = true;
    for (int d = 0; d < mesh.dimensions; ++d)
      is_near = is_near && cell[d] + drift >= box.lo[d] && cell[d] - drift <= box.hi[d];
    if (is_near) return (start + tried) % count;
  }
  return -1;
}

std::vector<SameSum::Walls<3>> random_walls(Random& random, int components) {
  constexpr std::array rules{SameSum::Wall::Even, SameSum::Wall::Odd, SameSum::Wall::Drop};
  std::vector<SameSum::Walls<3>> walls(components);
  for (auto& each : walls)
    for (auto* side : {&each.low, &each.high})
      for (auto& wall : *side) wall = rules[random.between(0, 2)];
  return walls;
}

}  // namespace Tests
