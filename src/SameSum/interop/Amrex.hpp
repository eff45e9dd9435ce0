#pragma once

#include "SameSum/interop/AmrexCache.hpp"

// AMReX's calls, with SameSum's guarantees and AMReX's arguments. Each is collective, and runs on AMReX's stream.
namespace SameSum::Amrex {

/// For `data.SumBoundary(first, count, src, dst, period)`.
template <class Fab>
void sum_boundary(PlanCache& plans, amrex::FabArray<Fab>& data, int first, int count, const amrex::IntVect& src,
                  const amrex::IntVect& dst, const amrex::Periodicity& period, Op op = ADD_DETERMINISTIC) {
  const auto boxes = plans.layout(data, data, period);
  auto& plan = plans.boundary_plan(boxes, src, dst, PlanCache::centering_of(data.ixType()));
  SameSum::sum_boundary(plans.exec(), plan, plans.field(data, boxes).components(first, count), op);
  Impl::end_as_amrex_does(plans.exec());
}

/// For `data.SumBoundary(period)`.
template <class Fab>
void sum_boundary(PlanCache& plans, amrex::FabArray<Fab>& data,
                  const amrex::Periodicity& period = amrex::Periodicity::NonPeriodic(), Op op = ADD_DETERMINISTIC) {
  sum_boundary(plans, data, 0, data.nComp(), data.nGrowVect(), amrex::IntVect(0), period, op);
}

/// For `data.FillBoundary(first, count, ghosts, period)`.
template <class Fab>
void fill_boundary(PlanCache& plans, amrex::FabArray<Fab>& data, int first, int count, const amrex::IntVect& ghosts,
                   const amrex::Periodicity& period) {
  const auto boxes = plans.layout(data, data, period);
  auto& plan = plans.boundary_plan(boxes, amrex::IntVect(0), amrex::IntVect(0), {});
  SameSum::fill_boundary(plans.exec(), plan, plans.field(data, boxes).components(first, count), widths_of(ghosts));
  Impl::end_as_amrex_does(plans.exec());
}

/// For `data.FillBoundary(period)`.
template <class Fab>
void fill_boundary(PlanCache& plans, amrex::FabArray<Fab>& data,
                   const amrex::Periodicity& period = amrex::Periodicity::NonPeriodic()) {
  fill_boundary(plans, data, 0, data.nComp(), data.nGrowVect(), period);
}

/// For `data.OverrideSync(period)`. The owner of a point is SameSum's, which does not depend on the boxes' numbers.
template <class Fab>
void override_sync(PlanCache& plans, amrex::FabArray<Fab>& data,
                   const amrex::Periodicity& period = amrex::Periodicity::NonPeriodic()) {
  const auto boxes = plans.layout(data, data, period);
  SameSum::override_sync(plans.exec(), plans.boundary_plan(boxes, amrex::IntVect(0), amrex::IntVect(0), {}),
                         plans.field(data, boxes));
  Impl::end_as_amrex_does(plans.exec());
}

/// For `to.ParallelAdd(from, from_first, to_first, count, src, dst, period)`.
template <class Fab>
void parallel_add(PlanCache& plans, amrex::FabArray<Fab>& to, const amrex::FabArray<Fab>& from, int from_first,
                  int to_first, int count, const amrex::IntVect& src, const amrex::IntVect& dst,
                  const amrex::Periodicity& period, Op op = ADD_DETERMINISTIC) {
  const auto written = plans.layout(to, from, period);
  const auto read = plans.layout(from, to, period);
  SameSum::parallel_add(plans.exec(), plans.transfer_plan(written, read, src, dst),
                        plans.field(to, written).components(to_first, count),
                        plans.field(from, read).components(from_first, count), op);
  Impl::end_as_amrex_does(plans.exec());
}

/// For `to.ParallelAdd(from, period)`.
template <class Fab>
void parallel_add(PlanCache& plans, amrex::FabArray<Fab>& to, const amrex::FabArray<Fab>& from,
                  const amrex::Periodicity& period = amrex::Periodicity::NonPeriodic(), Op op = ADD_DETERMINISTIC) {
  parallel_add(plans, to, from, 0, 0, to.nComp(), amrex::IntVect(0), amrex::IntVect(0), period, op);
}

/// What a lambda of particle_to_mesh takes in place of an Array4.
class Sink {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Sink(const SameSum::Sink<dimensions, Exec>& sink) : access_(sink) {}

  /// For `Gpu::Atomic::AddNoRet(&array(i, j, k, component), value)`.
  KOKKOS_FORCEINLINE_FUNCTION void add(int i, int j, int k, int component, double value) const {
    access_.put({{i, j, k}}, component, value);
  }
  KOKKOS_FORCEINLINE_FUNCTION void add(const amrex::IntVect& point, int component, double value) const {
    const amrex::Dim3 at = point.dim3();
    add(at.x, at.y, at.z, component, value);
  }

 private:
  SameSum::Sink<dimensions, Exec>::Access access_;
};

}  // namespace SameSum::Amrex

namespace SameSum::Impl {

/// Calls a lambda in any of the forms that amrex::ParticleToMesh knows, for a run of one tile's particles.
template <class Tile, class Lambda>
struct AmrexTileKernel {
  using Reals = amrex::GpuArray<amrex::Real, Amrex::dimensions>;
  static constexpr int run = runs_on_host<Amrex::Exec> ? 64 : 1;
  // Under nvcc, a requires-expression cannot see into a lambda for the device.
  template <class... Particle>
  static constexpr bool takes_geometry =
      amrex::IsCallable<Lambda, const Particle&..., const Amrex::Sink&, Reals, Reals>::value;
  template <class... Particle>
  static constexpr bool takes =
      takes_geometry<Particle...> || amrex::IsCallable<Lambda, const Particle&..., const Amrex::Sink&>::value;

  Tile tile;
  int count;
  Lambda lambda;
  SameSum::Sink<Amrex::dimensions, Amrex::Exec> sink;
  Reals low;
  Reals inverse_spacing;

  KOKKOS_FUNCTION void operator()(int number) const {
#ifdef AMREX_USE_GPU
    KOKKOS_IF_ON_DEVICE((add_run(number);))
#else
    add_run(number);
#endif
  }

  AMREX_GPU_DEVICE void add_run(int number) const {
    const Amrex::Sink access(sink);
    for (int i = number * run; i < count && i - number * run < run; ++i) {
      if constexpr (takes<Tile, int>) {
        call(access, tile, i);
      } else if constexpr (!Tile::ParticleType::is_soa_particle && takes<typename Tile::ParticleType>) {
        call(access, tile.m_aos[i]);
      } else {
        call(access, tile.getSuperParticle(i));
      }
    }
  }

  template <class... Particle>
  AMREX_GPU_DEVICE AMREX_FORCE_INLINE void call(const Amrex::Sink& access, const Particle&... particle) const {
    if constexpr (takes_geometry<Particle...>) {
      lambda(particle..., access, low, inverse_spacing);
    } else {
      lambda(particle..., access);
    }
  }
};

/// The cells of `mesh`, cut into the particles' grids and what those leave over.
template <class Container, class Mesh>
Mesh mesh_beside(const Container& particles, const Mesh& mesh, int level) {
  const amrex::BoxArray& grids = particles.ParticleBoxArray(level);
  const amrex::BoxArray cells = amrex::convert(mesh.boxArray(), amrex::IntVect(0));
  if (!cells.contains(grids))
    fail("Amrex::particle_to_mesh", "the particles' grids cover cells that the mesh lacks; give it those cells");
  amrex::BoxList boxes = grids.boxList();
  amrex::Vector<int> owners = particles.ParticleDistributionMap(level).ProcessorMap();
  for (int n = 0; n < cells.size(); ++n) {
    boxes.join(grids.complementIn(cells[n]));
    owners.resize(boxes.size(), mesh.DistributionMap()[n]);
  }
  return Mesh(amrex::convert(amrex::BoxArray(boxes), mesh.ixType()), amrex::DistributionMapping(owners), mesh.nComp(),
              0);
}

template <class Container, class Mesh, class Lambda>
DepositReport deposit_tiles(Amrex::PlanCache& plans, const Container& particles, Mesh& mesh, int level, int reach,
                            const Lambda& lambda, const DepositOptions<Amrex::dimensions>& options, Op op,
                            const std::function<void()>& when_sound) {
  const amrex::Geometry& geometry = particles.Geom(level);
  const auto boxes = plans.layout(mesh, geometry);
  const Amrex::Exec& exec = plans.exec();
  auto pending = start_deposit(exec, plans.sink_plan(boxes, reach, options), plans.field(mesh, boxes), op);
  const auto sink = pending.sink();
  if (level >= std::ssize(particles.GetParticles())) return pending.finish(when_sound);
  // A ParIter would move from stream to stream.
  for (const auto& [where, tile] : particles.GetParticles(level)) {
    const auto data = tile.getConstParticleTileData();
    using Kernel = AmrexTileKernel<std::remove_const_t<decltype(data)>, Lambda>;
    const int count = static_cast<int>(tile.numParticles());
    if (count == 0) continue;
    Kokkos::parallel_for("SameSum::Amrex::particle_to_mesh",
                         Kokkos::RangePolicy<Amrex::Exec>(exec, 0, (count - 1) / Kernel::run + 1),
                         Kernel{data, count, lambda, sink, geometry.ProbLoArray(), geometry.InvCellSizeArray()});
  }
  return pending.finish(when_sound);
}

}  // namespace SameSum::Impl

namespace SameSum::Amrex {

/// For `amrex::ParticleToMesh(particles, mesh, level, lambda, zero_first)`, where the lambda takes a `const Sink&` in
/// place of the Array4. Each valid point becomes an exact sum, and no ghost is added to. Terms may lie as far from a
/// box as the mesh has ghosts. Walls and holes need their `options`.
template <class Container, class Mesh, class Lambda>
DepositReport particle_to_mesh(PlanCache& plans, const Container& particles, Mesh& mesh, int level,
                               const Lambda& lambda, bool zero_first = true,
                               const DepositOptions<dimensions>& options = {}, Op op = ADD_DETERMINISTIC) {
  const int reach = mesh.nGrowVect().max();
  const auto clear = [&] {
    if (zero_first) mesh.setVal(0);
  };
  DepositReport report;
  if (particles.OnSameGrids(level, mesh)) {
    report = Impl::deposit_tiles(plans, particles, mesh, level, reach, lambda, options, op, clear);
  } else {
    // The old values travel to the particles and back, so that there is still one rounding.
    Mesh beside = Impl::mesh_beside(particles, mesh, level);
    const amrex::Geometry& geometry = particles.Geom(level);
    const auto copy = [&](Mesh& to, const Mesh& from) {
      auto& plan = plans.transfer_plan(plans.layout(to, geometry), plans.layout(from, geometry), amrex::IntVect(0),
                                       amrex::IntVect(0));
      parallel_copy(plans.exec(), plan, plans.field(to, geometry), plans.field(from, geometry));
    };
    zero_first ? beside.setVal(0) : copy(beside, mesh);
    report = Impl::deposit_tiles(plans, particles, beside, level, reach, lambda, options, op, clear);
    copy(mesh, beside);
    plans.exec().fence("SameSum::Amrex::particle_to_mesh (its copy of the mesh is about to be freed)");
  }
  Impl::end_as_amrex_does(plans.exec());
  return report;
}

}  // namespace SameSum::Amrex
