// Advection on two levels, with subcycling, regridding and refluxing.
#include <cstdio>
#include <optional>

#include "advection/Level.hpp"
#include "common/Boxes.hpp"
#include "common/CommandLine.hpp"
#include "common/Runtime.hpp"

namespace Advection {
namespace {

SameSum::Layout<2> spread_out(int cells, const std::vector<SameSum::Box<2>>& boxes) {
  return {MPI_COMM_WORLD,
          Examples::cube<2>(cells),
          {true, true},
          boxes,
          Examples::owners_in_order(boxes.size(), Examples::world_size())};
}

/// Collective. The coarse blocks to refine, shared out evenly.
SameSum::Layout<2> tagged(const Level& coarse) {
  const std::vector<int> is_steep = coarse.steep_blocks();
  std::vector<SameSum::Box<2>> boxes;
  for (std::size_t b = 0; b < is_steep.size(); ++b)
    if (is_steep[b] != 0) boxes.push_back(coarse.layout.box(coarse.layout.local_boxes()[b]));
  const auto all = SameSum::Layout<2>::from_local_boxes(MPI_COMM_WORLD, coarse.layout.domain(), {true, true}, boxes);
  boxes.clear();
  for (int b = 0; b < all.box_count(); ++b) boxes.push_back(all.box(b));
  return spread_out(all.domain().hi[0] + 1, boxes);
}

SameSum::Layout<2> refined(const SameSum::Layout<2>& coarse) {
  std::vector<SameSum::Box<2>> boxes;
  for (int b = 0; b < coarse.box_count(); ++b) {
    const auto [lo, hi] = coarse.box(b);
    boxes.push_back({{2 * lo[0], 2 * lo[1]}, {2 * hi[0] + 1, 2 * hi[1] + 1}});
  }
  return spread_out(2 * (coarse.domain().hi[0] + 1), boxes);
}

/// The fine level, and all that ties it to the coarse one. A regrid builds a new one.
struct Refined {
  Refined(const Level& coarse, const SameSum::Layout<2>& covered)
      : level(refined(covered), 2 * coarse.side),
        under(covered, coarse.side, 1),
        to_under(coarse.exec, covered, coarse.layout, {.dst = 1}),
        down(coarse.exec, coarse.layout, level.layout),
        fluxes(coarse.exec, coarse.layout, level.layout) {
    SameSum::parallel_copy(coarse.exec, to_under, under.field, coarse.tracer.field);
    level.take_from(under, false);
  }

  Level level;
  Blocks under;  // the coarse cells under the fine blocks and their ghosts
  SameSum::TransferPlan<2> to_under, down;
  SameSum::FluxRegister<double, 2> fluxes;
};

Refined regridded(const Level& coarse, const Refined& old) {
  Refined next(coarse, tagged(coarse));
  SameSum::TransferPlan keep(coarse.exec, next.level.layout, old.level.layout);
  SameSum::parallel_copy(coarse.exec, keep, next.level.tracer.field, old.level.tracer.field);
  return next;
}

void advance(Level& coarse, Refined& refined, SameSum::Op op) {
  const Exec& exec = coarse.exec;
  Level& fine = refined.level;
  SameSum::parallel_copy(exec, refined.to_under, refined.under.field, coarse.tracer.field);
  coarse.advance();
  SameSum::add_coarse_flux(exec, refined.fluxes, std::tie(coarse.flux_x.field, coarse.flux_y.field), Level::courant);
  for (int substep = 0; substep < 2; ++substep) {
    fine.take_from(refined.under, true);
    SameSum::fill_boundary(exec, fine.boundary, fine.tracer.field);
    fine.advance();
    SameSum::add_fine_flux(exec, refined.fluxes, std::tie(fine.flux_x.field, fine.flux_y.field), Level::courant / 2);
  }
  SameSum::reflux(exec, refined.fluxes, coarse.tracer.field, op);
  SameSum::average_down(exec, refined.down, coarse.tracer.field, fine.tracer.field);
  SameSum::fill_boundary(exec, coarse.boundary, coarse.tracer.field);
}

int run(int argc, char** argv) {
  int blocks = 12;
  int side = 6;
  int steps = 200;
  std::string op = "deterministic";
  if (!Examples::parse_command_line(argc, argv, "A wind carries a disc of tracer, and a finer level follows its edge.",
                                    {{"--blocks", blocks, 1, 256, "Coarse blocks along each side of the domain"},
                                     {"--side", side, 2, 64, "Cells along each side of a coarse block"},
                                     {"--steps", steps, 0, 1 << 30, "Coarse time steps"}},
                                    {{"--op", op, "deterministic or atomic"}}))
    return 0;

  const int cells = blocks * side;
  Level coarse(spread_out(cells, Examples::chop(Examples::cube<2>(cells), side)), side);
  coarse.start();
  Refined fine(coarse, tagged(coarse));
  SameSum::Recorder recorder(MPI_COMM_WORLD);
  const double first_mass = SameSum::sum(coarse.exec, coarse.tracer.field);
  for (int step = 1; step <= steps; ++step) {
    advance(coarse, fine, SameSum::parse_op(op));
    if (step % 4 == 0) fine = regridded(coarse, fine);
    if (step % 20 != 0 && step != steps) continue;
    recorder.record(coarse.exec, "coarse", step, coarse.tracer.field);
    recorder.record(coarse.exec, "fine", step, fine.level.tracer.field);
    const double gain = SameSum::sum(coarse.exec, coarse.tracer.field) / first_mass - 1;
    const double squares = SameSum::dot(coarse.exec, coarse.tracer.field, coarse.tracer.field);
    if (Examples::world_rank() == 0)
      std::printf("step %4d of %d  fine blocks %3d  mass gained %9.2e  sum of squares %.17g\n", step, steps,
                  fine.level.layout.box_count(), gain, squares);
    std::fflush(stdout);
    // Each step rounds each cell a few times.
    if (!(std::abs(gain) < 1e-15 * step)) throw std::runtime_error("mass is not conserved");
  }
  return 0;
}

}  // namespace
}  // namespace Advection

int main(int argc, char** argv) {
  return Examples::run_program(argc, argv, [&] { return Advection::run(argc, argv); });
}
