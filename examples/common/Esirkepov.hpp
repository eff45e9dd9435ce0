#pragma once

#include <SameSum.hpp>

namespace Examples {

/// Charged particles during one step. Each moves less than a cell along each axis.
struct MovingCharges {
  using Vectors = Kokkos::View<const double**, Kokkos::LayoutLeft>;
  Vectors start;  // positions
  Vectors step;   // in cells
  Kokkos::View<const double*> charge;

  [[nodiscard]] std::size_t size() const { return charge.size(); }
  [[nodiscard]] KOKKOS_FUNCTION double position(std::int64_t i, int direction) const { return start(i, direction); }
};

/// Esirkepov's charge-conserving current for cloud-in-cell particles: the charge that crosses each edge of a Yee mesh.
/// Component d has Centering::edge(d), and the charge lies on nodes.
struct EsirkepovCurrent {
  static SameSum::Reach reach() { return {1, 2}; }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const MovingCharges& particles, std::int64_t p, Sink& sink) const {
    const Axis x(sink.cell(0), sink.fraction(0), particles.step(p, 0));
    const Axis y(sink.cell(1), sink.fraction(1), particles.step(p, 1));
    const Axis z(sink.cell(2), sink.fraction(2), particles.step(p, 2));
    const double charge = particles.charge(p);
    if (sink.wants(0))
      flow(x, y, z, charge, [&](auto i, auto j, auto k, double value) { sink.add(i, j, k, 0, value); });
    if (sink.wants(1))
      flow(y, x, z, charge, [&](auto j, auto i, auto k, double value) { sink.add(i, j, k, 1, value); });
    if (sink.wants(2))
      flow(z, x, y, charge, [&](auto k, auto i, auto j, double value) { sink.add(i, j, k, 2, value); });
  }

 private:
  /// The weights of the two or three nodes that a particle touches along one axis.
  struct Axis {
    std::int64_t first;
    bool has_third;
    double mean[3];
    double change[3];

    KOKKOS_FORCEINLINE_FUNCTION Axis(std::int64_t cell, double fraction, double step) {
      const double end = fraction + step;
      const int back = end < 0 ? 1 : 0;
      first = cell - back;
      has_third = end < 0 || end > 1;
      for (int n = 0; n < 3; ++n) {
        const double before = Kokkos::max(0.0, 1 - Kokkos::abs(fraction - (n - back)));
        const double after = Kokkos::max(0.0, 1 - Kokkos::abs(end - (n - back)));
        mean[n] = 0.5 * (before + after);
        change[n] = after - before;
      }
    }
  };

  template <class Add>
  static KOKKOS_FORCEINLINE_FUNCTION void flow(const Axis& along, const Axis& a, const Axis& b, double charge,
                                               const Add& add) {
    SAMESUM_UNROLL
    for (int n = 0; n < 3; ++n) {
      if (n == 2 && !b.has_third) break;
      SAMESUM_UNROLL
      for (int m = 0; m < 3; ++m) {
        if (m == 2 && !a.has_third) break;
        // An explicit fma leaves the compiler nothing to fuse, so the terms are the same on every backend.
        const double share = charge * Kokkos::fma(a.mean[m], b.mean[n], a.change[m] * b.change[n] * (1.0 / 12));
        add(along.first, a.first + m, b.first + n, -along.change[0] * share);
        if (along.has_third) add(along.first + 1, a.first + m, b.first + n, along.change[2] * share);
      }
    }
  }
};

}  // namespace Examples
