// The two-stream instability, by electrostatic particles in cells.
#include <cmath>
#include <cstdio>

#include "common/CommandLine.hpp"
#include "common/Picture.hpp"
#include "common/Runtime.hpp"
#include "two_stream/Plasma.hpp"

namespace TwoStream {
namespace {

// By then the waves that do not grow are left behind, and the one that does is still small.
constexpr int first_linear_step = 240;
constexpr int last_linear_step = 480;

void draw_phase_space(const Plasma& plasma, int cells, const std::string& path) {
  constexpr int side = 256;
  std::vector<double> counts(side * side);
  for (const Electron& electron : plasma.electrons().on_host()) {
    const double height = 0.5 + electron.v / (6 * plasma.beam_speed());
    const int column = std::min(static_cast<int>(electron.x * side / cells), side - 1);
    if (height >= 0 && height < 1) ++counts[static_cast<int>(height * side) * side + column];
  }
  SameSum::allreduce(MPI_COMM_WORLD, counts.data(), counts.data(), std::ssize(counts));
  const double most = *std::max_element(counts.begin(), counts.end());
  for (double& count : counts) count = std::log1p(count) / std::log1p(most);
  Examples::on_first_rank([&] { Examples::save_png(path, {{side, counts, Examples::Panel::Fire}}); });
}

int run(int argc, char** argv) {
  int cells = 128;
  int box = 16;
  int per_cell = 50;
  int steps = 1000;
  std::string op = "deterministic";
  std::string png;
  if (!Examples::parse_command_line(
          argc, argv, "Two beams of electrons, and the wave that grows between them.",
          {{"--cells", cells, 32, 1 << 14, "Cells around the ring"},
           {"--box", box, 1, 1 << 30, "The most cells in a box"},
           {"--per-cell", per_cell, 1, 10000, "Electrons of each beam in a cell"},
           {"--steps", steps, 0, 1 << 30, "Time steps"}},
          {{"--op", op, "deterministic or atomic"}, {"--png", png, "Draw the last phase space"}}))
    return 0;

  const bool prints = Examples::world_rank() == 0;
  Plasma plasma(cells, box, per_cell, SameSum::parse_op(op));
  SameSum::Recorder recorder(MPI_COMM_WORLD);
  double energy_before = 0;
  double growth = 0;
  for (int step = 1; step <= steps; ++step) {
    plasma.step();
    if (step == first_linear_step) energy_before = plasma.field_energy();
    if (step == last_linear_step)
      growth = std::log(plasma.field_energy() / energy_before) /
               (2 * (last_linear_step - first_linear_step) * Plasma::time_step);
    if (step % 100 != 0 && step != steps) continue;
    if (step % 500 == 0 || step == steps)
      recorder.record(Kokkos::DefaultExecutionSpace(), "field", step, plasma.electric_field());
    recorder.record(Kokkos::DefaultExecutionSpace(), "electrons", step, plasma.electrons());
    const double field = plasma.field_energy();
    const double kinetic = plasma.kinetic_energy();
    if (prints)
      std::printf("step %5d of %d  field energy %-23.17g kinetic energy %.17g\n", step, steps, field, kinetic);
    std::fflush(stdout);
  }
  if (!png.empty()) draw_phase_space(plasma, cells, png);
  if (steps < last_linear_step) return 0;

  const double theory = std::sqrt(0.125);
  if (prints) std::printf("growth rate %.4f, against %.4f by linear theory\n", growth, theory);
  if (!(std::abs(growth / theory - 1) < 0.05)) throw std::runtime_error("the growth rate is off by more than 5%");
  return 0;
}

}  // namespace
}  // namespace TwoStream

int main(int argc, char** argv) {
  return Examples::run_program(argc, argv, [&] { return TwoStream::run(argc, argv); });
}
