#pragma once

// An AMReX without MPI defines MPI's names itself, so its headers must be read before mpi.h.
// clang-format off
#include <AMReX_Config.H>
#if !defined(AMREX_USE_MPI) && defined(MPI_VERSION) && !defined(BL_CCSE_MPI_H_)
#error "This AMReX was built without MPI: include its headers, or SameSum's adapter, before SameSum.hpp and mpi.h."
#endif
#include <AMReX.H>
#include <AMReX_Geometry.H>
#include <AMReX_MultiFab.H>
#include <AMReX_ParticleMesh.H>

#include "SameSum.hpp"
// clang-format on

#ifdef AMREX_USE_SYCL
#error "SameSum's adapter has no way yet to share the queue of an AMReX that was built for SYCL."
#endif

// How SameSum shares ranks, a device and streams with AMReX.
namespace SameSum::Amrex {

inline constexpr int dimensions = AMREX_SPACEDIM;

#ifdef AMREX_USE_GPU
using Exec = Kokkos::DefaultExecutionSpace;
static_assert(!Impl::runs_on_host<Exec>, "SameSum: this AMReX runs on a GPU, so Kokkos must be built for it too");
#else
using Exec = Kokkos::DefaultHostExecutionSpace;
#endif

}  // namespace SameSum::Amrex

namespace SameSum::Impl {

/// Starts MPI and Kokkos if the program has not, and then ends them when AMReX ends.
inline void join_amrex(const char* call) {
  if (!amrex::Initialized()) fail(call, "AMReX is not running; call amrex::Initialize first");
  if (Kokkos::is_finalized())
    fail(call, "Kokkos was finalized; to run AMReX twice, initialize Kokkos and MPI yourself");
  int has_mpi = 0;
  MPI_Initialized(&has_mpi);
  if (has_mpi == 0) {
    check_mpi(MPI_Init(nullptr, nullptr), call);
    amrex::ExecOnFinalize([] { MPI_Finalize(); });
  }
  if (Kokkos::is_initialized()) return;
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
#ifdef AMREX_USE_GPU
  settings.set_device_id(amrex::Gpu::Device::deviceId());
#endif
  Kokkos::initialize(settings);
  amrex::ExecOnFinalize([] { Kokkos::finalize(); });
}

inline ::MPI_Comm amrex_ranks() {
#ifdef AMREX_USE_MPI
  return amrex::ParallelContext::CommunicatorSub();
#else
  return MPI_COMM_SELF;
#endif
}

/// A Kokkos instance for each of AMReX's streams.
class AmrexInstances {
 public:
  [[nodiscard]] const Amrex::Exec& current() {
#ifdef AMREX_USE_GPU
    return by_stream_.try_emplace(amrex::Gpu::gpuStream(), amrex::Gpu::gpuStream()).first->second;
#else
    return only_;
#endif
  }

 private:
#ifdef AMREX_USE_GPU
  std::map<amrex::gpuStream_t, Amrex::Exec> by_stream_;
#else
  Amrex::Exec only_;
#endif
};

/// AMReX's own calls are done on return, except in a region that asks otherwise.
inline void end_as_amrex_does(const Amrex::Exec& exec) {
  if (!amrex::Gpu::inNoSyncRegion()) exec.fence("SameSum::Amrex (AMReX may go on in any of its streams)");
}

}  // namespace SameSum::Impl
