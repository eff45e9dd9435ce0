#include "two_stream/Plasma.hpp"

#include <numbers>

#include "common/Boxes.hpp"
#include "common/Runtime.hpp"

namespace TwoStream {
namespace {

SameSum::Layout<1> ring(int cells, int box) {
  const auto boxes = Examples::chop(Examples::cube<1>(cells), box);
  return {MPI_COMM_WORLD,
          Examples::cube<1>(cells),
          {true},
          boxes,
          Examples::owners_in_order(boxes.size(), Examples::world_size())};
}

/// Close to sin(2 pi phase). The sine of a maths library differs from machine to machine.
double wave(double phase) { return phase < 0.5 ? 16 * phase * (0.5 - phase) : 16 * (phase - 0.5) * (phase - 1); }

}  // namespace

Plasma::Plasma(int cells, int box, int per_cell, SameSum::Op op)
    : cells_(cells),
      box_(std::min(box, cells)),
      op_(op),
      beam_speed_(std::sqrt(3.0 / 8) * cells / (2 * std::numbers::pi)),
      layout_(ring(cells, box)),
      whole_(ring(cells, cells)),
      density_values_("density", layout_.local_boxes().size(), box_),
      field_values_("field", layout_.local_boxes().size(), box_ + 1),
      whole_density_values_("whole density", whole_.local_boxes().size(), cells),
      whole_field_values_("whole field", whole_.local_boxes().size(), cells + 1),
      density_(layout_, density_values_),
      field_(layout_, field_values_, 0, SameSum::Centering::node()),
      whole_density_(whole_, whole_density_values_),
      whole_field_(whole_, whole_field_values_, 0, SameSum::Centering::node()),
      deposition_(exec_, layout_, {{0}, {1}}, SameSum::BSpline<1>{}),
      to_solver_(exec_, whole_, layout_),
      from_solver_(exec_, layout_, whole_),
      electrons_{Kokkos::View<Electron*>("electrons", 0), -0.5 / per_cell} {
  std::vector<Electron> beams;
  for (int cell = 0; cell < cells; ++cell) {
    rank_of_cell_.push_back(layout_.owner(cell / box_));
    if (rank_of_cell_.back() != Examples::world_rank()) continue;
    for (int n = 0; n < per_cell; ++n) {
      const double x = cell + (n + 0.5) / per_cell;
      for (const double v : {beam_speed_, -beam_speed_}) beams.push_back({x + 1e-5 * beam_speed_ * wave(x / cells), v});
    }
  }
  electrons_.distribute(beams, rank_of_cell_);
  solve();
}

void Plasma::solve() {
  Kokkos::deep_copy(exec_, density_values_, 1.0);  // the ions
  SameSum::deposit(exec_, deposition_, electrons_, density_, op_);
  SameSum::parallel_copy(exec_, to_solver_, whole_density_, density_);
  if (!whole_.local_boxes().empty()) {
    // By Gauss's law the field on a node is the charge before it, less the mean of that.
    const auto field = Kokkos::subview(whole_field_values_, 0, Kokkos::pair(0, cells_));
    SameSum::exclusive_scan(exec_, Kokkos::subview(whole_density_values_, 0, Kokkos::ALL), field);
    const double mean = SameSum::sum(exec_, field) / cells_;
    Kokkos::parallel_for(
        "remove the mean", Kokkos::RangePolicy(exec_, 0, cells_), KOKKOS_LAMBDA(int i) { field(i) -= mean; });
  }
  SameSum::parallel_copy(exec_, from_solver_, field_, whole_field_);
}

void Plasma::push() {
  const auto all = electrons_.all;
  const auto field = field_values_;
  const int first_box = layout_.local_boxes().empty() ? 0 : layout_.local_boxes().front();
  const int box = box_;
  const double length = cells_;
  Kokkos::parallel_for(
      "push", Kokkos::RangePolicy(exec_, 0, all.size()), KOKKOS_LAMBDA(int p) {
        Electron& electron = all(p);
        const auto cell = static_cast<int>(electron.x);
        const double* nodes = &field(cell / box - first_box, cell % box);
        electron.v -= time_step * (nodes[0] + (electron.x - cell) * (nodes[1] - nodes[0]));
        electron.x += time_step * electron.v;
        if (electron.x < 0) electron.x += length;
        if (electron.x >= length) electron.x -= length;
      });
}

void Plasma::step() {
  push();
  electrons_.distribute(electrons_.on_host(), rank_of_cell_);
  solve();
}

double Plasma::field_energy() const {
  return SameSum::dot(exec_, field_, field_) / (2 * cells_ * beam_speed_ * beam_speed_);
}

double Plasma::kinetic_energy() const {
  const auto all = electrons_.all;
  const SameSum::Generated speeds(
      all.size(), KOKKOS_LAMBDA(std::int64_t p) { return all(p).v; });
  return -electrons_.charge * SameSum::dot(exec_, MPI_COMM_WORLD, speeds, speeds) /
         (2 * cells_ * beam_speed_ * beam_speed_);
}

}  // namespace TwoStream
