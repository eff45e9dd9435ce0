#pragma once

#include <SameSum/geometry/Box.hpp>
#include <vector>

#include "Case.hpp"

namespace Bench {

struct Grids {
  SameSum::Box<3> domain;
  std::vector<SameSum::Box<3>> boxes;
  int ghosts = 0;
};

struct MeshSettings {
  std::string operation;
  Grids to;
  Grids from;          // it has no boxes for an exchange within one layout
  int dimensions = 3;  // the others have one cell and no ghosts
  int ratio = 1;
  int src = 0;
  int dst = 0;
  int components = 1;
  bool is_float = false;
  bool is_nodal = false;
  bool has_walls = false;
  bool is_layout_right = false;
};

/// Where the benchmark is built with AMReX: its own calls on the same boxes, and SameSum's adapter.
void add_amrex_variants(const Case& given, const MeshSettings& settings);

}  // namespace Bench
