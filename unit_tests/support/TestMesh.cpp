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

}  // namespace Tests
