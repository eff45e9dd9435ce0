#include "support/TestMesh.hpp"

#include <limits>

#include "common/Boxes.hpp"
#include "common/Runtime.hpp"

namespace Tests {

TestMesh TestMesh::random(Random& random, int dimensions, int most_cells) {
  TestMesh mesh;
  mesh.dimensions = dimensions;
  for (int d = 0; d < dimensions; ++d) {
    const int cells = random.between(0, 5) == 0 ? random.between(1, 2) : random.between(1, most_cells);
    const std::array lows{random.between(-9, 9), random.between(-99, 0), std::numeric_limits<int>::min(),
                          std::numeric_limits<int>::max() - cells + 1};
    mesh.domain.lo[d] = lows[random.between(0, 3)];
    mesh.domain.hi[d] = mesh.domain.lo[d] + (cells - 1);
    mesh.periodic[d] = random.between(0, 1) == 1;
  }
  mesh.centering = {random_centering(random, dimensions)};
  mesh.recut(random);
  return mesh;
}

TestMesh TestMesh::cube(int cells, int box) {
  TestMesh mesh;
  mesh.domain = Examples::cube<3>(cells);
  mesh.periodic = {true, true, true};
  mesh.boxes = Examples::chop(mesh.domain, box);
  for (std::size_t number = 0; number < mesh.boxes.size(); ++number) mesh.owners.push_back(static_cast<int>(number));
  return mesh;
}

void TestMesh::recut(Random& random) {
  boxes = {domain};
  for (int cuts = random.between(0, 12); cuts > 0; --cuts) {
    auto& box = boxes[random.between(0, static_cast<int>(boxes.size()) - 1)];
    const int d = random.between(0, dimensions - 1);
    if (box.lo[d] == box.hi[d]) continue;
    auto upper = box;
    box.hi[d] = random.between(box.lo[d], box.hi[d] - 1);
    upper.lo[d] = box.hi[d] + 1;
    boxes.push_back(upper);
  }
  random.shuffle(boxes.begin(), boxes.end());
  owners.resize(boxes.size());
  for (int& owner : owners) owner = random.between(0, 59);
}

void TestMesh::make_holes(Random& random, int most) {
  boxes.resize(std::max<std::ptrdiff_t>(1, std::ssize(boxes) - random.between(0, most)));
  owners.resize(boxes.size());
}

TestMesh TestMesh::refined(Random& random, const Triple& ratio) const {
  TestMesh fine = *this;
  for (int d = 0; d < dimensions; ++d) {
    const int first = random.between(-50, 50);
    const auto refine = [&](SameSum::Box<3>& box) {
      box.lo[d] = first + (box.lo[d] - domain.lo[d]) * ratio[d];
      box.hi[d] = first + (box.hi[d] - domain.lo[d] + 1) * ratio[d] - 1;
    };
    refine(fine.domain);
    std::for_each(fine.boxes.begin(), fine.boxes.end(), refine);
  }
  return fine;
}

TestMesh::Landing TestMesh::folded(const Index& point, int component, const SameSum::Walls<3>& walls) const {
  using SameSum::Wall;
  Landing landing{point, 1, Landing::Kept};
  for (int d = 0; d < dimensions; ++d) {
    if (periodic[d]) continue;
    std::int64_t& p = landing.point[d];
    const int nodal = centering[component].is_nodal(d) ? 1 : 0;
    const std::int64_t low_face = domain.lo[d];
    const std::int64_t high_face = low_face + cells(d);
    while (p < low_face || p >= high_face + nodal) {
      const Wall wall = p < low_face ? walls.low[d] : walls.high[d];
      if (wall == Wall::Unset && p == point[d]) break;
      if (wall == Wall::Unset || wall == Wall::Drop) return {point, landing.sign, Landing::Dropped};
      if (wall == Wall::Odd) landing.sign = -landing.sign;
      p = 2 * (p < low_face ? low_face : high_face) - (1 - nodal) - p;
    }
    if (nodal == 1 && ((p == low_face && walls.low[d] == Wall::Odd) || (p == high_face && walls.high[d] == Wall::Odd)))
      landing.fate = Landing::Removed;
  }
  return landing;
}

double TestMesh::cells_in_one_of(const TestMesh& coarse) const {
  return static_cast<double>(points_under(coarse, {}, SameSum::Centering::cell()).size());
}

std::vector<Index> TestMesh::points_under(const TestMesh& coarse, const Index& point, SameSum::Centering shape) const {
  std::vector<Index> points{{}};
  for (int d = dimensions - 1; d >= 0; --d) {
    const std::int64_t ratio = cells(d) / coarse.cells(d);
    std::vector<Index> more;
    for (Index each : points) {
      for (int n = 0; n < (shape.is_nodal(d) ? 1 : ratio); ++n) {
        each[d] = domain.lo[d] + (point[d] - coarse.domain.lo[d]) * ratio + n;
        more.push_back(each);
      }
    }
    points.swap(more);
  }
  return points;
}

std::vector<std::pair<Index, double>> TestMesh::shares_of(const Index& point, const TestMesh& coarse,
                                                          SameSum::Centering shape) const {
  std::vector<std::pair<Index, double>> shares{{{}, 1}};
  for (int d = 0; d < dimensions; ++d) {
    const double place = static_cast<double>(point[d] - domain.lo[d]) * static_cast<double>(coarse.cells(d)) /
                         static_cast<double>(cells(d));
    const double upper = shape.is_nodal(d) ? place - std::floor(place) : 0;
    for (std::size_t n = 0, count = shares.size(); n < count; ++n) {
      shares[n].first[d] = coarse.domain.lo[d] + static_cast<std::int64_t>(std::floor(place));
      auto next = shares[n];
      ++next.first[d];
      next.second *= upper;
      shares[n].second *= 1 - upper;
      if (upper > 0) shares.push_back(next);
    }
  }
  return shares;
}

SameSum::Centering TestMesh::storage() const {
  unsigned nodal = 0;
  for (const auto each : centering) nodal |= each.bits(dimensions);
  return SameSum::Centering::nodal_in((nodal & 1U) != 0, (nodal & 2U) != 0, (nodal & 4U) != 0);
}

Index TestMesh::wrapped(Index point) const {
  for (int d = 0; d < dimensions; ++d)
    if (periodic[d]) point[d] = domain.lo[d] + ((point[d] - domain.lo[d]) % cells(d) + cells(d)) % cells(d);
  return point;
}

bool TestMesh::holds(int box, int component, const SameSum::Widths<3>& widths, const Index& point) const {
  for (int d = 0; d < dimensions; ++d) {
    const int nodes = centering[component].is_nodal(d) ? 1 : 0;
    if (point[d] + widths.low[d] < boxes[box].lo[d] || point[d] - widths.high[d] - nodes > boxes[box].hi[d])
      return false;
  }
  return true;
}

std::vector<Index> TestMesh::points_of(int box) const {
  Index lo{};
  Index hi{};
  for (int d = 0; d < dimensions; ++d) {
    lo[d] = std::int64_t{boxes[box].lo[d]} - ghosts.low[d];
    hi[d] = std::int64_t{boxes[box].hi[d]} + ghosts.high[d] + (storage().is_nodal(d) ? 1 : 0);
  }
  std::vector<Index> points;
  for (auto k = lo[2]; k <= hi[2]; ++k)
    for (auto j = lo[1]; j <= hi[1]; ++j)
      for (auto i = lo[0]; i <= hi[0]; ++i) points.push_back({i, j, k});
  return points;
}

std::map<std::pair<int, Index>, TestMesh::Copy> TestMesh::owners_of_points() const {
  using Claim = std::tuple<bool, std::int64_t, std::int64_t, std::int64_t>;
  std::map<std::pair<int, Index>, std::map<Claim, Copy>> claims;
  for_each_value([&](int box, int component, const Index& point, std::size_t place) {
    if (!holds(box, component, 0, point)) return;
    const auto& [lo, hi] = boxes[box];
    const bool lacks_cell = point[0] > hi[0] || point[1] > hi[1] || point[2] > hi[2];
    claims[{component, wrapped(point)}][{lacks_cell, lo[2] - point[2], lo[1] - point[1], lo[0] - point[0]}] = {box,
                                                                                                               place};
  });
  std::map<std::pair<int, Index>, Copy> winners;
  for (const auto& [where, copies] : claims) winners[where] = copies.begin()->second;
  return winners;
}

template <int Dim>
SameSum::Layout<Dim> TestMesh::layout() const {
  const auto narrowed = [](const SameSum::Box<3>& box) {
    return SameSum::Box<Dim>{first_of<Dim>(box.lo), first_of<Dim>(box.hi)};
  };
  std::vector<SameSum::Box<Dim>> list(boxes.size());
  std::transform(boxes.begin(), boxes.end(), list.begin(), narrowed);
  std::vector<int> ranks = owners;
  for (int& rank : ranks) rank %= Examples::world_size();
  return {MPI_COMM_WORLD, narrowed(domain), first_of<Dim>(periodic), list, ranks};
}

template SameSum::Layout<1> TestMesh::layout() const;
template SameSum::Layout<2> TestMesh::layout() const;
template SameSum::Layout<3> TestMesh::layout() const;

SameSum::Widths<3> widths_up_to(Random& random, const SameSum::Widths<3>& most, int dimensions) {
  const auto draw = [&](int limit) {
    return std::array{0, limit, limit, random.between(0, limit)}[random.between(0, 3)];
  };
  SameSum::Widths<3> widths;
  for (int d = 0; d < dimensions; ++d) {
    widths.low[d] = draw(most.low[d]);
    widths.high[d] = draw(most.high[d]);
  }
  return widths;
}

SameSum::Centering random_centering(Random& random, int dimensions) {
  const int bits = random.between(0, (1 << dimensions) - 1);
  return SameSum::Centering::nodal_in((bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0);
}

std::vector<SameSum::Walls<3>> random_walls(Random& random, int components) {
  constexpr std::array rules{SameSum::Wall::Even, SameSum::Wall::Odd, SameSum::Wall::Drop};
  std::vector<SameSum::Walls<3>> walls(components);
  for (auto& each : walls)
    for (auto* side : {&each.low, &each.high})
      for (auto& wall : *side) wall = rules[random.between(0, 2)];
  return walls;
}

Triple random_ratio(Random& random, int dimensions) {
  Triple ratio{1, 1, 1};
  const bool is_uniform = random.between(0, 1) == 0;
  for (int d = 0; d < dimensions; ++d)
    ratio[d] = d > 0 && is_uniform ? ratio[0] : std::array{2, 2, 4, d > 0 ? 1 : 2}[random.between(0, 3)];
  return ratio;
}

}  // namespace Tests
