#pragma once

#include <functional>

namespace Examples {

/// Runs `body` between the starts and ends of MPI and Kokkos, and returns the exit status. The body must throw on all
/// ranks or on none, as SameSum does; rank 0 then prints the message.
int run_program(int& argc, char** argv, const std::function<int()>& body);

/// Collective. Rank 0 runs `work`, and what that throws is thrown on every rank.
void on_first_rank(const std::function<void()>& work);

int world_rank();
int world_size();

}  // namespace Examples
