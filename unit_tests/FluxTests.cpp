

#include "support/Checks.hpp"
#include "support/PlainExchange.hpp"

namespace Tests {
namespace {

using SameSum::Centering;

/// A value that depends on its place and not on its box, so that all copies of a face agree.
double value_at(const TestMesh& mesh, int salt, int component, const Index& point) {
  const Index at = mesh.wrapped(point);
  std::uint64_t seed = salt * 10 + component;
  for (const std::int64_t index : at) seed = seed * 1000003 + index;
  return Random(seed).rough(4);
}

template <class T>
BoxValues<T> values_on(const TestMesh& mesh, int salt) {
  BoxValues<T> values(mesh.boxes.size());
  mesh.for_each_value([&](int box, int component, const Index& point, std::size_t) {
    values[box].push_back(static_cast<T>(value_at(mesh, salt, component, point)));
  });
  return values;
}

/// One coarse step and two fine ones.
template <class T, int Dim>
struct Subcycle {
  static constexpr std::array<double, 3> factors{0.3, 0.7, 1.1};
  TestMesh coarse;
  TestMesh fine;

  static int salt_of(int step, int d) { return 1 + 3 * step + d; }

  static void record(SameSum::FluxRegister<T, Dim>& fluxes, TestMesh faces, int step) {
    std::vector<DeviceBoxes<T, Dim>> boxes;
    std::vector<SameSum::Field<T, Dim>> fields;
    for (int d = 0; d < Dim; ++d) {
      faces.centering.assign(faces.components(), Centering::face(d));
      fields.push_back(boxes.emplace_back(faces, values_on<T>(faces, salt_of(step, d))).field(faces.centering));
    }
    step == 0 ? SameSum::add_coarse_flux(Exec(), fluxes, fields, first_of<Dim>(factors))
              : SameSum::add_fine_flux(Exec(), fluxes, fields, first_of<Dim>(factors));
    Exec().fence();
  }

  [[nodiscard]] BoxValues<T> run(SameSum::Strategy strategy) const {
    const DeviceBoxes<T, Dim> state(coarse, values_on<T>(coarse, 0));
    SameSum::FluxRegister<T, Dim> fluxes(Exec(), state.layout(), fine.layout<Dim>(), coarse.components(),
                                         {.strategy = strategy});
    record(fluxes, fine, 1);
    fluxes.clear(Exec());
    for (int step = 0; step < 3; ++step) record(fluxes, step == 0 ? coarse : fine, step);
    for (int twice = 0; twice < 2; ++twice) SameSum::reflux(Exec(), fluxes, state.field(coarse.centering));
    return state.gather();
  }

  /// What a cell gains through one face, whose other side is refined.
  [[nodiscard]] T correction(int component, const Index& face, int d, double sign) const {
    T sum = static_cast<T>(times(sign * static_cast<T>(value_at(coarse, salt_of(0, d), component, face)), factors[d]));
    for (int step = 1; step < 3; ++step) {
      const auto under = fine.points_under(coarse, face, Centering::face(d));
      double total = 0;
      for (const Index& point : under) total += static_cast<T>(value_at(fine, salt_of(step, d), component, point));
      sum += static_cast<T>(times(-sign * total / static_cast<double>(under.size()), factors[d]));
    }
    return sum;
  }

  [[nodiscard]] BoxValues<T> expected() const {
    const auto refined = fine.owners_of_points();
    const auto is_refined = [&](const Index& cell) {
      return refined.contains({0, fine.wrapped(fine.points_under(coarse, cell, Centering::node())[0])});
    };
    auto values = values_on<T>(coarse, 0);
    coarse.for_each_value([&](int box, int component, const Index& cell, std::size_t place) {
      if (!coarse.holds(box, component, 0, cell) || is_refined(cell)) return;
      for (int turn = -Dim; turn <= Dim; ++turn) {
        if (turn == 0) continue;
        const int d = std::abs(turn) - 1;
        Index beyond = cell;
        beyond[d] += turn < 0 ? -1 : 1;
        if (is_refined(beyond))
          values[box][place] += correction(component, turn < 0 ? cell : beyond, d, turn < 0 ? -1 : 1);
      }
    });
    return values;
  }
};

/// The fine level covers some boxes of a cut of the domain. With leaves, the coarse level has only the others.
template <class T, int Dim>
void expect_refluxing(int trials) {
  int changed = 0;
  for (int seed = 0; seed < trials; ++seed) {
    Random random = next_case(50 * Dim + seed);
    TestMesh coarse = TestMesh::random(random, Dim, std::array{0, 40, 14, 7}[Dim]);
    coarse.centering.assign(1 + seed % 2, Centering::cell());
    coarse.ghosts = widths_up_to(random, 1, Dim);
    TestMesh fine = coarse.refined(random, random_ratio(random, Dim));
    const std::size_t refined = (fine.boxes.size() + 1) / 2;
    fine.boxes.resize(refined);
    fine.owners.resize(refined);
    if (const bool has_leaves = seed % 3 == 0; has_leaves) {
      coarse.boxes.erase(coarse.boxes.begin(), coarse.boxes.begin() + refined);
      coarse.owners.resize(coarse.boxes.size());
      if (coarse.boxes.empty()) continue;
    } else {
      coarse.recut(random);
    }
    const Subcycle<T, Dim> subcycle{coarse, fine};
    const auto expected = subcycle.expected();
    EXPECT_TRUE(same_bits(subcycle.run(exchange_strategies[seed % 4]), expected))
        << "seed " << seed << " in " << Dim << "D";
    changed += expected != values_on<T>(coarse, 0) ? 1 : 0;
  }
  EXPECT_TRUE(changed > trials / 2 || Soak::round > 0);
}

TEST(FluxRegister, ReplacesCoarseFluxesByFineOnesOnPatchesAndLeaves) {
  expect_refluxing<double, 1>(10);
  expect_refluxing<float, 2>(16);
  expect_refluxing<double, 3>(16);
}

TEST(FluxRegister, RefusesWhatIsNoFlux) {
  Random random(1);
  TestMesh coarse = TestMesh::cube(4, 2);
  coarse.centering = {Centering::cell(), Centering::face(1)};
  const DeviceBoxes<double, 3> boxes(coarse, values_on<double>(coarse, 0));
  const auto both = boxes.field(coarse.centering);
  const auto fine = coarse.refined(random, {2, 2, 2}).layout<3>();
  const Exec exec;
  EXPECT_TRUE(refuses("0 components", [&] { SameSum::FluxRegister<double, 3>(exec, boxes.layout(), fine, 0); }));
  SameSum::FluxRegister<double, 3> fluxes(exec, boxes.layout(), fine);
  EXPECT_TRUE(refuses("the register has 1", [&] { SameSum::reflux(exec, fluxes, both); }));
  EXPECT_TRUE(refuses("is nodal", [&] { SameSum::reflux(exec, fluxes, both.components(1, 1)); }));
  EXPECT_TRUE(refuses("Centering::face", [&] { SameSum::add_coarse_flux(exec, fluxes, both.components(0, 1), 1.0); }));
  EXPECT_TRUE(refuses("different layouts", [&] { SameSum::add_fine_flux(exec, fluxes, both.components(1, 1), 1.0); }));
  const auto pending = SameSum::start_add_coarse_flux(exec, fluxes, both.components(1, 1), 1.0);
  EXPECT_TRUE(refuses("has not finished", [&] { SameSum::reflux(exec, fluxes, both.components(0, 1)); }));
  EXPECT_TRUE(refuses("has not finished", [&] { fluxes.clear(exec); }));
}

}  // namespace
}  // namespace Tests
