#pragma once

#include <SameSum/geometry/Box.hpp>
#include <vector>

#include "Case.hpp"

namespace Bench {

struct BoundarySettings {
  SameSum::Box<3> domain;
  std::vector<SameSum::Box<3>> boxes;
  int src;
  int dst;
  int components;
  bool is_nodal;
  bool is_layout_right;
};

/// AMReX's SumBoundary on the same boxes, where the benchmark is built with AMReX.
Prepared prepare_amrex(const BoundarySettings& settings, bool is_deterministic);

}  // namespace Bench
