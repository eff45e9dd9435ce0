#include "support/PlainDeposit.hpp"

#include <cmath>

namespace Tests {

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

void PlainDeposit::add_term(const Index& point, int component, double value) {
  const TestMesh::Landing landing = mesh_.folded(point, component, walls_[component]);
  if (landing.fate == TestMesh::Landing::Dropped) behind_walls_[component].push_back(landing.sign * value);
  if (landing.fate == TestMesh::Landing::Kept)
    terms_[{component, mesh_.wrapped(landing.point)}].push_back(landing.sign * value);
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

void PlainDeposit::hand_down(PlainDeposit& coarse, SameSum::Quantity quantity) {
  const auto covered = mesh_.owners_of_points();
  const double scale = quantity == SameSum::Quantity::Density ? 1 / mesh_.cells_in_one_of(coarse.mesh_) : 1;
  std::erase_if(terms_, [&](const auto& entry) {
    const auto& [where, terms] = entry;
    if (covered.contains(where)) return false;
    for (const auto& [over, weight] : mesh_.shares_of(where.second, coarse.mesh_, mesh_.centering[where.first])) {
      // A weight is handed down a bit at a time, so that each product is exact.
      for (int bit = 0; bit <= 6; ++bit)
        if ((static_cast<int>(weight * 64) >> bit & 1) != 0)
          for (const double term : terms) coarse.add_term(over, where.first, std::ldexp(term * scale, bit - 6));
    }
    return true;
  });
}

std::vector<double> PlainDeposit::dropped(const TestMesh& mesh) const {
  const auto covered = mesh.owners_of_points();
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

}  // namespace Tests
