// The user's own kernels, and sinks.
#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/RandomTerms.hpp"

namespace Tests {
namespace {

/// Two kernels and two sinks, each of a wider range than the last, share one rounding.
template <class T, int Dim>
void expect_exact_kernels(int trials) {
  for (int seed = 0; seed < trials; ++seed) {
    Random random = next_case(100 * Dim + seed);
    TestMesh mesh = TestMesh::random(random, Dim, std::array{0, 1500, 60, 18}[Dim]);
    mesh.centering.push_back(random_centering(random, Dim));
    mesh.boxes.resize(std::max<std::size_t>(1, mesh.boxes.size() - seed % 2));
    mesh.owners.resize(mesh.boxes.size());
    const SameSum::Reach reach(random.between(0, 4), random.between(0, 4));
    const auto walls = random_walls(random, mesh.components());
    PlainDeposit plain(mesh, walls);
    std::vector<ListedTerms> lists;
    for (const int spread : {2, 10, 40, sizeof(T) == 4 ? 110 : 900})
      lists.push_back(random_terms(random, mesh, reach, spread, plain));
    const auto old = mesh.filled<T>([&] { return random.rough(); });
    const auto layout = mesh.layout<Dim>();

    for (const auto strategy : deposit_strategies) {
      auto options = options_with<Dim>(walls, strategy);
      options.drop_in_holes = true;
      SameSum::DepositPlan plan(Exec(), layout, unit_cells<Dim>(), reach, options);
      const DeviceBoxes<T, Dim> boxes(layout, old, 0, mesh.storage(), mesh.components());
      auto pending = SameSum::start_deposit(Exec(), plan, boxes.field(mesh.centering));
      for (std::size_t n = 0; n < lists.size(); ++n) {
        if ((n + seed / 2) % 4 < 2) {
          pending.add(lists[n], AddListedTerms<Dim>{});
        } else {
          pour(lists[n], pending.sink());
        }
      }
      EXPECT_TRUE(same_bits(pending.finish().dropped, plain.dropped(mesh)));
      EXPECT_TRUE(same_bits(boxes.gather(), plain.result(mesh, old)))
          << "seed " << seed << ", " << SameSum::to_string(strategy);
    }
  }
}

TEST(Kernels, AndSinksAreExactIn1D) { expect_exact_kernels<double, 1>(8); }
TEST(Kernels, AndSinksAreExactIn2DOnFloats) { expect_exact_kernels<float, 2>(8); }
TEST(Kernels, AndSinksAreExactIn3D) { expect_exact_kernels<double, 3>(8); }

/// Four terms for each cell in turn. They are whole numbers of a unit that changes from plane to plane.
struct Sweep {
  static constexpr int length = 120;
  static constexpr int side = 32;
  static constexpr int components = 24;
  static constexpr int terms = 4 * length * side * side;
  SameSum::Sink<3> sink;
  int terms_per_access;

  template <class Add>
  static KOKKOS_FUNCTION void term(int n, const Add& add) {
    const int k = n / (4 * length * side);
    add(n / 4 % length, n / (4 * length) % side, k, n % 3 * 11,
        (n % 13 - 4) * (k / 4 % 3 == 0   ? 1
                        : k / 4 % 3 == 1 ? 0x1p70
                                         : 0x1p-70));
  }

  KOKKOS_FUNCTION void operator()(int group) const {
    const auto access = sink.access();
    for (int n = group * terms_per_access; n < (group + 1) * terms_per_access; ++n)
      term(n, [&](int i, int j, int k, int c, double value) {
        n % 7 == 0 ? sink.add(i, j, k, c, value) : access.add(i, j, k, c, value);
      });
  }
};

TEST(Kernels, ASinkFollowsItsTermsAcrossALargeMesh) {
  TestMesh mesh = TestMesh::cube(Sweep::side, Sweep::side);
  mesh.domain.hi[0] = mesh.boxes[0].hi[0] = Sweep::length - 1;
  const auto layout = mesh.layout<3>();
  const BoxValues<double> zeros{std::vector<double>(Sweep::terms / 4 * Sweep::components)};
  BoxValues<double> expected = zeros;
  for (int n = 0; n < Sweep::terms; ++n)
    Sweep::term(n, [&](int i, int j, int k, int c, double value) {
      expected[0][i + Sweep::length * (j + Sweep::side * (k + Sweep::side * c))] += value;
    });
  SameSum::DepositPlan plan(Exec(), layout, unit_cells<3>(), SameSum::Reach(1));
  for (const auto op : {SameSum::ADD_DETERMINISTIC, SameSum::ADD_ATOMIC}) {
    for (const int terms_per_access : {4, Sweep::terms / 8}) {
      const DeviceBoxes<double, 3> boxes(layout, zeros, 0, {}, Sweep::components);
      auto pending = SameSum::start_deposit(Exec(), plan, boxes.field({}), op);
      Kokkos::parallel_for("sweep", layout.local_boxes().size() * Sweep::terms / terms_per_access,
                           Sweep{pending.sink(), terms_per_access});
      pending.finish();
      EXPECT_TRUE(boxes.gather() == expected) << terms_per_access;
    }
  }
}

/// One box at the start of a line, on the last rank.
class OnALine : public ::testing::Test {
 protected:
  explicit OnALine(int cells = 8)
      : layout(MPI_COMM_WORLD, {{0}, {cells + 4999}}, {true}, {{{0}, {cells - 1}}}, {Examples::world_size() - 1}),
        zeros{std::vector<double>(cells)} {}

  [[nodiscard]] ListedTerms particle_with(const std::vector<ListedTerm>& terms, std::int64_t repeat = 1) const {
    return {to_device(std::vector<TermOwner>(layout.local_boxes().size(), {{3}, 0, static_cast<int>(terms.size())})),
            to_device(terms), repeat};
  }

  /// Otherwise a particle this near to a hole has each term checked, and takes no window.
  void allow_windows() {
    plan = SameSum::DepositPlan(Exec(), layout, unit_cells<1>(), SameSum::Reach(1), {.drop_in_holes = true});
  }

  void through_sink(const ListedTerms& list) {
    auto pending = SameSum::start_deposit(Exec(), plan, field);
    pour(list, pending.sink());
    pending.finish();
  }

  SameSum::Layout<1> layout;
  BoxValues<double> zeros;
  DeviceBoxes<double, 1> boxes{layout, zeros, 0, {}};
  SameSum::Field<double, 1> field = boxes.field({});
  SameSum::DepositPlan<1, SameSum::Reach> plan{Exec(), layout, unit_cells<1>(), SameSum::Reach(4, 1)};
};

TEST_F(OnALine, BadTermsAreRefused) {
  const auto through_kernel = [&](const ListedTerm& term) {
    SameSum::deposit(Exec(), plan, particle_with({{{0}, 0, 1}, term}, 100), AddListedTerms<1>{}, field);
  };
  EXPECT_TRUE(refuses("adds a term at (2) from its cell, past the reach of 4 below and 1 above", [&] {
    through_kernel({{2}, 0, 1});
  }));
  EXPECT_TRUE(refuses("adds to component 1, but the field has 1", [&] { through_kernel({{0}, 1, 1}); }));
  EXPECT_TRUE(refuses("adds a term at (-1), which is in no box", [&] { through_kernel({{-4}, 0, 1}); }));
  EXPECT_TRUE(refuses("a sink adds to component -1", [&] { through_sink(particle_with({{{0}, -1, 1}})); }));
  EXPECT_TRUE(refuses("a sink adds a term at (8), which is in no box", [&] {
    through_sink(particle_with({{{5}, 0, 1}}, 1000));
  }));
  for (const int far : {100, 3000, 2000000000})
    EXPECT_TRUE(refuses("past the drift and reach of this rank's boxes", [&] {
      through_sink(particle_with({{{far}, 0, 1}}));
    }));
  EXPECT_TRUE(same_bits(boxes.gather(), zeros));
  through_sink(particle_with({{{1}, 0, 0.25}}, 1000));
  EXPECT_EQ(boxes.gather()[0], (std::vector<double>{0, 0, 0, 0, 250, 0, 0, 0}));
}

TEST_F(OnALine, ACrowdOfEqualTermsCarriesCorrectly) {
  allow_windows();
  for (const double term : {-(2 - 0x1p-52) * 0x1p13, (2 - 0x1p-52) * 0x1p45, 0x1p1010, -0x1p-1074}) {
    const double before = boxes.gather()[0][3];
    through_sink(particle_with({{{0}, 0, term}}, 100001));
    SameSum::deposit(Exec(), plan, particle_with({{{1}, 0, term}}, 100001), AddListedTerms<1>{}, field);
    EXPECT_TRUE(same_bits(boxes.gather()[0][3], exact_sum({term}, before, 100001)));
    EXPECT_TRUE(same_bits(boxes.gather()[0][4], boxes.gather()[0][3]));
  }
}

TEST_F(OnALine, AHugeCallHasOverTwoToThe32Terms) {
  allow_windows();
  constexpr std::int64_t particles = (1 << 22) + 1;
  constexpr double term = 2 - 0x1p-52;
  SameSum::deposit(Exec(), plan, particle_with(std::vector<ListedTerm>(1024, {{0}, 0, term}), particles),
                   AddListedTerms<1>{}, field);
  EXPECT_TRUE(same_bits(boxes.gather()[0][3], exact_sum<double>({term}, 0, 1024 * particles)));
}

class OnALongLine : public OnALine {
 protected:
  OnALongLine() : OnALine(512 * 600) {}
};

TEST_F(OnALongLine, ASinkPastItsRoomThrowsUntilTheRoomIsRaised) {
  std::vector<ListedTerm> terms;
  for (int block = 0; block < 600; ++block)
    for (int exponent = -1000; exponent <= 1000; exponent += 50)
      terms.push_back({{512 * block}, 0, std::ldexp(1.1, exponent)});
  EXPECT_TRUE(refuses("raise the option sink_bytes_per_point from 48", [&] { through_sink(particle_with(terms)); }));
  EXPECT_TRUE(same_bits(boxes.gather(), zeros));
  plan = SameSum::DepositPlan(Exec(), layout, unit_cells<1>(), SameSum::Reach(0), {.sink_bytes_per_point = 288});
  through_sink(particle_with(terms));
  EXPECT_EQ(boxes.gather()[0][512 * 599 + 3], std::ldexp(1.1, 1000) + std::ldexp(1.1, 950));
}

}  // namespace
}  // namespace Tests
