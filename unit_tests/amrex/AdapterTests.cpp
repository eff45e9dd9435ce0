// The adapter beside the real AMReX. Nothing here starts MPI or Kokkos, as in a program that knows only AMReX.
// clang-format off
#include <AMReX_FluxRegister.H>
#include <AMReX_MultiFabUtil.H>
#include <AMReX_Particles.H>
#include <SameSum/interop/Amrex.hpp>
// clang-format on

#include "common/Random.hpp"
#include "support/Checks.hpp"

namespace Tests {

using amrex::IntVect;
using amrex::MultiFab;
using Reals = amrex::GpuArray<amrex::Real, 3>;
using Container = amrex::ParticleContainer<1, 0, 1, 0>;
namespace Adapter = SameSum::Amrex;

amrex::Geometry cube(int cells, const std::array<int, 3>& periodic = {1, 1, 1}) {
  return {amrex::Box(IntVect(0), IntVect(cells - 1)), amrex::RealBox({0, 0, 0}, {1, 1, 1}), 0, periodic};
}

/// Whole numbers, or rough ones. With `differs_by_box`, the copies of a point are unequal.
void fill(MultiFab& data, int seed, bool is_whole, bool differs_by_box = true, int period = 1 << 20) {
  for (amrex::MFIter box(data); box.isValid(); ++box) {
    const auto values = data.array(box);
    const int salt = differs_by_box ? seed + 7 * box.index() : seed;
    amrex::ParallelFor(box.fabbox(), data.nComp(), [=] AMREX_GPU_DEVICE(int i, int j, int k, int c) {
      Examples::Random random((((std::int64_t{salt} * 9 + c) * 999 + k % period) * 999 + j % period) * 999 +
                              i % period);
      values(i, j, k, c) = is_whole ? random.between(-99, 99) : random.uniform();
    });
  }
}

MultiFab filled(const amrex::Box& cells, int box, const IntVect& nodal, int ghosts, int seed, bool is_whole = true) {
  amrex::BoxArray boxes(cells);
  boxes.maxSize(box);
  MultiFab data(amrex::convert(boxes, nodal), amrex::DistributionMapping(boxes), 2, ghosts);
  fill(data, seed, is_whole);
  return data;
}

MultiFab twin_of(const MultiFab& data) {
  MultiFab twin(data.boxArray(), data.DistributionMap(), data.nComp(), data.nGrowVect());
  MultiFab::Copy(twin, data, 0, 0, data.nComp(), data.nGrowVect());
  return twin;
}

double distance(const MultiFab& a, const MultiFab& b, int ghosts) {
  MultiFab difference = twin_of(a);
  MultiFab::Subtract(difference, b, 0, 0, a.nComp(), ghosts);
  return difference.norminf(0, a.nComp(), IntVect(ghosts));
}

/// Both calls must change the data, and leave it equal to within `tolerance`.
template <class Theirs, class Ours>
void expect_alike(const MultiFab& old, const Theirs& theirs, const Ours& ours, double tolerance = 0) {
  MultiFab expected = twin_of(old);
  MultiFab got = twin_of(old);
  theirs(expected);
  ours(got);
  EXPECT_LE(distance(got, expected, old.nGrow()), tolerance);
  EXPECT_GT(distance(got, old, old.nGrow()), 0.01);
}

TEST(AmrexAdapter, GivesTheResultsOfAmrexOnWholeNumbers) {
  Adapter::PlanCache plans(3);  // small, so that plans are dropped and built again
  for (const auto& periodic : {std::array{1, 1, 1}, std::array{0, 1, 0}, std::array{0, 0, 0}}) {
    for (const IntVect& nodal : {IntVect(0), IntVect(1), IntVect(1, 0, 0)}) {
      const amrex::Geometry geometry = cube(14, periodic);
      const auto period = geometry.periodicity();
      MultiFab old = filled(geometry.Domain(), 6, nodal, 3, 1);
      const MultiFab other = filled(amrex::Box(IntVect(0, 3, 2), IntVect(9, 13, 13)), 4, nodal, 2, 2);
      const IntVect src(2, 1, 2);
      const IntVect dst(1, 0, 2);
      expect_alike(
          old, [&](MultiFab& data) { data.SumBoundary(period); },
          [&](MultiFab& data) { Adapter::sum_boundary(plans, data, period); });
      expect_alike(
          old, [&](MultiFab& data) { data.SumBoundary(1, 1, src, IntVect(1), period); },
          [&](MultiFab& data) { Adapter::sum_boundary(plans, data, 1, 1, src, IntVect(1), period); });
      expect_alike(
          old, [&](MultiFab& data) { data.ParallelAdd(other, period); },
          [&](MultiFab& data) { Adapter::parallel_add(plans, data, other, period); });
      expect_alike(
          old, [&](MultiFab& data) { data.ParallelAdd(other, 1, 0, 1, src, dst, period); },
          [&](MultiFab& data) { Adapter::parallel_add(plans, data, other, 1, 0, 1, src, dst, period); });
      // AMReX fills a ghost from any copy of a shared node, so those must agree first.
      Adapter::override_sync(plans, old, period);
      MultiFab synced = twin_of(old);
      synced.OverrideSync(period);
      EXPECT_EQ(distance(synced, old, 3), 0);
      expect_alike(
          old, [&](MultiFab& data) { data.FillBoundary(period); },
          [&](MultiFab& data) { Adapter::fill_boundary(plans, data, period); });
    }
  }
}

TEST(AmrexAdapter, TellsMultiFabsApartOnRanksWithNoBoxes) {
  Adapter::PlanCache plans;
  const MultiFab old = filled(cube(8).Domain(), 8, IntVect(0), 1, 1);
  expect_alike(
      old, [&](MultiFab& data) { data.ParallelAdd(old); },
      [&](MultiFab& data) { Adapter::parallel_add(plans, data, old); });
}

TEST(AmrexAdapter, NamesWhatIsWrong) {
  Adapter::PlanCache plans;
  MultiFab undefined;
  EXPECT_TRUE(refuses("define it first", [&] { Adapter::sum_boundary(plans, undefined); }));
  MultiFab data = filled(cube(8).Domain(), 4, IntVect(0), 1, 1);
  EXPECT_TRUE(refuses("ghost layer", [&] { Adapter::fill_boundary(plans, data, 0, 1, IntVect(2), {}); }));
  EXPECT_TRUE(refuses("leaves the domain", [&] { Adapter::sum_boundary(plans, data, cube(6).periodicity()); }));
}

/// Calls `add(i, j, k, weight)` for the cells of a cloud.
template <class Particle, class Add>
AMREX_GPU_DEVICE void cloud_in_cell(const Particle& particle, const Reals& low, const Reals& inverse_spacing,
                                    const Add& add) {
  int first[3];
  double upper[3];
  for (int d = 0; d < 3; ++d) {
    const double place = (particle.pos(d) - low[d]) * inverse_spacing[d] - 0.5;
    first[d] = static_cast<int>(amrex::Math::floor(place));
    upper[d] = place - first[d];
  }
  for (int corner = 0; corner < 8; ++corner) {
    double weight = particle.rdata(0);
    for (int d = 0; d < 3; ++d) weight *= (corner >> d & 1) != 0 ? upper[d] : 1 - upper[d];
    add(first[0] + (corner & 1), first[1] + (corner >> 1 & 1), first[2] + (corner >> 2), weight);
  }
}

void deposit_with_atomics(const Container& particles, MultiFab& mesh, bool zero_first) {
  amrex::ParticleToMesh(
      particles, mesh, 0,
      [] AMREX_GPU_DEVICE(const Container::ParticleType& p, const amrex::Array4<amrex::Real>& rho, const Reals& low,
                          const Reals& dxi) {
        cloud_in_cell(p, low, dxi,
                      [&](int i, int j, int k, double w) { amrex::Gpu::Atomic::AddNoRet(&rho(i, j, k, 1), w); });
      },
      zero_first);
}

void deposit_exactly(Adapter::PlanCache& plans, const Container& particles, MultiFab& mesh, bool zero_first) {
  Adapter::particle_to_mesh(
      plans, particles, mesh, 0,
      [] AMREX_GPU_DEVICE(const Container::ParticleType& p, const Adapter::Sink& rho, const Reals& low,
                          const Reals& dxi) {
        cloud_in_cell(p, low, dxi, [&](int i, int j, int k, double w) { rho.add(i, j, k, 1, w); });
      },
      zero_first);
}

/// The other two forms of a lambda: each adds a particle's second attribute to its own cell.
void count_in_both_forms(Adapter::PlanCache& plans, const Container& particles, MultiFab& mesh) {
  const auto cells = static_cast<double>(particles.Geom(0).Domain().length(0));
  Adapter::particle_to_mesh(
      plans, particles, mesh, 0, [=] AMREX_GPU_DEVICE(const Container::SuperParticleType& p, const Adapter::Sink& rho) {
        rho.add(IntVect(int(p.pos(0) * cells), int(p.pos(1) * cells), int(p.pos(2) * cells)), 0, p.rdata(1));
      });
  using Tile = Container::ParticleTileType::ConstParticleTileDataType;
  Adapter::particle_to_mesh(
      plans, particles, mesh, 0,
      [=] AMREX_GPU_DEVICE(const Tile& tile, int n, const Adapter::Sink& rho) {
        const auto& p = tile.m_aos[n];
        rho.add(int(p.pos(0) * cells), int(p.pos(1) * cells), int(p.pos(2) * cells), 1, tile.m_rdata[0][n]);
      },
      false);
}

TEST(AmrexAdapter, DepositsAsParticleToMeshDoesAndAlikeOnAnyGrids) {
  Adapter::PlanCache plans;
  const amrex::Geometry geometry = cube(16);
  MultiFab mesh = filled(geometry.Domain(), 8, IntVect(0), 1, 1, false);
  Container particles(geometry, mesh.DistributionMap(), mesh.boxArray());
  particles.InitRandom(20000, 5, {{0.3}, {}, {2}, {}}, true);

  MultiFab recut = filled(geometry.Domain(), 5, IntVect(0), 1, 1);
  recut.ParallelCopy(mesh);
  for (const bool zero_first : {false, true}) {
    MultiFab expected = twin_of(mesh);
    deposit_with_atomics(particles, expected, zero_first);
    deposit_exactly(plans, particles, mesh, zero_first);
    EXPECT_LT(distance(mesh, expected, 0), 1e-13);
    EXPECT_GT(mesh.max(1), 3);

    deposit_exactly(plans, particles, recut, zero_first);
    expected.ParallelCopy(recut);
    EXPECT_EQ(distance(mesh, expected, 0), 0);
  }
  count_in_both_forms(plans, particles, mesh);
  EXPECT_EQ(SameSum::component_sums(plans.exec(), plans.field(mesh, geometry)), (std::vector<double>{40000, 40000}));
}

TEST(AmrexAdapter, DepositsBeyondTheParticlesGridsAndClearsNothingOnAnError) {
  Adapter::PlanCache plans;
  const amrex::Geometry geometry = cube(16);
  const MultiFab part = filled(amrex::Box(IntVect(0), IntVect(7)), 4, IntVect(0), 1, 1);
  Container particles(geometry, part.DistributionMap(), part.boxArray());
  particles.InitNRandomPerCell(4, {{0.25}, {}, {2}, {}});
  MultiFab mesh = filled(geometry.Domain(), 5, IntVect(0), 1, 1);
  deposit_exactly(plans, particles, mesh, true);
  EXPECT_NEAR(mesh.sum(1), 512, 1e-10);

  MultiFab with_holes = twin_of(part);
  EXPECT_TRUE(refuses("drop_in_holes", [&] { deposit_exactly(plans, particles, with_holes, true); }));
  EXPECT_EQ(distance(with_holes, part, 1), 0);
}

TEST(AmrexAdapter, RefluxesAndTransfersBetweenLevelsAsAmrexDoes) {
  Adapter::PlanCache plans;
  for (const int ratio : {2, 4}) {
    const amrex::Geometry coarse_geometry = cube(12);
    const amrex::Geometry fine_geometry = cube(12 * ratio);
    const MultiFab old = filled(coarse_geometry.Domain(), 6, IntVect(0), 0, 1, false);
    const MultiFab fine = filled(amrex::refine(amrex::Box(IntVect(0, 3, 2), IntVect(7, 8, 11)), ratio), 4 * ratio,
                                 IntVect(0), ratio, 2, false);
    const auto coarse_layout = plans.layout(old, coarse_geometry);
    const auto fine_layout = plans.layout(fine, fine_geometry);
    const auto& exec = plans.exec();

    amrex::FluxRegister theirs(fine.boxArray(), fine.DistributionMap(), IntVect(ratio), 1, 2);
    SameSum::FluxRegister<double, 3, Adapter::Exec> ours(exec, coarse_layout, fine_layout, 2);
    constexpr double step = 0.05;
    constexpr double spacing = 1.0 / 12;
    for (int d = 0; d < 3; ++d) {
      const auto flux_on = [&](const MultiFab& cells, int period) {
        MultiFab flux(amrex::convert(cells.boxArray(), IntVect::TheDimensionVector(d)), cells.DistributionMap(), 2, 0);
        fill(flux, period + d, false, false, period);
        return flux;
      };
      const MultiFab coarse_flux = flux_on(old, 12);
      const MultiFab fine_flux = flux_on(fine, 12 * ratio);
      theirs.CrseInit(coarse_flux, d, 0, 0, 2, -step * spacing * spacing);
      theirs.FineAdd(fine_flux, d, 0, 0, 2, step * spacing * spacing / (ratio * ratio));
      SameSum::add_coarse_flux(exec, ours, plans.field(coarse_flux, coarse_geometry), step / spacing);
      SameSum::add_fine_flux(exec, ours, plans.field(fine_flux, fine_geometry), step / spacing);
      exec.fence();
    }

    SameSum::TransferPlan down(exec, coarse_layout, fine_layout, {.src = ratio});
    const auto from = plans.field(fine, fine_geometry);
    // AMReX also corrects cells under the fine level, which the average then replaces.
    expect_alike(
        old,
        [&](MultiFab& data) {
          theirs.Reflux(data, 1, 0, 0, 2, coarse_geometry);
          amrex::average_down(fine, data, 0, 2, ratio);
        },
        [&](MultiFab& data) {
          SameSum::reflux(exec, ours, plans.field(data, coarse_geometry));
          SameSum::average_down(exec, down, plans.field(data, coarse_geometry), from);
        },
        1e-14);
    expect_alike(
        old,
        [&](MultiFab& data) {
          amrex::sum_fine_to_coarse(fine, data, 0, 2, IntVect(ratio), coarse_geometry, fine_geometry);
        },
        [&](MultiFab& data) { SameSum::sum_fine_to_coarse(exec, down, plans.field(data, coarse_geometry), from); },
        1e-14);
  }
}

}  // namespace Tests

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  amrex::Initialize(argc, argv);
  const int status = RUN_ALL_TESTS();
  amrex::Finalize();
  return status;
}
