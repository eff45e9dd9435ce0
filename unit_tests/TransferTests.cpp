// Exchanges between two layouts, of one level or of two.
#include "common/Boxes.hpp"
#include "support/Checks.hpp"
#include "support/MessageSpy.hpp"
#include "support/PlainExchange.hpp"

namespace Tests {
namespace {

using SameSum::Centering;

struct TwoMeshes {
  TestMesh to;
  TestMesh from;
  PlainSum sum;

  static TwoMeshes random(Random& random, int dimensions, bool changes_level) {
    TestMesh to = TestMesh::random(random, dimensions, std::array{0, 40, 12, changes_level ? 5 : 9}[dimensions]);
    if (random.between(0, 1) == 0) to.centering = {Centering::cell()};
    if (random.between(0, 1) == 0) to.centering.push_back(random_centering(random, dimensions));
    TestMesh from = to;
    from.recut(random);
    if (changes_level) from = from.refined(random, random_ratio(random, dimensions));
    for (TestMesh* mesh : {&to, &from}) {
      mesh->make_holes(random, 2);
      mesh->ghosts = widths_up_to(random, mesh == &to ? 2 : 4, dimensions);
    }
    return {to,
            from,
            {widths_up_to(random, from.ghosts, dimensions), widths_up_to(random, to.ghosts, dimensions),
             random_walls(random, to.components()),
             random.between(0, 1) == 0 ? SameSum::Quantity::Amount : SameSum::Quantity::Density}};
  }

  /// `call(plan, to, from)` is the exchange.
  template <int Dim, class T, class Call>
  [[nodiscard]] BoxValues<T> run(const BoxValues<T>& old, const BoxValues<T>& given, SameSum::Strategy strategy,
                                 const Call& call) const {
    const DeviceBoxes<T, Dim> written(to, old);
    const DeviceBoxes<T, Dim> read(from, given);
    SameSum::TransferPlan plan(
        Exec(), written.layout(), read.layout(),
        {first_of<Dim>(sum.src), first_of<Dim>(sum.dst), {}, first_of<Dim>(sum.walls), sum.quantity, true, strategy});
    call(plan, written.field(to.centering), read.field(from.centering));
    EXPECT_TRUE(same_bits(read.gather(), given));
    return written.gather();
  }
};

template <class T, int Dim>
void expect_transfers(bool changes_level, int trials) {
  for (int seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(SameSum::Impl::text("seed ", seed, " in ", Dim, "D"));
    Random random = next_case(1000 * Dim + seed);
    TwoMeshes meshes = TwoMeshes::random(random, Dim, changes_level);
    if (!changes_level && seed % 2 == 0) meshes.sum.walls.clear();
    const auto draw = [&] { return random.between(0, 30) == 0 ? random.rough(3) * 0x1p-135 : random.rough(); };
    auto old = meshes.to.filled<T>(draw);
    auto given = meshes.from.filled<T>(draw);
    const auto copy = [&](auto& plan, const auto& to, const auto& from) {
      changes_level ? SameSum::average_down(Exec(), plan, to, from) : SameSum::parallel_copy(Exec(), plan, to, from);
    };
    EXPECT_TRUE(same_bits(meshes.run<Dim>(old, given, exchange_strategies[seed % 4], copy),
                          plain_copy(meshes.to, old, meshes.from, given, meshes.sum.dst)));

    if (seed % 3 == 0) {  // only average_down needs fine boxes that end on coarse cells
      meshes.from.recut(random);
      given = meshes.from.filled<T>(draw);
    }
    SameSum::Op op = SameSum::ADD_DETERMINISTIC;
    const auto add = [&](auto& plan, const auto& to, const auto& from) {
      changes_level ? SameSum::sum_fine_to_coarse(Exec(), plan, to, from, op)
                    : SameSum::parallel_add(Exec(), plan, to, from, op);
    };
    const auto expected = meshes.sum(meshes.to, old, meshes.from, given);
    for (const auto strategy : exchange_strategies)
      EXPECT_TRUE(same_bits(meshes.run<Dim>(old, given, strategy, add), expected)) << SameSum::to_string(strategy);

    op = SameSum::ADD_ATOMIC;
    old = meshes.to.filled<T>([&] { return random.between(1, 9); });
    given = meshes.from.filled<T>([&] { return random.between(1, 9); });
    EXPECT_EQ(meshes.run<Dim>(old, given, SameSum::Strategy::Auto, add),
              meshes.sum(meshes.to, old, meshes.from, given));
  }
}

TEST(Transfers, WithinALevelFollowTheirDefinitions) {
  expect_transfers<double, 1>(false, 12);
  expect_transfers<float, 2>(false, 12);
  expect_transfers<double, 3>(false, 16);
}

TEST(Transfers, BetweenLevelsFollowTheirDefinitions) {
  expect_transfers<double, 1>(true, 20);
  expect_transfers<float, 2>(true, 24);
  expect_transfers<double, 3>(true, 20);
}

TEST(Transfers, AreTheSameUnderDelayedMessages) {
  const MessageSpy spy(2000);
  expect_transfers<double, 3>(true, 3);
}

/// A fine cube in the corner of a coarse one, against two walls and across a period.
TwoMeshes refined_corner(Centering centering, int cells = 8) {
  TestMesh coarse = TestMesh::cube(cells, cells / 2);
  coarse.periodic = {false, true, false};
  coarse.centering = {centering};
  TestMesh fine = coarse;
  fine.domain = Examples::cube<3>(2 * cells);
  fine.boxes = Examples::chop(Examples::cube<3>(cells), cells / 2);
  fine.ghosts = 3;
  return {coarse, fine, {3, 0, {SameSum::Wall::Even}}};
}

const auto sum_down = [](auto& plan, const auto& to, const auto& from) {
  SameSum::sum_fine_to_coarse(Exec(), plan, to, from);
};

TEST(Transfers, SumFineToCoarseConservesTheTotal) {
  for (const Centering centering : {Centering::cell(), Centering::node(), Centering::face(2)}) {
    const TwoMeshes meshes = refined_corner(centering);
    Random random(1);
    double total = 0;
    const auto given = meshes.from.filled<double>([&] {
      const int value = random.between(0, 99);
      total += value;
      return value;
    });
    const auto zeros = meshes.to.filled<double>([] { return 0; });
    const DeviceBoxes<double, 3> result(meshes.to, meshes.run<3>(zeros, given, SameSum::Strategy::Auto, sum_down));
    EXPECT_EQ(8 * SameSum::sum(Exec(), result.field(centering)), total);
  }
}

TEST(Transfers, HoldForLargeBoxesAndFailInAnotherOrder) {
  TwoMeshes meshes = refined_corner(Centering::cell(), 56);
  meshes.from.boxes.resize(2);
  meshes.from.owners.resize(2);
  meshes.to.boxes.resize(2);
  meshes.to.owners.resize(2);
  Random random(2);
  const auto old = meshes.to.filled<double>([&] { return random.rough(); });
  const auto given = meshes.from.filled<double>([&] { return random.rough(); });
  const auto got = meshes.run<3>(old, given, SameSum::Strategy::Auto, sum_down);
  EXPECT_TRUE(same_bits(got, meshes.sum(meshes.to, old, meshes.from, given)));
  meshes.sum.is_reversed = true;
  EXPECT_FALSE(same_bits(got, meshes.sum(meshes.to, old, meshes.from, given)));
}

TEST(Transfers, RefuseWhatDoesNotFit) {
  TwoMeshes meshes = refined_corner(Centering::cell());
  const auto zeros = [](const TestMesh& mesh) {
    return DeviceBoxes<double, 3>(mesh, mesh.filled<double>([] { return 0; }));
  };
  const auto coarse_boxes = zeros(meshes.to);
  const auto fine_boxes = zeros(meshes.from);
  const auto coarse = coarse_boxes.field({});
  const auto fine = fine_boxes.field({});
  const Exec exec;
  EXPECT_TRUE(refuses("coarser layout first",
                      [&] { SameSum::TransferPlan(exec, fine_boxes.layout(), coarse_boxes.layout()); }));
  EXPECT_TRUE(refuses("only one of the layouts is periodic",
                      [&] { SameSum::TransferPlan(exec, TestMesh::cube(8, 4).layout<3>(), fine_boxes.layout()); }));

  SameSum::TransferPlan plan(exec, coarse_boxes.layout(), fine_boxes.layout(), {.src = 2});
  EXPECT_TRUE(refuses("wall has no rule", [&] { SameSum::sum_fine_to_coarse(exec, plan, coarse, fine); }));
  EXPECT_TRUE(refuses("wrong order", [&] { SameSum::average_down(exec, plan, fine, coarse); }));
  EXPECT_TRUE(refuses("two levels", [&] { SameSum::parallel_add(exec, plan, coarse, fine); }));
  EXPECT_TRUE(refuses("as many of each", [&] {
    SameSum::average_down(exec, plan, std::vector{coarse, coarse}, std::vector{fine});
  }));
  auto pending = SameSum::start_average_down(exec, plan, coarse, fine);
  EXPECT_TRUE(refuses("has not finished", [&] { SameSum::average_down(exec, plan, coarse, fine); }));
  pending.finish();

  SameSum::TransferPlan same(exec, coarse_boxes.layout(), coarse_boxes.layout());
  EXPECT_TRUE(refuses("the two fields are one", [&] { SameSum::parallel_add(exec, same, coarse, coarse); }));

  meshes.to.boxes.resize(1);
  meshes.to.owners.resize(1);
  const auto island = zeros(meshes.to);
  plan = SameSum::TransferPlan(exec, island.layout(), fine_boxes.layout(), {.src = 2, .walls = SameSum::Wall::Even});
  EXPECT_TRUE(
      refuses("no box of either level", [&] { SameSum::sum_fine_to_coarse(exec, plan, island.field({}), fine); }));
  EXPECT_TRUE(refuses("no box of either level",
                      [&] { SameSum::FluxRegister<double, 3>(exec, island.layout(), fine_boxes.layout()); }));

  --meshes.from.boxes.back().hi[0];
  const auto ragged = zeros(meshes.from);
  plan = SameSum::TransferPlan(exec, coarse_boxes.layout(), ragged.layout());
  EXPECT_TRUE(
      refuses("ends inside a coarse cell", [&] { SameSum::average_down(exec, plan, coarse, ragged.field({})); }));
}

}  // namespace
}  // namespace Tests
