#pragma once

#include "SameSum/exact/Arithmetic.hpp"

// The weights of the built-in shapes. Their bits are part of the numerics version: see docs/guarantees.md.
// `Real` is Strict in headers, and double in the library's own sources, where nothing is fused.
namespace SameSum {

/// The centred B-spline of order 0 (nearest point), 1 (cloud in cell), 2 (triangular cloud), 3 or 4.
template <int Order>
struct BSpline {
  static_assert(Order >= 0 && Order <= 4, "SameSum has B-splines of order 0 to 4");
  static constexpr int order = Order;
};

namespace Impl {

/// The half cells between the low face of a particle's cell and the lowest position that has the same stencil.
KOKKOS_FORCEINLINE_FUNCTION constexpr int spline_half_steps(int order, bool is_nodal) {
  return order - (is_nodal ? 1 : 0);
}

/// How far below and above a particle's cell its stencil can lie.
KOKKOS_FORCEINLINE_FUNCTION constexpr int spline_reach_below(int order, bool is_nodal) {
  return (spline_half_steps(order, is_nodal) + 1) / 2;
}
KOKKOS_FORCEINLINE_FUNCTION constexpr int spline_reach_above(int order, bool is_nodal) {
  return order - spline_reach_below(order, is_nodal) + (spline_half_steps(order, is_nodal) & 1);
}

/// A particle's stencil along one axis: its first point, and its phase from 0 to 1.
template <class Real>
struct Stencil {
  int first;
  Real phase;
};

/// What one centring does to the stencils along an axis.
struct Stagger {
  double shift;  // half a cell, or none
  int back;      // from the shifted position's cell to the first point

  KOKKOS_FORCEINLINE_FUNCTION static Stagger of(int order, bool is_nodal) {
    const int steps = spline_half_steps(order, is_nodal);
    return {0.5 * (steps & 1), steps >> 1};
  }

  /// `u` is a position in cells, near the domain.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Stencil<Real> stencil_at(double u) const {
    const auto shifted = static_cast<double>(Real(u) - Real(shift));
    const double floor = Kokkos::floor(shifted);
    return {static_cast<int>(floor) - back, Real(shifted) - Real(floor)};
  }
};

/// The weight of point `n` of a stencil.
template <int Order, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real spline_weight(Real phase, int n) {
  const Real rest = Real(1.0) - phase;
  const Real a = 2 * n < Order ? rest : phase;
  const bool is_outer = n == 0 || n == Order;
  if constexpr (Order == 0) {
    return 1.0;
  } else if constexpr (Order == 1) {
    return a;
  } else if constexpr (Order == 2) {
    return is_outer ? Real(0.5) * (a * a) : Real(0.5) + phase * rest;
  } else if constexpr (Order == 3) {
    const Real b = n == 1 ? phase : rest;
    return is_outer ? (a * a) * (a * Real(1.0 / 6)) : Real(2.0 / 3) - (b * b) * (Real(1.0) - Real(0.5) * b);
  } else {
    const Real p = phase * rest;
    const Real twenty_four_times = is_outer ? (a * a) * (a * a)
                                   : n == 2 ? Real(11.0) + p * (Real(12.0) + Real(6.0) * p)
                                            : Real(1.0) + a * (Real(4.0) + a * (Real(6.0) + Real(4.0) * p));
    return twenty_four_times * Real(1.0 / 24);
  }
}

/// About the least of a stencil's weights that are not zero, and never more. That is one of its ends.
KOKKOS_FORCEINLINE_FUNCTION double least_spline_weight(double first, double last) {
  // Stepping down one bit pattern makes a zero the greatest, and the upper halves are enough to compare.
  const auto upper = [](double weight) {
    return static_cast<std::uint32_t>((Kokkos::bit_cast<std::uint64_t>(weight) - 1) >> 32U);
  };
  const std::uint32_t least = upper(first) < upper(last) ? upper(first) : upper(last);
  return Kokkos::bit_cast<double>(std::uint64_t{least} << 32U);
}

/// How many binades below a particle's weight its terms lie, but for about one particle in ten thousand.
KOKKOS_FORCEINLINE_FUNCTION constexpr int spline_depth(int dimensions, int order) {
  return order == 0 ? 0 : (6 * order + 1) * dimensions;
}

}  // namespace Impl
}  // namespace SameSum
