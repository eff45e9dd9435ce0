#pragma once

#include <Kokkos_Core.hpp>

#include "SameSum/support/Communicator.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {

template <class State>
State& usable_plan(const char* call, State* state) {
  if (state == nullptr) fail(call, "the plan was moved from; assign it a new one");
  if (Kokkos::is_finalized() || !mpi_is_running()) fail(call, "Kokkos or MPI was finalized; call this before");
  return *state;
}

}  // namespace SameSum::Impl
