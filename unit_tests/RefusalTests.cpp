// Bad input throws on every rank with a message that names it, changes nothing, and leaves the plan usable.
#include <limits>

#include "common/Runtime.hpp"
#include "support/Checks.hpp"
#include "support/HostBoxes.hpp"

namespace Tests {
namespace {

using Layout = SameSum::Layout<1>;
using Line = Kokkos::View<double*>;
using List = SameSum::Particles<double, double, Exec::memory_space>;
using SameSum::Wall;

int last_rank() { return Examples::world_size() - 1; }
bool is_last_rank() { return Examples::world_rank() == last_rank(); }

Layout line_of(const std::vector<SameSum::Box<1>>& boxes, const std::vector<int>& owners, bool is_periodic = true) {
  return {MPI_COMM_WORLD, {{0}, {15}}, {is_periodic}, boxes, owners};
}

TEST(Refusals, OfLayouts) {
  EXPECT_TRUE(refuses("overlaps box", [] { line_of({{{0}, {8}}, {{8}, {15}}}, {last_rank(), last_rank()}); }));
  EXPECT_TRUE(refuses("box 1 (9)..(8) is inverted", [] { line_of({{{0}, {7}}, {{9}, {8}}}, {0, 0}); }));
  EXPECT_TRUE(refuses("leaves the domain", [] { line_of({{{0}, {16}}}, {0}); }));
  EXPECT_TRUE(refuses("has owner", [] { line_of({{{0}, {15}}}, {last_rank() + 1}); }));
  EXPECT_TRUE(refuses("have 2 owners", [] { line_of({{{0}, {15}}}, {0, 0}); }));
  EXPECT_TRUE(refuses("MPI_COMM_NULL", [] { Layout(MPI_COMM_NULL, {{0}, {15}}, {true}, {}, {}); }));
  constexpr int most = std::numeric_limits<int>::max();
  EXPECT_TRUE(refuses("past the limit", [] {
    Layout(MPI_COMM_WORLD, {{-most}, {most}}, {true}, {{{-most}, {most}}}, {0});
  }));
  if (last_rank() == 0) return;
  EXPECT_TRUE(refuses("ranks disagree", [] { line_of({{{0}, {is_last_rank() ? 14 : 15}}}, {0}); }));
}

TEST(Choices, ParseFromInputDecks) {
  EXPECT_EQ(SameSum::parse_op("ADD_ATOMIC"), SameSum::ADD_ATOMIC);
  EXPECT_EQ(SameSum::parse_op(" deterministic\r\n"), SameSum::ADD_DETERMINISTIC);
  EXPECT_EQ(SameSum::parse_strategy("GatherSort"), SameSum::Strategy::GatherSort);
  EXPECT_EQ(SameSum::parse_strategy(SameSum::to_string(SameSum::Strategy::PerBox)), SameSum::Strategy::PerBox);
  EXPECT_EQ(SameSum::parse_wall("Odd"), Wall::Odd);
  EXPECT_EQ(SameSum::parse_transport("staged"), SameSum::Transport::Staged);
  EXPECT_TRUE(refuses("'fast' is unknown; use one of: auto, coloring", [] { SameSum::parse_strategy("fast"); }));
}

/// One box, on the last rank, with a hole beside it.
class Misuse : public ::testing::Test {
 protected:
  [[nodiscard]] std::vector<Line> views_of(int length) const {
    std::vector<Line> result;
    if (is_last_rank()) result.push_back(to_device(std::vector<double>(length, 1.0)));
    return result;
  }

  std::vector<List> one_particle_at(double x) {
    positions = to_device<double>({3.5, x});
    return std::vector<List>(views.size(), List(positions, 2.0));
  }

  void expect_unchanged() const {
    for (const Line& view : views) EXPECT_EQ(to_host(view), std::vector<double>(10, 1.0));
  }

  auto deposit_plan(const SameSum::DepositOptions<1>& options,
                    const SameSum::Geometry<1>& geometry = {{0}, {1}}) const {
    return SameSum::DepositPlan(Exec(), layout, geometry, SameSum::BSpline<1>{}, options);
  }

  Layout layout = line_of({{{0}, {7}}}, {last_rank()}, false);
  std::vector<Line> views = views_of(10);
  SameSum::Field<double, 1> field{layout, views, 1};
  Line positions;
};

TEST_F(Misuse, OfFields) {
  EXPECT_TRUE(refuses("box 0 needs 12 points in direction 0", [&] { SameSum::Field(layout, views, 2); }));
  EXPECT_TRUE(refuses("needs 11 points", [&] { SameSum::Field(layout, views, 1, SameSum::Centering::node()); }));
  EXPECT_TRUE(refuses("no direction 3", [] { SameSum::Centering::face(3); }));
  EXPECT_TRUE(refuses("ghost width of -1", [&] { SameSum::Field(layout, views, -1); }));
  EXPECT_TRUE(
      refuses("owns 1 boxes, but memory was given for 0", [&] { SameSum::Field(layout, std::vector<Line>{}, 1); }));
  EXPECT_TRUE(refuses("the axes \"ij\"", [&] { SameSum::Field(layout, views, 1, {}, "ij"); }));
  EXPECT_TRUE(refuses("1 components have 2 centrings", [&] {
    SameSum::Field(layout, views, 1, {SameSum::Centering(), SameSum::Centering()});
  }));
  EXPECT_TRUE(refuses("the field has 1", [&] { (void)field.components(1, 1); }));
  const Layout halves = line_of({{{0}, {7}}, {{8}, {15}}}, {last_rank(), last_rank()});
  EXPECT_TRUE(refuses("share their memory",
                      [&] { SameSum::Field(halves, std::vector<Line>(2 * views.size(), Line("shared", 8))); }));
}

TEST_F(Misuse, OfSumBoundary) {
  EXPECT_TRUE(refuses("src is -1", [&] { SameSum::BoundaryPlan(Exec(), layout, {.src = -1}); }));
  SameSum::BoundaryPlan wide(Exec(), layout, {.src = 2});
  EXPECT_TRUE(refuses("box 0 has 1 ghost layer on its low side in direction 0, but the plan needs 2",
                      [&] { SameSum::sum_boundary(Exec(), wide, field); }));
  SameSum::BoundaryPlan other(Exec(), line_of({{{0}, {8}}}, {0}), {});
  EXPECT_TRUE(refuses("different layouts", [&] { SameSum::sum_boundary(Exec(), other, field); }));
  SameSum::BoundaryPlan plan(Exec(), layout, {.src = 1});
  EXPECT_TRUE(refuses("already in an exchange", [&] { SameSum::sum_boundary(Exec(), plan, std::tie(field, field)); }));
  EXPECT_TRUE(refuses("no exchange is in flight", [] { SameSum::PendingExchange<>().finish(); }));
  const auto taken = std::move(plan);
  EXPECT_TRUE(
      refuses("moved from", [&] { SameSum::sum_boundary(Exec(), plan, field); }));  // NOLINT(bugprone-use-after-move)
  const SameSum::Layout<3> speck(MPI_COMM_WORLD, {}, {true, true, true}, {SameSum::Box<3>{}}, {0});
  EXPECT_TRUE(refuses("periodic images", [&] { SameSum::BoundaryPlan(Exec(), speck, {.src = 1000}); }));
  expect_unchanged();
  if (last_rank() == 0) return;
  EXPECT_TRUE(refuses("disagree about the op or the fields", [&] {
    SameSum::BoundaryPlan fresh(Exec(), layout, {});
    SameSum::sum_boundary(Exec(), fresh, field, is_last_rank() ? SameSum::ADD_ATOMIC : SameSum::ADD_DETERMINISTIC);
  }));
  EXPECT_TRUE(
      refuses("ranks disagree", [&] { SameSum::BoundaryPlan(Exec(), layout, {.src = is_last_rank() ? 1 : 0}); }));
}

TEST_F(Misuse, OfDepositPlans) {
  EXPECT_TRUE(refuses("its low wall has no rule", [&] { deposit_plan({}); }));
  EXPECT_TRUE(refuses("positive spacing", [&] { deposit_plan({.walls = Wall::Even}, {{0}, {0}}); }));
  EXPECT_TRUE(refuses("the drift is -1", [&] { deposit_plan({.walls = Wall::Even, .drift = -1}); }));
  EXPECT_TRUE(refuses("PerBox is a strategy of sum_boundary",
                      [&] { deposit_plan({.walls = Wall::Even, .strategy = SameSum::Strategy::PerBox}); }));
  if (last_rank() == 0) return;
  EXPECT_TRUE(refuses("ranks disagree", [&] { deposit_plan({.walls = is_last_rank() ? Wall::Even : Wall::Odd}); }));
}

TEST_F(Misuse, OfParticles) {
  for (const auto strategy : {SameSum::Strategy::Auto, SameSum::Strategy::Coloring, SameSum::Strategy::GatherSort}) {
    auto plan = deposit_plan({.walls = Wall::Even, .strategy = strategy});
    const auto deposit = [&](const auto& particles) { SameSum::deposit(Exec(), plan, particles, field); };
    for (const double x : {std::nan(""), std::numeric_limits<double>::infinity(), 1e300, -1.5})
      EXPECT_TRUE(refuses("particle 1 of list 0, in box 0, is at (", [&] { deposit(one_particle_at(x)); }));
    EXPECT_TRUE(
        refuses("is in cell (9), past the drift of 1 from its box (0)..(7)", [&] { deposit(one_particle_at(9.5)); }));
    EXPECT_TRUE(refuses("particle 1 of list 0, in box 0, adds a term at (8), which is in no box",
                        [&] { deposit(one_particle_at(7.75)); }));
    positions = to_device(std::vector<double>(views.size(), 12.5));
    EXPECT_TRUE(refuses("particle 0 is in cell (12), past the drift of 1 from every box of this rank",
                        [&] { deposit(List(positions)); }));
    EXPECT_TRUE(refuses("owns 1 boxes, but 0 lists", [&] { deposit(std::vector<List>{}); }));
    EXPECT_TRUE(refuses("names box 5", [&] { deposit(std::vector{SameSum::InBox<List>{5, List(positions)}}); }));
    EXPECT_TRUE(refuses("give them one length", [&] { deposit(List(positions, Line("weights", 3))); }));
    EXPECT_TRUE(refuses("have 2 weights, but the field has 1",
                        [&] { deposit(List(positions, Kokkos::View<double**>("weights", positions.size(), 2))); }));
    expect_unchanged();

    // A term of zero in the hole loses nothing.
    deposit(one_particle_at(7.5));
    for (const Line& view : views) {
      EXPECT_EQ(to_host(view), (std::vector<double>{1, 1, 1, 1, 3, 1, 1, 1, 3, 1}));
      Kokkos::deep_copy(view, 1.0);
    }
  }
}

TEST_F(Misuse, ByOneRankThatHasNoNeighbours) {
  if (last_rank() == 0) return;
  auto plan = deposit_plan({.walls = Wall::Drop});
  const auto op = is_last_rank() ? SameSum::ADD_ATOMIC : SameSum::ADD_DETERMINISTIC;
  EXPECT_TRUE(refuses("ranks disagree", [&] { SameSum::deposit(Exec(), plan, one_particle_at(0.1), field, op); }));
  SameSum::start_deposit(Exec(), plan, field).finish();
  expect_unchanged();
}

TEST_F(Misuse, OfTheOrderOfDepositCalls) {
  auto plan = deposit_plan({.walls = Wall::Even});
  auto pending = SameSum::start_deposit(Exec(), plan, field);
  EXPECT_TRUE(refuses("has not finished", [&] { SameSum::deposit(Exec(), plan, one_particle_at(1), field); }));
  pending.finish();
  EXPECT_TRUE(refuses("has finished", [&] { pending.finish(); }));
  EXPECT_TRUE(refuses<std::logic_error>("the host's own", [&] {
    auto interrupted = SameSum::start_deposit(Exec(), plan, field);
    interrupted.add(one_particle_at(1));
    throw std::logic_error("the host's own");
  }));
  SameSum::start_deposit(Exec(), plan, field).finish();
  expect_unchanged();
}

}  // namespace
}  // namespace Tests
