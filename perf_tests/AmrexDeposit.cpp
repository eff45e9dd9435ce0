// clang-format off
#include <AMReX_Particles.H>
#include <AMReX_ParticleInterpolators.H>
#include "AmrexRuntime.hpp"
#include <SameSum/interop/Amrex.hpp>

#include "Case.hpp"
// clang-format on

namespace Bench {

/// Cloud-in-cell masses, in the order of their cells.
class AmrexCloud {
 public:
  using Container = amrex::ParticleContainer<1, 0>;
  using Reals = amrex::GpuArray<amrex::Real, 3>;
  struct Settings {
    int cells;
    int box;
    int per_cell;
  };

  explicit AmrexCloud(const Settings& settings)
      : geometry_({amrex::IntVect(0), amrex::IntVect(settings.cells - 1)}, amrex::RealBox({0, 0, 0}, {1, 1, 1}), 0,
                  {1, 1, 1}),
        boxes_(amrex::BoxArray(geometry_.Domain()).maxSize(settings.box)),
        mesh_(boxes_, amrex::DistributionMapping(boxes_), 1, 1),
        particles_(geometry_, mesh_.DistributionMap(), boxes_) {
    particles_.InitNRandomPerCell(settings.per_cell, {{0.3}, {}, {}, {}});
  }

  void by_amrex() {
    amrex::ParticleToMesh(particles_, mesh_, 0,
                          [] AMREX_GPU_DEVICE(const Container::ParticleType& p, const amrex::Array4<amrex::Real>& rho,
                                              const Reals& low, const Reals& dxi) {
                            amrex::ParticleInterpolator::Linear(p, low, dxi)
                                .ParticleToMesh(p, rho, 0, 0, 1,
                                                [](const Container::ParticleType& one, int n) { return one.rdata(n); });
                          });
  }

  void by_adapter() {
    SameSum::Amrex::particle_to_mesh(
        plans_, particles_, mesh_, 0,
        [] AMREX_GPU_DEVICE(const Container::ParticleType& p, const SameSum::Amrex::Sink& rho, const Reals& low,
                            const Reals& dxi) {
          const amrex::ParticleInterpolator::Linear cloud(p, low, dxi);
          for (int k = 0; k < 2; ++k)
            for (int j = 0; j < 2; ++j)
              for (int i = 0; i < 2; ++i)
                rho.add(cloud.index[0] + i, cloud.index[1] + j, cloud.index[2] + k, 0,
                        p.rdata(0) * cloud.w[4 + k] * cloud.w[2 + j] * cloud.w[i]);
        });
  }

 private:
  AmrexRuntime runtime_;
  amrex::Geometry geometry_;
  amrex::BoxArray boxes_;
  amrex::MultiFab mesh_;
  Container particles_;
  SameSum::Amrex::PlanCache plans_;
};

void add_particle_to_mesh_case(Case& given) {
  const LazyInput<AmrexCloud, AmrexCloud::Settings> lazy({given.small_number("cells", 96, 1, 2048),
                                                          given.small_number("box", 32, 1, 2048),
                                                          given.small_number("ppc", 8, 1, 1024)});
  add_variant(given, "amrex", [=] { return Prepared{[&cloud = lazy.get()] { cloud.by_amrex(); }}; });
  add_variant(given, "adapter", [=] { return Prepared{[&cloud = lazy.get()] { cloud.by_adapter(); }}; });
}

}  // namespace Bench
