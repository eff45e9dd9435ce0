#pragma once

#include <SameSum.hpp>
#include <vector>

namespace TwoStream {

/// Positions are in cells, and velocities in cells for each unit of time.
struct Electron {
  double x;
  double v;
};

/// This rank's electrons, as a list for a deposit and for a fingerprint.
struct Electrons {
  Kokkos::View<Electron*> all;
  double charge;

  [[nodiscard]] std::size_t size() const { return all.size(); }
  [[nodiscard]] KOKKOS_FUNCTION double position(std::int64_t i, int /*direction*/) const { return all(i).x; }
  [[nodiscard]] KOKKOS_FUNCTION double weight(std::int64_t /*i*/, int /*component*/) const { return charge; }

  template <class Take>
  KOKKOS_FUNCTION void attributes(std::int64_t i, const Take& take) const {
    take(all(i).x);
    take(all(i).v);
  }

  [[nodiscard]] std::vector<Electron> on_host() const;

  /// Collective. Sends each of `given` to the rank that owns its cell, and keeps those that arrive, in any order.
  void distribute(const std::vector<Electron>& given, const std::vector<int>& rank_of_cell);
};

}  // namespace TwoStream
