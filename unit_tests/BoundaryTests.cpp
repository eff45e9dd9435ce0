#include <complex>

#include "common/Boxes.hpp"
#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/HostBoxes.hpp"
#include "support/MessageSpy.hpp"
#include "support/PlainExchange.hpp"

namespace Tests {
namespace {

using SameSum::Centering;
using SameSum::Strategy;
using Widths = SameSum::Widths<3>;

struct Problem {
  TestMesh mesh;
  Widths src;
  Widths dst;
  std::vector<SameSum::Walls<3>> walls{};

  /// With holes, staggered components, uneven widths, and periods that are shorter than those.
  static Problem random(Random& random, int dimensions) {
    TestMesh mesh = TestMesh::random(random, dimensions, std::array{0, 60, 20, 9}[dimensions]);
    mesh.ghosts = widths_up_to(random, 3, dimensions);
    for (int more = random.between(0, 2); more > 0; --more)
      mesh.centering.push_back(random_centering(random, dimensions));
    mesh.make_holes(random, 2);
    return {mesh, widths_up_to(random, mesh.ghosts, dimensions), widths_up_to(random, mesh.ghosts, dimensions)};
  }

  template <class T, int Dim>
  [[nodiscard]] BoxValues<T> run(const BoxValues<T>& old, Strategy strategy,
                                 SameSum::Op op = SameSum::ADD_DETERMINISTIC,
                                 SameSum::Transport transport = SameSum::Transport::Auto) const {
    const DeviceBoxes<T, Dim> boxes(mesh, old);
    SameSum::BoundaryPlan plan(Exec(), boxes.layout(),
                               {first_of<Dim>(src), first_of<Dim>(dst), {}, first_of<Dim>(walls), strategy, transport});
    SameSum::sum_boundary(Exec(), plan, boxes.field(mesh.centering), op);
    return boxes.gather();
  }
};

template <class T, int Dim, class Make>
void expect_the_definition(int trials, const Make& make) {
  for (int seed = 0; seed < trials; ++seed) {
    Random random = next_case(1000 * Dim + seed);
    Problem problem = Problem::random(random, Dim);
    if (seed % 2 == 1) problem.walls = random_walls(random, problem.mesh.components());
    if (seed % 4 == 1) problem.walls[0].high[0] = SameSum::Wall::Unset;
    const auto old = problem.mesh.filled<T>([&] { return make(random); });
    const auto expected = PlainSum{problem.src, problem.dst, problem.walls}(problem.mesh, old, problem.mesh, old);
    const auto transport = seed % 3 == 0 ? SameSum::Transport::Staged : SameSum::Transport::Auto;
    for (const Strategy strategy : exchange_strategies)
      EXPECT_TRUE(same_bits(problem.run<T, Dim>(old, strategy, SameSum::ADD_DETERMINISTIC, transport), expected))
          << "seed " << seed << ", " << SameSum::to_string(strategy);
  }
}

double rough(Random& random) { return random.rough(); }

TEST(SumBoundary, FollowsTheFixedOrderIn1D) { expect_the_definition<double, 1>(50, rough); }
TEST(SumBoundary, FollowsTheFixedOrderIn2D) { expect_the_definition<double, 2>(50, rough); }
TEST(SumBoundary, FollowsTheFixedOrderIn3D) { expect_the_definition<double, 3>(50, rough); }

TEST(SumBoundary, TakesEveryValueType) {
  expect_the_definition<float, 2>(4, rough);
  expect_the_definition<int, 2>(4, [](Random& random) { return random.between(-1000000, 1000000); });
  expect_the_definition<std::uint64_t, 2>(4, [](Random& random) { return random.bits(); });
  expect_the_definition<Kokkos::complex<double>, 2>(4, [](Random& random) {
    return Kokkos::complex{random.rough(), random.rough()};
  });
  expect_the_definition<std::complex<float>, 2>(4, [](Random& random) {
    return std::complex{random.rough(), random.rough()};
  });
}

TEST(SumBoundary, KeepsNegativeZerosAndSubnormals) {
  expect_the_definition<double, 2>(6, [](Random& random) { return random.between(0, 9) == 0 ? 0.0 : -0.0; });
  expect_the_definition<float, 2>(6, [](Random& random) { return random.rough(3) * 0x1p-135; });
}

TEST(SumBoundary, KeepsTinyFloatsBesideLargerOnes) {
  expect_the_definition<float, 2>(
      12, [](Random& random) { return std::ldexp(random.between(-9, 9), random.between(-149, -96)); });
}

TEST(SumBoundary, IsTheSameUnderEveryStrategyAmongManyTinyBoxes) {
  Random random(4);
  Problem problem{TestMesh::cube(48, 4), 1, 0};
  problem.mesh.ghosts = 1;
  problem.mesh.centering.push_back(Centering::cell());
  const auto old = problem.mesh.filled<double>([&] { return random.rough(); });
  const auto expected = problem.run<double, 3>(old, Strategy::PerBox);
  EXPECT_FALSE(same_bits(expected, old));
  EXPECT_TRUE(same_bits(problem.run<double, 3>(old, Strategy::GatherSort), expected));
  const auto whole = problem.mesh.filled<double>([&] { return random.between(-9, 9); });
  EXPECT_TRUE(same_bits(problem.run<double, 3>(whole, Strategy::Auto, SameSum::ADD_ATOMIC),
                        problem.run<double, 3>(whole, Strategy::PerBox)));
}

TEST(SumBoundary, ConservesChargeWhereASeamMeetsAWall) {
  for (const Centering centering : {Centering::cell(), Centering::node(), Centering::edge(0)}) {
    Problem problem{TestMesh::cube(8, 4), 3, 0, {SameSum::Wall::Even}};
    problem.mesh.periodic = {false, true, false};
    problem.mesh.ghosts = 3;
    problem.mesh.centering = {centering};
    Random random(1);
    double charge = 0;
    const auto old = problem.mesh.filled<double>([&] {
      const int value = random.between(0, 99);
      charge += value;
      return value;
    });
    for (const auto op : {SameSum::ADD_DETERMINISTIC, SameSum::ADD_ATOMIC}) {
      const DeviceBoxes<double, 3> folded(problem.mesh, problem.run<double, 3>(old, Strategy::Auto, op));
      EXPECT_EQ(SameSum::sum(Exec(), folded.field(centering)), charge);
    }
  }
}

template <int Dim>
void expect_owners_values(int trials) {
  for (int seed = 0; seed < trials; ++seed) {
    Random random = next_case(77 * Dim + seed);
    const Problem problem = Problem::random(random, Dim);
    const TestMesh& mesh = problem.mesh;
    const auto old = mesh.filled<double>([&] { return random.rough(); });
    const auto after = [&](const auto& call) {
      const DeviceBoxes<double, Dim> boxes(mesh, old);
      SameSum::BoundaryPlan plan(Exec(), boxes.layout(), {.strategy = exchange_strategies[seed % 4]});
      call(plan, boxes.field(mesh.centering));
      return boxes.gather();
    };
    const auto some = first_of<Dim>(problem.dst);
    SCOPED_TRACE(seed);
    EXPECT_TRUE(same_bits(after([&](auto& plan, const auto& field) { SameSum::fill_boundary(Exec(), plan, field); }),
                          plain_copy(mesh, old, mesh, old, mesh.ghosts, true)));
    EXPECT_TRUE(
        same_bits(after([&](auto& plan, const auto& field) { SameSum::fill_boundary(Exec(), plan, field, some); }),
                  plain_copy(mesh, old, mesh, old, problem.dst, true)));
    EXPECT_TRUE(
        same_bits(after([&](auto& plan, const auto& field) { SameSum::override_sync(Exec(), plan, field, some); }),
                  plain_copy(mesh, old, mesh, old, problem.dst)));
  }
}

TEST(FillBoundaryAndOverrideSync, GiveEachPointItsOwnersValue) {
  expect_owners_values<1>(12);
  expect_owners_values<2>(20);
  expect_owners_values<3>(20);
}

TEST(SumBoundary, IsTheSameUnderDelayedMessages) {
  const MessageSpy spy(2000);
  expect_the_definition<double, 3>(4, rough);
}

TEST(SumBoundary, AReorderedSumOrAtomicsFailTheSameCheck) {
  Problem problem{TestMesh::cube(8, 4), 2, 2};
  problem.mesh.ghosts = 2;
  problem.mesh.centering = {Centering::node()};
  Random random(1);
  const auto old = problem.mesh.filled<double>([&] { return random.rough(); });
  const auto expected = plain_sum_boundary(problem.mesh, old, 2, 2);
  EXPECT_TRUE(same_bits(problem.run<double, 3>(old, Strategy::Auto), expected));
  EXPECT_FALSE(same_bits(plain_sum_boundary(problem.mesh, old, 2, 2, true), expected));
  EXPECT_FALSE(same_bits(problem.run<double, 3>(old, Strategy::Auto, SameSum::ADD_ATOMIC), expected));
}

TEST(SumBoundary, AtomicsAreRightOnWholeNumbers) {
  for (int seed = 0; seed < 15; ++seed) {
    Random random = next_case(seed);
    const Problem problem = Problem::random(random, 3);
    const auto old = problem.mesh.filled<double>([&] { return random.between(1, 999); });
    EXPECT_TRUE(same_bits(problem.run<double, 3>(old, Strategy::Auto, SameSum::ADD_ATOMIC),
                          plain_sum_boundary(problem.mesh, old, problem.src, problem.dst)));
  }
}

TEST(SumBoundary, HandlesOneLargeBoxAmongManySmallOnes) {
  Problem problem{TestMesh::cube(40, 2), 2, 1};
  TestMesh& mesh = problem.mesh;
  std::erase_if(mesh.boxes, [](const auto& box) { return box.lo[0] > 0; });
  mesh.boxes.push_back({{2, 0, 0}, {39, 39, 39}});
  mesh.owners.resize(mesh.boxes.size());
  mesh.ghosts = 2;
  Random random(5);
  const auto old = mesh.filled<double>([&] { return random.rough(); });
  const auto expected = plain_sum_boundary(mesh, old, problem.src, problem.dst);
  for (const Strategy strategy : exchange_strategies)
    EXPECT_TRUE(same_bits(problem.run<double, 3>(old, strategy), expected));
}

TEST(SumBoundary, PlansGrowWithTheSurface) {
  const auto bytes = [](int cells, Strategy strategy) {
    auto total = static_cast<double>(
        SameSum::BoundaryPlan(Exec(), TestMesh::cube(cells, cells / 2).layout<3>(), {.src = 2, .strategy = strategy})
            .bytes());
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total;
  };
  for (const Strategy strategy : exchange_strategies) EXPECT_LT(bytes(1024, strategy), 17 * bytes(256, strategy));
}

/// Two fields of different types and centrings on one layout.
class SharedExchange : public ::testing::Test {
 protected:
  static TestMesh mesh_with(const std::vector<Centering>& centering) {
    TestMesh mesh = TestMesh::cube(9, 4);
    mesh.ghosts = 2;
    mesh.centering = centering;
    return mesh;
  }

  void expect_both_summed() {
    EXPECT_TRUE(same_bits(rho_boxes.gather(), plain_sum_boundary(rho_mesh, old_rho, 2, 1)));
    EXPECT_TRUE(same_bits(current_boxes.gather(), plain_sum_boundary(current_mesh, old_current, 2, 1)));
  }

  Random random{9};
  TestMesh rho_mesh = mesh_with({Centering::cell()});
  TestMesh current_mesh = mesh_with({Centering::edge(0), Centering::edge(1), Centering::edge(2)});
  BoxValues<double> old_rho = rho_mesh.filled<double>([&] { return random.rough(); });
  BoxValues<float> old_current = current_mesh.filled<float>([&] { return random.rough(); });
  SameSum::Layout<3> layout = rho_mesh.layout<3>();
  DeviceBoxes<double, 3> rho_boxes{layout, old_rho, 2, Centering::cell()};
  DeviceBoxes<float, 3> current_boxes{layout, old_current, 2, Centering::node(), 3};
  SameSum::Field<double, 3> rho = rho_boxes.field(rho_mesh.centering);
  SameSum::Field<float, 3> current = current_boxes.field(current_mesh.centering);
  SameSum::BoundaryPlan<3> plan{Exec(), layout, {.src = 2, .dst = 1}};
};

TEST_F(SharedExchange, SendsOneMessageToEachNeighbour) {
  {
    const MessageSpy spy;
    SameSum::sum_boundary(Exec(), plan, std::tie(rho, current));
    EXPECT_EQ(spy.sends_to.size(), Examples::world_size() - 1);
    for (const auto& [rank, sends] : spy.sends_to) EXPECT_EQ(sends, 1);
  }
  expect_both_summed();
}

TEST_F(SharedExchange, SeveralCanBeInFlightAndFinishInAnyOrder) {
  const MessageSpy spy(3000);
  auto first = SameSum::start_sum_boundary(Exec(), plan, rho);
  auto second =
      SameSum::start_sum_boundary(Exec(), plan, std::vector{current.components(2, 1), current.components(0, 2)});
  EXPECT_TRUE(
      refuses("already in an exchange", [&] { SameSum::sum_boundary(Exec(), plan, current.components(1, 1)); }));
  second.finish();
  first.finish();
  EXPECT_TRUE(refuses("no exchange is in flight", [&] { first.finish(); }));
  expect_both_summed();
}

TEST_F(SharedExchange, ADroppedExchangeFinishesEvenWithoutItsPlan) {
  {
    const auto pending = SameSum::start_sum_boundary(Exec(), plan, std::tie(current, rho));
    plan = SameSum::BoundaryPlan(Exec(), layout, {});
  }
  expect_both_summed();
}

TEST_F(SharedExchange, AComponentRangeLeavesTheOthersAlone) {
  SameSum::sum_boundary(Exec(), plan, current.components(1, 1));
  auto expected = plain_sum_boundary(current_mesh, old_current, 2, 1);
  current_mesh.for_each_value([&](int box, int component, const Index&, std::size_t place) {
    if (component != 1) expected[box][place] = old_current[box][place];
  });
  EXPECT_TRUE(same_bits(current_boxes.gather(), expected));
}

TEST_F(SharedExchange, TheHostsWildcardReceiveGetsNoneOfOurMessages) {
  int received = -1;
  const int sent = 42;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  SameSum::sum_boundary(Exec(), plan, std::tie(rho, current));
  MPI_Send(&sent, 1, MPI_INT, Examples::world_rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
  expect_both_summed();
}

}  // namespace
}  // namespace Tests
