#include "support/MessageSpy.hpp"

#include <mpi.h>

#include <chrono>
#include <thread>
#include <utility>

#include "common/Random.hpp"
#include "common/Runtime.hpp"

namespace {
Tests::MessageSpy* active_spy = nullptr;
}

Tests::MessageSpy::MessageSpy(int most_microseconds_of_delay)
    : most_delay(most_microseconds_of_delay), outer(std::exchange(active_spy, this)) {}
Tests::MessageSpy::~MessageSpy() { active_spy = outer; }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the names differ between MPI libraries
int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (active_spy != nullptr) {
    static Examples::Random random(Examples::world_rank());
    ++active_spy->sends_to[rank];
    std::this_thread::sleep_for(std::chrono::microseconds(random.between(0, active_spy->most_delay)));
  }
  return PMPI_Isend(buffer, count, type, rank, tag, comm, request);
}
