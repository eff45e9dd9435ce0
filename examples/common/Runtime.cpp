#include "common/Runtime.hpp"

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <chrono>
#include <iostream>

namespace Examples {
namespace {

/// A failure of only some ranks, such as a lack of memory, must not leave the others waiting.
bool all_ranks_follow() {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  int done = 0;
  while (done == 0 && std::chrono::steady_clock::now() < deadline) MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

}  // namespace

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

void on_first_rank(const std::function<void()>& work) {
  std::string failure;
  try {
    if (world_rank() == 0) work();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  int has_failed = failure.empty() ? 0 : 1;
  MPI_Bcast(&has_failed, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (has_failed != 0) throw std::runtime_error(failure);
}

int run_program(int& argc, char** argv, const std::function<int()>& body) {
  // Kokkos warns when this is unset, and ranks that share cores must not be pinned to the same one.
  setenv("OMP_PROC_BIND", "false", 0);
  // Kokkos would answer --help with its own page.
  for (int a = 1; a < argc; ++a)
    if (std::string_view(argv[a]) == "--help") std::copy_n("-h", 3, argv[a]);
  MPI_Init(&argc, &argv);
  int status = 1;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    try {
      status = body();
    } catch (const std::exception& error) {
      const bool is_shared = all_ranks_follow();
      if (world_rank() == 0 || !is_shared) std::cerr << "error: " << error.what() << std::endl;
      if (!is_shared) MPI_Abort(MPI_COMM_WORLD, status);
    }
  }
  MPI_Finalize();
  return status;
}

}  // namespace Examples
