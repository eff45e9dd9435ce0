#include <SameSum/support/Digest.hpp>
#include <bit>
#include <cfenv>
#include <limits>

#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/MessageSpy.hpp"
#include "support/PlainDeposit.hpp"
#include "support/Splines.hpp"

namespace Tests {
namespace {

using SameSum::Strategy;

struct Particle {
  Position position;
  std::vector<double> weights;
};

struct Cloud {
  TestMesh mesh;
  int order = 1;
  SameSum::Geometry<3> geometry{{0, 0, 0}, {1, 1, 1}};
  std::vector<SameSum::Walls<3>> walls{{SameSum::Wall::Even}};
  std::vector<Particle> particles{};
  int drift = 1;
  bool drops_in_holes = false;

  static Cloud random(Random& random, int dimensions, int order) {
    Cloud cloud{TestMesh::random(random, dimensions, std::array{0, 1200, 70, 19}[dimensions]), order};
    cloud.mesh.ghosts = widths_up_to(random, 1, dimensions);
    if (random.between(0, 2) == 0) cloud.mesh.centering.push_back(random_centering(random, dimensions));
    cloud.walls = random_walls(random, cloud.mesh.components());
    cloud.drift = random.between(1, 2);
    for (int d = 0; d < 3; ++d) {
      cloud.geometry.origin[d] = std::array{0.0, -1.0, 2.5}[random.between(0, 2)];
      cloud.geometry.spacing[d] = std::array{0.25, 0.1, 1.0 / 3}[random.between(0, 2)];
    }
    return cloud;
  }

  [[nodiscard]] Index cell_of(const Particle& particle) const {
    Index cell{};
    for (int d = 0; d < mesh.dimensions; ++d)
      cell[d] = mesh.domain.lo[d] + static_cast<std::int64_t>(std::floor((particle.position[d] - geometry.origin[d]) *
                                                                         (1 / geometry.spacing[d])));
    return cell;
  }

  /// `coordinate(d)` gives a position in cells.
  template <class Coordinate, class Weight>
  void add(int count, const Coordinate& coordinate, const Weight& weight) {
    for (int p = 0; p < count; ++p) {
      Particle& particle = particles.emplace_back();
      for (int d = 0; d < mesh.dimensions; ++d)
        particle.position[d] = geometry.origin[d] + geometry.spacing[d] * coordinate(d);
      for (int c = 0; c < mesh.components(); ++c) particle.weights.push_back(weight());
    }
  }

  /// Anywhere in the domain, or a little outside it.
  template <class Weight>
  void scatter(Random& random, int count, const Weight& weight) {
    add(
        count, [&](int d) { return (static_cast<double>(mesh.cells(d)) + 1.8) * random.uniform() - 0.9; }, weight);
  }

  void group_by_tile(int size) {
    const auto tile_of = [&](const Particle& particle) {
      const Index cell = cell_of(particle);
      return Index{(cell[2] - mesh.domain.lo[2]) / size, (cell[1] - mesh.domain.lo[1]) / size,
                   (cell[0] - mesh.domain.lo[0]) / size};
    };
    std::stable_sort(particles.begin(), particles.end(),
                     [&](const auto& a, const auto& b) { return tile_of(a) < tile_of(b); });
  }

  [[nodiscard]] PlainDeposit plain() const {
    PlainDeposit sums(mesh, walls);
    for (const Particle& particle : particles)
      for (int c = 0; c < mesh.components(); ++c)
        sums.add_spline(order, geometry, particle.position, c, particle.weights[c]);
    return sums;
  }

  template <class T>
  std::pair<BoxValues<T>, std::vector<double>> run(Random& random, const BoxValues<T>& old, Strategy strategy,
                                                   SameSum::Op op = SameSum::ADD_DETERMINISTIC) const {
    const bool has_one_list = random.between(0, 1) == 1;
    return with_dimension(mesh.dimensions, [&]<int Dim>() {
      const auto layout = mesh.layout<Dim>();
      const auto& local = layout.local_boxes();
      std::vector<HostParticles> lists(has_one_list ? 1 : local.size());
      for (const Particle& particle : particles) {
        const auto found = std::find(local.begin(), local.end(), box_near(random, mesh, cell_of(particle), drift));
        if (found == local.end()) continue;
        HostParticles& list = lists[has_one_list ? 0 : found - local.begin()];
        list.positions.insert(list.positions.end(), particle.position.begin(), particle.position.begin() + Dim);
        list.weights.insert(list.weights.end(), particle.weights.begin(), particle.weights.end());
      }
      auto options = options_with<Dim>(walls, strategy);
      options.drift = drift;
      options.drop_in_holes = drops_in_holes;
      options.transport = random.between(0, 1) == 0 ? SameSum::Transport::Auto : SameSum::Transport::Staged;
      options.gather_bytes = random.between(0, 1) == 0 ? 1 << 18 : 1 << 24;
      const DeviceBoxes<T, Dim> boxes(layout, old, first_of<Dim>(mesh.ghosts), mesh.storage(), mesh.components());
      const auto report =
          deposit_spline<T, Dim>(order, layout, {first_of<Dim>(geometry.origin), first_of<Dim>(geometry.spacing)},
                                 options, lists, has_one_list, boxes.field(mesh.centering), op);
      return std::pair(boxes.gather(), report.dropped);
    });
  }

  /// Under each strategy, and if `recuts`, on other boxes each time.
  template <class T = double>
  void expect_exact(Random& random, bool recuts = true) {
    const PlainDeposit sums = plain();
    for (const Strategy strategy : deposit_strategies) {
      const auto old = mesh.filled<T>([&] { return std::array{0.0, -0.0, random.rough()}[random.between(0, 2)]; });
      const auto [values, dropped] = run(random, old, strategy);
      EXPECT_TRUE(same_bits(values, sums.result(mesh, old)))
          << mesh.dimensions << "D, order " << order << ", " << SameSum::to_string(strategy);
      EXPECT_TRUE(same_bits(dropped, sums.dropped(mesh)));
      if (recuts) mesh.recut(random);
    }
  }
};

template <class Visit>
void for_each_shape(std::uint64_t seed, const Visit& visit) {
  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    for (int order = 0; order <= 4; ++order) {
      Random random = next_case(100 * seed + std::uint64_t{10} * dimensions + order);
      Cloud cloud = Cloud::random(random, dimensions, order);
      visit(random, cloud);
    }
  }
}

TEST(Splines, AreExactOnAnyBoxesInAnyOrder) {
  for (const int group : {0, 1, 8}) {
    for_each_shape(group, [&](Random& random, Cloud& cloud) {
      cloud.scatter(random, group == 0 ? 1500 : 4000, [&] { return random.rough(3); });
      if (group > 0) cloud.group_by_tile(group);
      if (cloud.order % 2 == group % 2) return cloud.expect_exact<float>(random);
      cloud.expect_exact(random);
    });
  }
}

TEST(Splines, AreExactOverTheWholeExponentRange) {
  for_each_shape(2, [](Random& random, Cloud& cloud) {
    const std::array centres{0, 0, -1040, 1000};
    const int centre = centres[random.between(0, 3)];
    const int spread = centre != 0 ? 22 : std::array{20, 60, 1020}[random.between(0, 2)];
    cloud.scatter(random, 1200, [&] { return std::ldexp(random.rough(spread), centre); });
    for (std::size_t p = 0; p < 300; ++p)
      for (double& weight : cloud.particles.emplace_back(Particle(cloud.particles[p])).weights) weight = -weight;
    cloud.group_by_tile(8);
    cloud.expect_exact(random);
  });
}

TEST(Splines, PassOnInfinitiesAndNaNs) {
  for_each_shape(3, [](Random& random, Cloud& cloud) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const std::array odd{infinity, -infinity, infinity, std::nan("5")};
    cloud.scatter(random, 400,
                  [&] { return random.between(0, 60) == 0 ? odd[random.between(0, 3)] : random.rough(2); });
    cloud.expect_exact(random);
  });
}

TEST(Splines, TakeParticlesOnFacesAndOneUlpEitherSide) {
  for_each_shape(4, [](Random& random, Cloud& cloud) {
    cloud.add(
        900, [&](int d) { return 0.5 * random.between(0, 2 * static_cast<int>(cloud.mesh.cells(d))); },
        [&] { return random.rough(1); });
    for (Particle& particle : cloud.particles)
      for (double& x : particle.position) x = std::nextafter(x, x + random.between(-1, 1));
    cloud.group_by_tile(8);
    cloud.expect_exact(random);
  });
}

TEST(Splines, AreExactOnALatticeAndInOneCrowdedCell) {
  for (const int order : {1, 2}) {
    Random random(order);
    Cloud cloud{TestMesh::cube(12, 6), order};
    int counter = 0;
    cloud.add(
        24 * 24 * 24,
        [&](int d) {
          return 0.5 * (counter++ / 3 / std::array{1, 24, 576}[d] % 24);
        },
        [] { return 0.1; });
    cloud.add(
        40000, [&](int) { return 5 + random.uniform(); }, [] { return 2 - 0x1p-52; });
    cloud.expect_exact(random);
  }
}

TEST(Splines, KeepAParticleJustBelowTheTopInTheDomain) {
  Random random(1);
  int would_round_up = 0;
  for (int cells = 1; cells < 40; ++cells) {
    Cloud cloud{TestMesh::cube(1, 1), 0, {{-1, 0, 0}, {0.3, 1, 1}}, {{SameSum::Wall::Drop}}};
    cloud.mesh.dimensions = 1;
    cloud.mesh.periodic = {};
    cloud.mesh.domain.hi[0] = cloud.mesh.boxes[0].hi[0] = cells - 1;
    const volatile double length = cells * 0.3;
    cloud.particles = {{{std::nextafter(-1 + length, -9.0)}, {1.0}}};
    would_round_up += cloud.cell_of(cloud.particles[0])[0] == cells ? 1 : 0;
    EXPECT_EQ(cloud.run(random, cloud.mesh.filled<double>([] { return 0; }), Strategy::Auto).first[0].back(), 1)
        << cells;
  }
  EXPECT_GT(would_round_up, 0);
}

TEST(Splines, ReportWhatHolesDrop) {
  for_each_shape(5, [](Random& random, Cloud& cloud) {
    cloud.mesh.boxes.resize((cloud.mesh.boxes.size() + 1) / 2);
    cloud.mesh.owners.resize(cloud.mesh.boxes.size());
    cloud.drops_in_holes = true;
    cloud.scatter(random, 1500, [&] { return random.rough(3); });
    std::erase_if(cloud.particles,
                  [&](const Particle& p) { return box_near(random, cloud.mesh, cloud.cell_of(p), cloud.drift) < 0; });
    cloud.group_by_tile(8);
    cloud.expect_exact(random, false);
  });
}

TEST(Splines, AreTheSameUnderDelayedMessages) {
  const MessageSpy spy(2000);
  Random random(6);
  Cloud cloud{TestMesh::cube(20, 5)};
  cloud.scatter(random, 3000, [&] { return random.rough(); });
  cloud.expect_exact(random);
}

TEST(Splines, AreExactOnManyParticlesThatHaveMoved) {
  for (const int group : {1, 8, 100}) {
    Random random(group);
    Cloud cloud{TestMesh::cube(32, 32)};
    cloud.add(
        70000, [&](int) { return 32 * random.uniform(); }, [&] { return random.rough(1); });
    cloud.group_by_tile(group);
    for (std::size_t p = 0; p < cloud.particles.size(); p += 10)
      cloud.particles[p].position[p % 3] += p % 20 == 0 ? 1 : -1;
    for (std::size_t p = 5; p < cloud.particles.size(); p += 100)
      cloud.particles[p].position[2] = 32 * random.uniform();
    cloud.expect_exact(random, false);
  }
}

TEST(Splines, AtomicsAreCloseButFailTheSameCheck) {
  Random random(7);
  Cloud cloud{TestMesh::cube(16, 8)};
  cloud.scatter(random, 20000, [&] { return 1 + random.uniform(); });
  const auto old = cloud.mesh.filled<double>([] { return 1; });
  const auto exact = cloud.plain().result(cloud.mesh, old);
  const auto atomic = cloud.run(random, old, Strategy::Auto, SameSum::ADD_ATOMIC).first;
  EXPECT_FALSE(same_bits(atomic, exact));
  cloud.mesh.for_each_value([&](int box, int, const Index&, std::size_t place) {
    EXPECT_NEAR(atomic[box][place], exact[box][place], 1e-13);
  });
}

TEST(Splines, AtomicsKeepAnInfinityToItsOwnPoints) {
  Random random(9);
  Cloud cloud{TestMesh::cube(8, 8), 2};
  cloud.add(
      200, [&](int) { return 8 * random.uniform(); }, [] { return 0.0; });
  cloud.particles[50].weights[0] = std::numeric_limits<double>::infinity();
  const auto old = cloud.mesh.filled<double>([] { return 1; });
  EXPECT_TRUE(same_bits(cloud.run(random, old, Strategy::Auto, SameSum::ADD_ATOMIC).first,
                        cloud.plain().result(cloud.mesh, old)));
}

TEST(Splines, IgnoreTheHostsRoundingMode) {
  Random random(8);
  Cloud cloud{TestMesh::cube(8, 4), 2, {{0, 0, 0}, {0.3, 0.3, 0.3}}};
  cloud.scatter(random, 2000, [&] { return random.rough(2); });
  const auto old = cloud.mesh.filled<double>([] { return 1; });
  const auto exact = cloud.plain().result(cloud.mesh, old);
  std::fesetround(FE_UPWARD);
  const auto values = cloud.run(random, old, Strategy::Auto).first;
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(same_bits(values, exact));
}

// A change here changes users' results, and must raise the numerics version.
TEST(Splines, KeepTheirGoldenBits) {
  static_assert(SameSum::numerics_version == 1);
  const std::array<std::uint64_t, 5> golden{5430534867618051184U, 4759022415404194538U, 14381094483473101753U,
                                            3689165663278873999U, 14844033333529294333U};
  for (int order = 0; order <= 4; ++order) {
    Random random(2027);
    Cloud cloud{TestMesh::cube(10, 5), order, {{0, 0, 0}, {0.1, 0.3, 0.7}}, {{}, {}}};
    cloud.mesh.centering.push_back(SameSum::Centering::node());
    for (int p = 0; p < 500; ++p)
      cloud.particles.push_back(
          {{random.uniform(), random.uniform(), random.uniform()}, {random.uniform(), random.uniform()}});
    cloud.expect_exact(random, false);
    SameSum::Impl::Digest digest;
    for (const auto& box : cloud.run(random, cloud.mesh.filled<double>([] { return 0; }), Strategy::Auto).first)
      for (const double value : box) digest.add(std::bit_cast<std::uint64_t>(value));
    EXPECT_EQ(digest.value(), golden[order]) << "order " << order;
  }
}

}  // namespace
}  // namespace Tests
