#include "common/Esirkepov.hpp"
#include "common/Runtime.hpp"
#include "common/Supernova.hpp"
#include "support/Checks.hpp"
#include "support/PlainDeposit.hpp"

namespace Tests {
namespace {

using SameSum::Centering;

const SameSum::Geometry<3> unit_geometry{{0, 0, 0}, {1, 1, 1}};

bool is_mine(const TestMesh& mesh, const Position& position) {
  Random any(0);
  const Index cell{static_cast<int>(position[0]), static_cast<int>(position[1]), static_cast<int>(position[2])};
  return mesh.owners[box_near(any, mesh, cell, 0)] % Examples::world_size() == Examples::world_rank();
}

/// Runs a kernel on the host, into the plain definition.
struct PlainSink {
  PlainDeposit* plain;
  double position[3];

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t cell(int d) const { return static_cast<int>(position[d]); }
  [[nodiscard]] KOKKOS_FUNCTION double fraction(int d) const { return position[d] - static_cast<int>(position[d]); }
  KOKKOS_FUNCTION void add([[maybe_unused]] std::int64_t i, [[maybe_unused]] std::int64_t j,
                           [[maybe_unused]] std::int64_t k, [[maybe_unused]] int component,
                           [[maybe_unused]] double value) const {
    KOKKOS_IF_ON_HOST((plain->add_term({i, j, k}, component, value);))
  }
};

using ByPoint = std::map<std::pair<int, Index>, double>;

/// `deposit(layout, field)` onto zeros.
template <class Deposit>
ByPoint deposited(const TestMesh& mesh, const Deposit& deposit) {
  const auto layout = mesh.layout<3>();
  const DeviceBoxes<double, 3> boxes(layout, mesh.filled<double>([] { return 0; }), 0, mesh.storage(),
                                     mesh.components());
  deposit(layout, boxes.field(mesh.centering));
  const auto values = boxes.gather();
  ByPoint result;
  mesh.for_each_value([&](int box, int component, const Index& point, std::size_t place) {
    if (mesh.holds(box, component, 0, point)) result[{component, mesh.wrapped(point)}] = values[box][place];
  });
  return result;
}

/// Charges near the periodic corner and all over, which move up to nearly a cell.
struct Plasma {
  explicit Plasma(const TestMesh& mesh) {
    Random random(3);
    std::array<std::vector<double>, 10> columns;
    for (int p = 0; p < 6000; ++p) {
      Position start{};
      // On a coarse grid of fractions, a start plus a step is exact.
      for (double& x : start) x = std::fmod(random.between(0, (p < 3000 ? 2 : 10) * 4096 - 1) / 4096.0 + 9, 10);
      const Position step{random.between(-4000, 4000) / 4096.0, random.between(-4000, 4000) / 4096.0,
                          random.between(-4000, 4000) / 4096.0};
      const double charge = random.rough(0);
      if (!is_mine(mesh, start)) continue;
      for (int d = 0; d < 3; ++d) {
        columns[d].push_back(start[d]);
        columns[3 + d].push_back(step[d]);
        columns[6 + d].push_back(start[d] + step[d]);
      }
      columns[9].push_back(charge);
    }
    std::vector<double> all;
    for (const auto& column : columns) all.insert(all.end(), column.begin(), column.end());
    memory = to_device(all);
    count = columns[0].size();
  }

  [[nodiscard]] Examples::MovingCharges::Vectors vectors(int first_column) const {
    return Examples::MovingCharges::Vectors(memory.data() + first_column * count, count, 3);
  }
  [[nodiscard]] Kokkos::View<const double*> charges() const {
    return Kokkos::View<const double*>(memory.data() + 9 * count, count);
  }

  Kokkos::View<double*> memory;
  std::size_t count;
};

ByPoint current_on(TestMesh mesh, SameSum::Strategy strategy) {
  mesh.centering = {Centering::edge(0), Centering::edge(1), Centering::edge(2)};
  const Plasma plasma(mesh);
  return deposited(mesh, [&](const auto& layout, const auto& current) {
    SameSum::DepositPlan plan(Exec(), layout, unit_geometry, Examples::EsirkepovCurrent::reach(),
                              {.strategy = strategy});
    SameSum::deposit(Exec(), plan, Examples::MovingCharges{plasma.vectors(0), plasma.vectors(3), plasma.charges()},
                     Examples::EsirkepovCurrent{}, current);
  });
}

TEST(Esirkepov, ConservesChargeAcrossPeriodicCorners) {
  TestMesh mesh = TestMesh::cube(10, 5);
  mesh.centering = {Centering::node()};
  const Plasma plasma(mesh);
  const auto density_at = [&](int first_column) {
    return deposited(mesh, [&](const auto& layout, const auto& rho) {
      SameSum::DepositPlan plan(Exec(), layout, unit_geometry, SameSum::BSpline<1>{});
      SameSum::deposit(Exec(), plan, SameSum::Particles(plasma.vectors(first_column), plasma.charges()), rho);
    });
  };
  const ByPoint before = density_at(0);
  const ByPoint after = density_at(6);
  const ByPoint current = current_on(mesh, SameSum::Strategy::Auto);
  double largest_change = 0;
  for (const auto& [where, old] : before) {
    double outflow = 0;
    for (int d = 0; d < 3; ++d) {
      Index below = where.second;
      --below[d];
      outflow += current.at({d, where.second}) - current.at({d, mesh.wrapped(below)});
    }
    EXPECT_NEAR(after.at(where) - old, -outflow, 1e-14);
    largest_change = std::max(largest_change, std::abs(outflow));
  }
  EXPECT_GT(largest_change, 1);
  for (const auto strategy : deposit_strategies)
    EXPECT_TRUE(current_on(TestMesh::cube(10, 3 + static_cast<int>(strategy) * 4), strategy) == current);
}

TEST(Supernova, IsExactInComponentsThirtyDecadesApart) {
  TestMesh mesh = TestMesh::cube(12, 6);
  mesh.centering.resize(Examples::Supernova::Components);
  PlainDeposit plain(mesh, std::vector<SameSum::Walls<3>>(mesh.components()));
  Random random(4);
  std::vector<Examples::Star> mine;
  for (int p = 0; p < 150; ++p) {
    const double range = p < 120 ? 6 : 12;
    const Examples::Star star{{range * random.uniform(), range * random.uniform(), range * random.uniform()},
                              1e34 * (1 + random.uniform()),
                              1e51 * (1 + random.uniform())};
    if (is_mine(mesh, {star.position[0], star.position[1], star.position[2]})) mine.push_back(star);
    PlainSink sink{&plain, {star.position[0], star.position[1], star.position[2]}};
    Examples::Supernova::spread(star, sink);
  }
  const auto zeros = mesh.filled<double>([] { return 0; });
  const auto expected = plain.result(mesh, zeros);
  const auto layout = mesh.layout<3>();
  for (const auto strategy : deposit_strategies) {
    const DeviceBoxes<double, 3> boxes(layout, zeros, 0, {}, mesh.components());
    SameSum::DepositPlan plan(Exec(), layout, unit_geometry, Examples::Supernova::reach(), {.strategy = strategy});
    SameSum::deposit(Exec(), plan, Examples::Stars{to_device(mine)}, Examples::Supernova{}, boxes.field({}));
    EXPECT_TRUE(same_bits(boxes.gather(), expected)) << SameSum::to_string(strategy);
  }
}

}  // namespace
}  // namespace Tests
