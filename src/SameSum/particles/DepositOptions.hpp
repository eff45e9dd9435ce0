#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "SameSum/geometry/Walls.hpp"

namespace SameSum {

/// Where the mesh lies in space.
template <int Dim>
struct Geometry {
  std::array<double, Dim> origin{};  ///< The low corner of the domain.
  std::array<double, Dim> spacing{};
};

/// For a kernel of the user's: how many points below and above a particle's cell its terms can lie.
struct Reach {
  explicit Reach(int both) : below(both), above(both) {}
  Reach(int points_below, int points_above) : below(points_below), above(points_above) {}

  int below;
  int above;
};

template <int Dim>
struct DepositOptions {
  Walls<Dim> walls{};  ///< Needed in every direction that is not periodic.
  /// If given, one entry for each component, in place of `walls`.
  std::vector<Walls<Dim>> component_walls = std::vector<Walls<Dim>>(0);  // g++ 12 can crash on {}
  int drift = 1;               ///< How many cells a particle may lie outside its box.
  bool drop_in_holes = false;  ///< Drop and report a term that lands on no box. Otherwise it is an error.
  Strategy strategy = Strategy::Auto;
  Transport transport = Transport::Auto;
  std::size_t gather_bytes = std::size_t{64} << 20U;  ///< The most memory for GatherSort's list of terms.
  std::size_t sink_bytes_per_point = 48;              ///< Room for a sink's sums, per point and component.
};

struct DepositReport {
  /// For each component, the sum over all ranks of the terms that a wall or a hole dropped, rounded once.
  std::vector<double> dropped;
};

}  // namespace SameSum
