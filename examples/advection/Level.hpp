#pragma once

#include <SameSum.hpp>

namespace Advection {

using Exec = Kokkos::DefaultExecutionSpace;

/// One View (block, i, j) for this rank's square blocks, and the field that wraps it.
struct Blocks {
  Blocks(const SameSum::Layout<2>& layout, int side, int ghosts, SameSum::Centering centering = {});

  Kokkos::View<double***> values;
  SameSum::Field<double, 2> field;
};

/// A tracer on equal square blocks, which a uniform wind carries.
class Level {
 public:
  static constexpr int ghosts = 2;
  /// The time step over the spacing. It is the same on both levels, since the fine one takes two steps for one.
  static constexpr double courant = 0.3;

  /// Collective.
  Level(const SameSum::Layout<2>& boxes, int block_side);

  /// Collective. A disc of tracer, on a background of a tenth of it.
  void start();
  /// Works out the fluxes from the tracer and its ghosts, and takes one step by them.
  void advance();
  /// Sets the ghosts, or else the cells, from the cell under each. `under` has the same blocks with half the side.
  void take_from(const Blocks& under, bool ghosts_only);
  /// For each local block, whether the tracer is steep in it or in its ghosts.
  [[nodiscard]] std::vector<int> steep_blocks() const;

  Exec exec;
  int side;
  SameSum::Layout<2> layout;
  Blocks tracer, flux_x, flux_y;
  SameSum::BoundaryPlan<2> boundary;
};

}  // namespace Advection
