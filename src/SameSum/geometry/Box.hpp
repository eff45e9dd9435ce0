#pragma once

#include <array>

#include "SameSum/support/Error.hpp"

namespace SameSum {

/// A range of cell indices. Both corners are inside it.
template <int Dim>
struct Box {
  static_assert(Dim >= 1 && Dim <= 3, "SameSum works in 1 to 3 dimensions");
  std::array<int, Dim> lo{};
  std::array<int, Dim> hi{};

  friend bool operator==(const Box&, const Box&) = default;
};

/// Numbers of ghost layers: one for all sides, one per direction, or one per side.
template <int Dim>
struct Widths {
  std::array<int, Dim> low{};
  std::array<int, Dim> high{};

  Widths(int all = 0) {
    low.fill(all);
    high.fill(all);
  }
  Widths(int x, int y) requires(Dim == 2) : low{x, y}, high{x, y} {}
  Widths(int x, int y, int z) requires(Dim == 3) : low{x, y, z}, high{x, y, z} {}
  Widths(const std::array<int, Dim>& per_direction) : low(per_direction), high(per_direction) {}

  static Widths per_side(const std::array<int, Dim>& low_side, const std::array<int, Dim>& high_side) {
    Widths widths(low_side);
    widths.high = high_side;
    return widths;
  }
};

/// In which directions values lie on nodes. A box has one more point than cells in each of those.
class Centering {
 public:
  constexpr Centering() = default;

  static constexpr Centering cell() { return {}; }
  static constexpr Centering node() { return nodal_in(true, true, true); }
  /// The centres of the faces across `direction`.
  static constexpr Centering face(int direction) {
    check(direction);
    return nodal_in(direction == 0, direction == 1, direction == 2);
  }
  /// The centres of the edges along `direction`.
  static constexpr Centering edge(int direction) {
    check(direction);
    return nodal_in(direction != 0, direction != 1, direction != 2);
  }

  static constexpr Centering nodal_in(bool x, bool y = false, bool z = false) {
    Centering centering;
    centering.bits_ = (x ? 1U : 0U) | (y ? 2U : 0U) | (z ? 4U : 0U);
    return centering;
  }

  [[nodiscard]] constexpr bool is_nodal(int direction) const { return ((bits_ >> direction) & 1U) != 0; }

  /// Bit d is set where direction d, of the first `dimensions`, is nodal.
  [[nodiscard]] constexpr unsigned bits(int dimensions) const { return bits_ & ((1U << dimensions) - 1); }

 private:
  static constexpr void check(int direction) {
    if (direction < 0 || direction > 2) Impl::fail("Centering", "there is no direction ", direction, "; use 0, 1 or 2");
  }

  unsigned bits_ = 0;
};

}  // namespace SameSum
