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

/// Enough for a block under the widest spline, and within the 40 kB of scratch that Kokkos offers on every GPU.
inline constexpr int wide_window_words = 8788;

/// Which points a window holds: a point's index there is `origin` plus its coordinates times the strides.
struct alignas(16) WindowMap {
  unsigned origin;
  unsigned stride[3];

  /// For the points of a span from `first_point` on.
  static KOKKOS_FUNCTION WindowMap of(const Span& span, int first_point) {
    WindowMap map{0U - first_point,
                  {1, static_cast<unsigned>(span.extent[0]), static_cast<unsigned>(span.extent[0] * span.extent[1])}};
    for (int d = 0; d < 3; ++d) map.origin -= span.lo[d] * map.stride[d];
    return map;
  }
};

/// Adds to a window. It makes no call, so that the loop
/// around it keeps its registers: at the first term that it cannot take it stops, and a DirectOutlet does the rest.
template <class Window, bool SpanMayExceedIt>
struct WindowOutlet {
  static constexpr int most_terms = 511;

  const Window& window;
  WindowMap map;
  int taken = 0;
  bool has_stopped = false;

  KOKKOS_FORCEINLINE_FUNCTION void add(const Point& point, double term) {
    const bool is_held = window.holds(term);
    has_stopped |= (!is_held && !is_nothing(term)) || taken == most_terms;
    if (has_stopped) return;
    ++taken;
    const unsigned index = index_along(0, point[0]) + index_along(1, point[1]) + index_along(2, point[2]);
    if (is_held) add_at(index, term);
  }

  KOKKOS_FORCEINLINE_FUNCTION void refuse(FaultKind /*unused*/, int /*unused*/, const Index& /*unused*/) {
    has_stopped = true;
  }

  /// For a source that checks all its terms at once.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool takes_all(double least, double most) {
    const bool holds_most = window.holds(most);
    if (window.holds(least) && holds_most) [[likely]]
      return true;
    has_stopped = !is_nothing(most);
    return false;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned index_along(int d, unsigned coordinate) const {
    return d == 0 ? map.origin + coordinate : coordinate * map.stride[d];
  }
  KOKKOS_FORCEINLINE_FUNCTION void add_at(unsigned index, double term) const {
    if (!SpanMayExceedIt || index < Window::capacity) window.add(static_cast<int>(index), term);
  }
};

}  // namespace SameSum::Impl
