// A program for the tests of samesum-ensemble. It misbehaves as its first argument says, but only on 2 ranks.
#include <unistd.h>

#include <SameSum.hpp>
#include <csignal>
#include <fstream>

#include "common/Boxes.hpp"
#include "common/Runtime.hpp"

namespace {

void run(const std::string& wish, int box, const std::string& label) {
  const std::string fault = Examples::world_size() == 2 ? wish : "";
  if (fault == "silent") return;
  const Kokkos::DefaultExecutionSpace exec;
  const auto boxes = Examples::chop(Examples::cube<3>(32), box);
  const SameSum::Layout<3> layout(MPI_COMM_WORLD, Examples::cube<3>(32), {true, true, true}, boxes,
                                  Examples::owners_in_order(boxes.size(), Examples::world_size()));
  const Kokkos::View<double*****> values("values", layout.local_boxes().size(), box, box, box, 2);
  const SameSum::Field both(layout, values);
  Kokkos::deep_copy(values, 1.0);

  SameSum::Recorder recorder(MPI_COMM_WORLD);
  for (int step = 0; step < (wish == "brief" ? 0 : fault == "short" ? 4 : 5); ++step) {
    // Cell (9, 2, 30) is in one of the second rank's boxes.
    if (fault == "ulp" && step == 3 && Examples::world_rank() == 1) {
      const int number = 9 / box + 32 / box * (2 / box + 32 / box * (30 / box)) - layout.local_boxes().front();
      Kokkos::deep_copy(Kokkos::subview(values, number, 9 % box, 2 % box, 30 % box, 1), 1 + 0x1p-52);
    }
    recorder.record(exec, "density", step, both.components(0, 1));
    recorder.record(exec, label, step, both.components(1, 1));
    if (step != 2) continue;
    if (fault == "crash") std::raise(SIGKILL);
    if (fault == "quit") {
      MPI_Finalize();
      _exit(0);
    }
    if (fault == "hang") {
      std::signal(SIGTERM, SIG_IGN);
      std::ofstream("rank-" + std::to_string(Examples::world_rank()) + ".pid") << getpid() << std::endl;
      sleep(120);
    }
  }
  Kokkos::deep_copy(values, box + (fault == "cut" ? 1 : 0));
  recorder.record(exec, "by box", 5, both, SameSum::Compare::OnEqualBoxes);
}

}  // namespace

int main(int argc, char** argv) {
  return Examples::run_program(argc, argv, [&] {
    run(argc > 1 ? argv[1] : "", argc > 2 ? std::stoi(argv[2]) : 16, argc > 3 ? argv[3] : "energy");
    return 0;
  });
}
