// The smallest whole program: two boxes on a periodic line, a deposit, and a ghost sum.
#include <SameSum.hpp>
#include <cstdio>

namespace {

void run(int ranks) {
  const Kokkos::DefaultExecutionSpace exec;

  // Cells 0 to 15, in two boxes. Every rank lists all boxes and their owners.
  const SameSum::Layout<1> layout(MPI_COMM_WORLD, {{0}, {15}}, {true}, {{{0}, {7}}, {{8}, {15}}}, {0, ranks - 1});

  // The host code's own memory: for each local box, 8 cells with 2 ghosts a side, and 3 particles.
  std::vector<Kokkos::View<double*>> boxes;
  std::vector<Kokkos::View<double*>> positions;
  std::vector<SameSum::Particles<double, double, Kokkos::DefaultExecutionSpace::memory_space>> particles;
  for (const int box : layout.local_boxes()) {
    boxes.emplace_back("rho", 12);
    Kokkos::deep_copy(positions.emplace_back("x", 3), 0.5 * box);
    particles.emplace_back(positions.back(), 0.1);
  }
  const SameSum::Field rho(layout, boxes, 2);

  // Plans are built once for each layout, and used every step.
  SameSum::DepositPlan deposition(exec, layout, {.origin = {0.0}, .spacing = {1.0 / 16}}, SameSum::BSpline<1>{});
  SameSum::BoundaryPlan boundary(exec, layout, {.src = 2, .dst = 2});

  SameSum::deposit(exec, deposition, particles, rho);
  SameSum::sum_boundary(exec, boundary, rho);

  // For samesum-ensemble. It does nothing in an ordinary run.
  SameSum::Recorder recorder(MPI_COMM_WORLD);
  recorder.record(exec, "rho", 0, rho);

  for (const auto& box : boxes) {
    const auto values = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), box);
    std::printf("ghost %.17g, first cell %.17g\n", values(1), values(2));
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    run(ranks);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
