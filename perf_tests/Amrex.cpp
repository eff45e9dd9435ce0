// clang-format off
#include <AMReX_FluxRegister.H>
#include <AMReX_MultiFabUtil.H>
#include <AMReX_Version.H>
#include "AmrexRuntime.hpp"
#include <SameSum/interop/Amrex.hpp>

#include "Mesh.hpp"
// clang-format on

namespace Bench {
namespace {

using amrex::IntVect;

amrex::Box box_of(const SameSum::Box<3>& box) { return {IntVect(box.lo.data()), IntVect(box.hi.data())}; }

struct AmrexSide {
  AmrexSide(const MeshSettings& settings, const Grids& grids)
      : geometry(box_of(grids.domain), amrex::RealBox({0, 0, 0}, {1, 1, 1}), 0, {1, 1, 1}) {
    if (grids.boxes.empty()) return;
    amrex::BoxList list;
    for (const auto& box : grids.boxes) list.push_back(box_of(box));
    const amrex::BoxArray boxes(list);
    const amrex::DistributionMapping owners(boxes);
    field.define(amrex::convert(boxes, IntVect(settings.is_nodal ? 1 : 0)), owners, settings.components, grids.ghosts);
    field.setVal(0.1);
    for (int d = 0; d < 3 && settings.operation == "reflux"; ++d)
      fluxes.emplace_back(amrex::convert(boxes, IntVect::TheDimensionVector(d)), owners, settings.components, 0)
          .setVal(0.1);
  }

  amrex::Geometry geometry;
  amrex::MultiFab field;
  std::vector<amrex::MultiFab> fluxes;
};

class Peer {
 public:
  explicit Peer(const MeshSettings& settings)
      : name_(settings.operation),
        count_(settings.components),
        src_(settings.src),
        dst_(settings.dst),
        ratio_(settings.ratio),
        to_(settings, settings.to),
        from_(settings, settings.from),
        period_(to_.geometry.periodicity()) {
    if (name_ == "reflux") fluxes_.define(from_.field.boxArray(), from_.field.DistributionMap(), ratio_, 1, count_);
  }

  void call([[maybe_unused]] bool is_deterministic) {
    amrex::MultiFab& to = to_.field;
    const amrex::MultiFab& from = from_.field;
#if AMREX_RELEASE_NUMBER >= 261000
    if (is_deterministic) return to.SumBoundary(0, count_, src_, dst_, period_, true);
#endif
    if (name_ == "sum_boundary") return to.SumBoundary(0, count_, src_, dst_, period_);
    if (name_ == "fill_boundary") return to.FillBoundary(period_);
    if (name_ == "override_sync") return to.OverrideSync(period_);
    if (name_ == "parallel_add") return to.ParallelAdd(from, 0, 0, count_, src_, dst_, period_);
    if (name_ == "sum_fine_to_coarse")
      return amrex::sum_fine_to_coarse(from, to, 0, count_, ratio_, to_.geometry, from_.geometry);
    if (name_ == "average_down") return amrex::average_down(from, to, 0, count_, ratio_);
    for (int d = 0; d < 3; ++d) fluxes_.CrseInit(to_.fluxes[d], d, 0, 0, count_, -0.5);
    for (int d = 0; d < 3; ++d) fluxes_.FineAdd(from_.fluxes[d], d, 0, 0, count_, 0.5);
    fluxes_.Reflux(to, 1, 0, 0, count_, to_.geometry);
  }

  void call_adapter() {
    namespace Adapter = SameSum::Amrex;
    if (name_ == "sum_boundary") return Adapter::sum_boundary(plans_, to_.field, 0, count_, src_, dst_, period_);
    if (name_ == "fill_boundary") return Adapter::fill_boundary(plans_, to_.field, period_);
    if (name_ == "override_sync") return Adapter::override_sync(plans_, to_.field, period_);
    Adapter::parallel_add(plans_, to_.field, from_.field, 0, 0, count_, src_, dst_, period_);
  }

 private:
  AmrexRuntime runtime_;
  std::string name_;
  int count_;
  IntVect src_, dst_, ratio_;
  AmrexSide to_, from_;
  amrex::Periodicity period_;
  amrex::FluxRegister fluxes_;
  SameSum::Amrex::PlanCache plans_;
};

}  // namespace

void add_amrex_variants(const Case& given, const MeshSettings& settings) {
  const bool sums_down = settings.operation == "sum_fine_to_coarse";
  if (settings.has_walls || settings.is_float || settings.dimensions < 3 || settings.is_layout_right ||
      (sums_down && (settings.is_nodal || settings.dst > 0 || settings.src % settings.ratio != 0)))
    return;  // AMReX has no such call
  const LazyInput<Peer, MeshSettings> lazy(settings);
  add_variant(given, "amrex", [=] { return Prepared{[&peer = lazy.get()] { peer.call(false); }}; });
  if (settings.operation == "sum_boundary" && AMREX_RELEASE_NUMBER >= 261000)
    add_variant(given, "amrex_deterministic", [=] { return Prepared{[&peer = lazy.get()] { peer.call(true); }}; });
  if (settings.ratio == 1)
    add_variant(given, "adapter", [=] { return Prepared{[&peer = lazy.get()] { peer.call_adapter(); }}; });
}

}  // namespace Bench
