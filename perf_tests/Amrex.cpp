#include <AMReX.H>
#include <AMReX_MultiFab.H>
#include <AMReX_ParmParse.H>

#include "Boundary.hpp"

namespace amrex::mpidatatypes {}

namespace Bench {
namespace {

struct Runtime {
  Runtime() {
    using namespace amrex::mpidatatypes;  // where an AMReX without MPI keeps MPI_COMM_WORLD
    int argc = 0;
    char** argv = nullptr;
    amrex::Initialize(argc, argv, false, MPI_COMM_WORLD, [] {
      amrex::ParmParse options("amrex");
      options.add("verbose", 0);
      options.add("signal_handling", 0);
    });
  }
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime() { amrex::Finalize(); }
};

amrex::Box box_of(const SameSum::Box<3>& box) { return {amrex::IntVect(box.lo.data()), amrex::IntVect(box.hi.data())}; }

struct Peer {
  explicit Peer(const BoundarySettings& settings) : period(box_of(settings.domain).length()) {
    amrex::BoxList list;
    for (const auto& box : settings.boxes) list.push_back(box_of(box));
    amrex::BoxArray boxes(list);
    if (settings.is_nodal) boxes.surroundingNodes();
    field.define(boxes, amrex::DistributionMapping(boxes), settings.components, std::max(settings.src, settings.dst));
    field.setVal(0.1);
  }

  Runtime runtime;
  amrex::Periodicity period;
  amrex::MultiFab field;
};

}  // namespace

Prepared prepare_amrex(const BoundarySettings& settings, bool is_deterministic) {
  free_inputs();
  const auto peer = std::make_shared<Peer>(settings);
  return {[peer, is_deterministic, src = settings.src, dst = settings.dst] {
    peer->field.SumBoundary(0, peer->field.nComp(), amrex::IntVect(src), amrex::IntVect(dst), peer->period,
                            is_deterministic);
  }};
}

}  // namespace Bench
