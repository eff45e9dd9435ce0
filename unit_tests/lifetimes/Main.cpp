// Runs out of memory under a real cap, and then lets plans and exchanges outlive Kokkos and MPI.
#include <sys/resource.h>
#include <unistd.h>

#include <SameSum.hpp>
#include <fstream>
#include <iostream>

#include "common/Boxes.hpp"
#include "common/Runtime.hpp"

namespace {

using Exec = Kokkos::DefaultExecutionSpace;

struct Everything {
  static constexpr int cells = 64;
  std::vector<SameSum::Box<3>> boxes = Examples::chop(Examples::cube<3>(cells), cells / 2);
  SameSum::Layout<3> layout{MPI_COMM_WORLD,
                            Examples::cube<3>(cells),
                            {true, true, true},
                            boxes,
                            Examples::owners_in_order(boxes.size(), Examples::world_size())};
  SameSum::Field<double, 3> field{
      layout, Kokkos::View<double****>("values", 8, cells / 2 + 2, cells / 2 + 2, cells / 2 + 2), 1};
  SameSum::BoundaryPlan<3> boundary{Exec(), layout, {.src = 1}};
  SameSum::FluxRegister<double, 3> fluxes{Exec(), layout, layout};
  SameSum::DepositPlan<3, SameSum::Reach> deposition{
      Exec(), layout, {{}, {1, 1, 1}}, SameSum::Reach(1), {.sink_bytes_per_point = 288}};
  SameSum::Recorder recorder{MPI_COMM_WORLD};
  SameSum::PendingExchange<> in_flight;
};

std::string message_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const SameSum::Error& error) {
    return error.what();
  }
  return "";
}

/// The sink's 64 MiB do not fit on the last rank.
bool survives_a_cap(Everything& all) {
  rlim_t pages = 0;
  if (!SameSum::Impl::runs_on_host<Exec> || !(std::ifstream("/proc/self/statm") >> pages)) return true;
  const auto deposit = [&] {
    auto pending = SameSum::start_deposit(Exec(), all.deposition, all.field);
    (void)pending.sink();
    pending.finish();
  };
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlimit capped{pages * sysconf(_SC_PAGESIZE) + (16 << 20), usual.rlim_max};
  if (Examples::world_rank() == Examples::world_size() - 1) setrlimit(RLIMIT_AS, &capped);
  const std::string message = message_of(deposit);
  setrlimit(RLIMIT_AS, &usual);
  return message.find("alloc") != std::string::npos && message_of(deposit).empty();
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  Everything all;
  const bool has_survived = survives_a_cap(all);
  all.in_flight = SameSum::start_sum_boundary(Exec(), all.boundary, all.field);
  Kokkos::finalize();
  MPI_Finalize();
  const bool is_refused = message_of([&] { (void)all.boundary.bytes(); }).find("was finalized") != std::string::npos;
  std::cout << "survived the cap: " << has_survived << ", refused a late call: " << is_refused << std::endl;
  return has_survived && is_refused ? 0 : 1;
}
