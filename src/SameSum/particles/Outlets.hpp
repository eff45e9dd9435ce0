#pragma once

#include "SameSum/exact/ScratchWindow.hpp"
#include "SameSum/particles/Target.hpp"

// An outlet takes the terms of one particle: `add(point, term)`, and `refuse(...)` for one that is bad input.
namespace SameSum::Impl {

struct Reporter {
  const Target& target;
  std::int64_t particle;

  KOKKOS_FORCEINLINE_FUNCTION void refuse(FaultKind kind, int component, const Index& where) const {
    target.report_index(kind, particle, component, where[0], where[1], where[2]);
  }
};

/// Sends terms straight to the pages, after those that a window took.
struct DirectOutlet : Reporter {
  int component;
  int to_skip = 0;

  KOKKOS_FORCEINLINE_FUNCTION void add(const Point& point, double term) {
    if (to_skip > 0) {
      --to_skip;
    } else {
      target.add_term(point[0], point[1], point[2], component, term, particle);
    }
  }
};

struct ProbeOutlet {
  ExponentTally tally{};

  KOKKOS_FORCEINLINE_FUNCTION void add(const Point& /*unused*/, double term) {
    if (tally.count < 1024) tally.note(term);
  }
  static KOKKOS_FORCEINLINE_FUNCTION void refuse(FaultKind /*unused*/, int /*unused*/, const Index& /*unused*/) {}
};

/// Adds to a window, which holds the points of a span from `first_point` on. It makes no call, so that the loop
/// around it keeps its registers: at the first term that it cannot take it stops, and a DirectOutlet does the rest.
template <class Window>
struct WindowOutlet {
  static constexpr int most_terms = 511;

  const Window& window;
  const Span& span;
  int first_point;
  int taken = 0;
  bool has_stopped = false;

  KOKKOS_FORCEINLINE_FUNCTION void add(const Point& point, double term) {
    const bool is_held = window.holds(term);
    has_stopped |= (!is_held && !is_nothing(term)) || taken == most_terms;
    if (has_stopped) return;
    ++taken;
    const int index = span.index_of(point) - first_point;
    if (is_held && static_cast<unsigned>(index) < Window::capacity) window.add(index, term);
  }

  KOKKOS_FORCEINLINE_FUNCTION void refuse(FaultKind /*unused*/, int /*unused*/, const Index& /*unused*/) { has_stopped = true; }

  /// For a source that checks all its terms at once, and whose span always fits.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool takes_all(double least, double most) {
    has_stopped = !(window.holds(least) && window.holds(most)) && !is_nothing(most);
    return !has_stopped;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int index_along(int d, int coordinate) const {
    return (coordinate - span.lo[d]) * (d == 0 ? 1 : d == 1 ? span.extent[0] : span.extent[0] * span.extent[1]);
  }
  KOKKOS_FORCEINLINE_FUNCTION void add_at(int index, double term) const { window.add(index, term); }
};

}  // namespace SameSum::Impl
