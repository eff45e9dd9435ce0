#pragma once

#include <AMReX.H>
#include <AMReX_ParmParse.H>

namespace amrex::mpidatatypes {}

namespace Bench {

/// It stands before mpi.h, whose macros would hide the names that an AMReX without MPI defines.
struct AmrexRuntime {
  AmrexRuntime() {
    using namespace amrex::mpidatatypes;
    int argc = 0;
    char** argv = nullptr;
    amrex::Initialize(argc, argv, false, MPI_COMM_WORLD, [] {
      amrex::ParmParse options("amrex");
      options.add("verbose", 0);
      options.add("signal_handling", 0);
    });
  }
  AmrexRuntime(const AmrexRuntime&) = delete;
  AmrexRuntime& operator=(const AmrexRuntime&) = delete;
  ~AmrexRuntime() { amrex::Finalize(); }
};

}  // namespace Bench
