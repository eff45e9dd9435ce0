#include "support/Checks.hpp"
#include "support/RandomTerms.hpp"

namespace Tests {
namespace {

using SameSum::Centering;
using SameSum::Quantity;

template <class T, int Dim>
struct Hierarchy {
  std::vector<TestMesh> meshes;
  std::vector<BoxValues<T>> old{};
  std::vector<DeviceBoxes<T, Dim>> boxes{};
  std::vector<SameSum::Layout<Dim>> layouts{};
  std::vector<SameSum::Field<T, Dim>> fields{};

  template <class Make>
  Hierarchy(std::vector<TestMesh> levels, const Make& make) : meshes(std::move(levels)) {
    for (const TestMesh& mesh : meshes) {
      fields.push_back(boxes.emplace_back(mesh, old.emplace_back(mesh.filled<T>(make))).field(mesh.centering));
      layouts.push_back(boxes.back().layout());
    }
  }
};

/// Three levels that are not nested, so that sums may pass through the middle one, or into a hole of the coarsest.
std::vector<TestMesh> random_levels(Random& random, int dimensions) {
  std::vector meshes{TestMesh::random(random, dimensions, std::array{0, 300, 16, 5}[dimensions])};
  meshes[0].centering.push_back(random_centering(random, dimensions));
  for (int level = 1; level < 3; ++level) {
    meshes.push_back(meshes.back().refined(random, random_ratio(random, dimensions)));
    meshes.back().recut(random);
  }
  for (int level = 0; level < 3; ++level) meshes[level].make_holes(random, level == 0 ? 1 : 6);
  return meshes;
}

template <class T, int Dim>
void expect_exact_levels(int trials) {
  for (int seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(SameSum::Impl::text("seed ", seed, " in ", Dim, "D"));
    Random random = next_case(300 * Dim + seed);
    Hierarchy<T, Dim> levels(random_levels(random, Dim),
                             [&] { return random.between(0, 1) == 0 ? 0 : random.rough(); });
    const SameSum::Reach reach(random.between(0, 3), random.between(1, 3));
    const auto walls = random_walls(random, 2);
    const Quantity quantity = seed % 2 == 0 ? Quantity::Amount : Quantity::Density;
    auto options = options_with<Dim>(walls, deposit_strategies[seed % 3]);
    options.drop_in_holes = true;
    SameSum::MultiLevelPlan plan(Exec(), levels.layouts, unit_cells<Dim>(), reach, quantity, options);

    std::vector<PlainDeposit> plain;
    auto pending = SameSum::start_deposit(Exec(), plan, levels.fields);
    for (int level = 0; level < 3; ++level) {
      const TestMesh& mesh = levels.meshes[level];
      const ListedTerms terms = random_terms(random, mesh, reach, 40, plain.emplace_back(mesh, walls));
      (seed + level) % 2 == 0 ? pending.level(level).add(terms, AddListedTerms<Dim>{})
                              : pour(terms, pending.level(level).sink());
      Exec().fence();
    }
    const auto reports = pending.finish();
    for (int level = 2; level >= 0; --level) {
      if (level > 0) plain[level].hand_down(plain[level - 1], quantity);
      EXPECT_TRUE(same_bits(levels.boxes[level].gather(), plain[level].result(levels.meshes[level], levels.old[level])))
          << level;
      EXPECT_TRUE(same_bits(reports[level].dropped, plain[level].dropped(levels.meshes[level]))) << level;
    }
  }
}

TEST(MultiLevelDeposit, IsTheExactSumOnEveryLevel) {
  expect_exact_levels<double, 1>(8);
  expect_exact_levels<float, 2>(8);
  expect_exact_levels<double, 3>(8);
}

/// Eight coarse cells in a ring, and the fine cells 4 to 7 in boxes of two.
Hierarchy<double, 1> ring(Centering centering) {
  TestMesh coarse{.dimensions = 1,
                  .domain = {{}, {7, 0, 0}},
                  .periodic = {true},
                  .boxes = {{{}, {7, 0, 0}}},
                  .owners = {0},
                  .ghosts = 0,
                  .centering = {centering}};
  TestMesh fine = coarse;
  fine.domain.hi[0] = 15;
  fine.boxes = {{{4, 0, 0}, {5, 0, 0}}, {{6, 0, 0}, {7, 0, 0}}};
  fine.owners = {1, 2};
  return {{coarse, fine}, [] { return 0; }};
}

/// Each box of the fine level adds `values[box]` at fine point 9.
BoxValues<double> handed_down(Centering centering, const std::array<double, 2>& values,
                              SameSum::Op op = SameSum::ADD_DETERMINISTIC) {
  auto levels = ring(centering);
  std::vector<TermOwner> owners;
  std::vector<ListedTerm> terms;
  for (const int box : levels.layouts[1].local_boxes()) {
    owners.push_back({{4 + 2 * box}, static_cast<int>(terms.size()), static_cast<int>(terms.size()) + 1});
    terms.push_back({{5 - 2 * box}, 0, values[box]});
  }
  SameSum::MultiLevelPlan plan(Exec(), levels.layouts, unit_cells<1>(), SameSum::Reach(5), Quantity::Density);
  auto pending = SameSum::start_deposit(Exec(), plan, levels.fields, op);
  pending.level(1).add(ListedTerms{to_device(owners), to_device(terms)}, AddListedTerms<1>{});
  pending.finish();
  return levels.boxes[0].gather();
}

TEST(MultiLevelDeposit, RoundsSharesOfSubnormalsOnce) {
  constexpr double least = 0x1p-1074;
  EXPECT_EQ(handed_down(Centering::cell(), {least, least})[0][4], least);
  EXPECT_EQ(handed_down(Centering::cell(), {least, 2 * least})[0][4], 2 * least);
  EXPECT_EQ(handed_down(Centering::cell(), {-6 * least, least})[0][4], -2 * least);
  EXPECT_EQ(handed_down(Centering::node(), {least, 2 * least})[0][5], least);
  EXPECT_EQ(handed_down(Centering::node(), {0x1p-1019 + 0x1p-1071, 5 * least})[0][5], 0x1p-1021 + 4 * least);
}

TEST(MultiLevelDeposit, HandsDownInfinitiesAndAtomicSums) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(handed_down(Centering::cell(), {1, -infinity})[0][4], -infinity);
  EXPECT_EQ(handed_down(Centering::node(), {3, 5}, SameSum::ADD_ATOMIC),
            (BoxValues<double>{{0, 0, 0, 0, 2, 2, 0, 0, 0}}));
}

TEST(EmptyLevel, FitsEveryOperationAndChangesNothing) {
  using Values = Kokkos::View<double***>;
  const SameSum::Layout<1> coarse(MPI_COMM_WORLD, {{0}, {7}}, {true}, {{{0}, {7}}}, {0});
  const SameSum::Layout<1> fine(MPI_COMM_WORLD, {{0}, {15}}, {true}, {}, {});
  const Values values("coarse", coarse.local_boxes().size(), 10, 3);
  Kokkos::deep_copy(values, 1.0);
  const std::vector fields{SameSum::Field(coarse, values, 1), SameSum::Field(fine, Values("fine", 0, 10, 3), 1)};
  SameSum::BoundaryPlan boundary(Exec(), fine, {.src = 1});
  SameSum::sum_boundary(Exec(), boundary, fields[1]);
  SameSum::fill_boundary(Exec(), boundary, fields[1].components(1, 2));
  SameSum::TransferPlan down(Exec(), coarse, fine, {.src = 1});
  SameSum::average_down(Exec(), down, fields[0], fields[1]);
  SameSum::sum_fine_to_coarse(Exec(), down, fields[0], fields[1]);
  SameSum::FluxRegister<double, 1> fluxes(Exec(), coarse, fine, 3);
  SameSum::add_coarse_flux(Exec(), fluxes, SameSum::Field(coarse, values, 0, Centering::face(0)), 1.0);
  SameSum::add_fine_flux(Exec(), fluxes, SameSum::Field(fine, Values("flux", 0, 10, 3), 0, Centering::face(0)), 1.0);
  SameSum::reflux(Exec(), fluxes, fields[0]);
  SameSum::MultiLevelPlan plan(Exec(), std::vector{coarse, fine}, unit_cells<1>(), SameSum::Reach(1), Quantity::Amount);
  SameSum::start_deposit(Exec(), plan, fields).finish();
  EXPECT_EQ(SameSum::sum(Exec(), fields[0]), 24);
  EXPECT_EQ(SameSum::sum(Exec(), fields[1]), 0);
  EXPECT_EQ(SameSum::fingerprint(Exec(), fields[1]), SameSum::Fingerprint());
}

TEST(MultiLevelDeposit, ConservesMassAndChangesNoLevelAfterAFault) {
  auto levels = ring(Centering::cell());
  SameSum::MultiLevelPlan plan(Exec(), levels.layouts, unit_cells<1>(), SameSum::BSpline<2>{}, Quantity::Amount);
  const auto at = [&](int level, double x) {
    return to_device(std::vector<double>(levels.layouts[level].owner(0) == Examples::world_rank() ? 1 : 0, x));
  };
  const auto coarse = at(0, 7.75);
  const auto deposit_with = [&](const Kokkos::View<double*>& fine) {
    SameSum::deposit(Exec(), plan, std::vector{SameSum::Particles(coarse, 3.0), SameSum::Particles(fine, 5.0)},
                     levels.fields);
  };
  EXPECT_TRUE(refuses("past the drift", [&] { deposit_with(at(1, 6.5)); }));
  EXPECT_EQ(SameSum::sum(Exec(), levels.fields[0]), 0);
  EXPECT_TRUE(refuses("2 levels", [&] { (void)SameSum::start_deposit(Exec(), plan, std::vector{levels.fields[0]}); }));

  const std::vector too_few(Examples::world_rank() == 0 ? 1 : 2,
                            SameSum::Particles(to_device(std::vector<double>()), 1.0));
  EXPECT_TRUE(refuses("1 sets of particles", [&] { SameSum::deposit(Exec(), plan, too_few, levels.fields); }));

  deposit_with(at(1, 2.125));
  const double on_fine = SameSum::sum(Exec(), levels.fields[1]);
  EXPECT_EQ(on_fine, 5 * (1 - 0.5 * 0.75 * 0.75));
  EXPECT_EQ(SameSum::sum(Exec(), levels.fields[0]) + on_fine, 8);
}

}  // namespace
}  // namespace Tests
