#pragma once

#include "two_stream/Electrons.hpp"

namespace TwoStream {

/// Two cold beams of electrons on a ring of ions, whose length is the wave that grows fastest. The unit of time is the
/// inverse of the plasma frequency.
class Plasma {
 public:
  static constexpr double time_step = 0.05;

  /// Collective, as are the other calls.
  Plasma(int cells, int box, int per_cell, SameSum::Op op);

  void step();

  /// Both are for each cell, in units where the beams' speed is 1.
  [[nodiscard]] double field_energy() const;
  [[nodiscard]] double kinetic_energy() const;

  [[nodiscard]] double beam_speed() const { return beam_speed_; }
  [[nodiscard]] const Electrons& electrons() const { return electrons_; }

  [[nodiscard]] const SameSum::Field<double, 1>& electric_field() const { return field_; }

  // FIXME_NVCC: these hold kernels, and so cannot be private.
  void solve();
  void push();

 private:
  using Boxes = Kokkos::View<double**, Kokkos::LayoutRight>;  // (box, point)

  Kokkos::DefaultExecutionSpace exec_;
  int cells_;
  int box_;
  SameSum::Op op_;
  double beam_speed_;
  SameSum::Layout<1> layout_;
  SameSum::Layout<1> whole_;  // one box, on the rank that solves for the field
  Boxes density_values_, field_values_, whole_density_values_, whole_field_values_;
  SameSum::Field<double, 1> density_, field_, whole_density_, whole_field_;
  SameSum::DepositPlan<1, SameSum::BSpline<1>> deposition_;
  SameSum::TransferPlan<1> to_solver_, from_solver_;
  std::vector<int> rank_of_cell_;
  Electrons electrons_;
};

}  // namespace TwoStream
