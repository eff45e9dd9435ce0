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

/// Where a window keeps each point of a span: its index is a sum of one part for each axis.
///
/// A woven window keeps bricks of 4 by 4 by 2 points across the 32 banks of a GPU's scratch memory. A stencil that is
/// 4 wide then has a point in every bank, so the threads of a warp can each take another bank at every step.
struct alignas(16) WindowMap {
  unsigned origin;
  unsigned stride[3];
  Point lo;
  unsigned jump[3];  // from one brick to the next, beyond the strides

  /// For the points of a span from `first_point` on. It is woven if that fits in `room_for_weaving` points.
  static KOKKOS_FUNCTION WindowMap of(const Span& span, int first_point, int room_for_weaving) {
    const auto extent = [&](int d) { return static_cast<unsigned>(span.extent[d]); };
    const unsigned row = (extent(0) + 3) / 4 * 32;
    const unsigned plane = (extent(1) + 3) / 4 * row;
    const auto woven_points = static_cast<int>((extent(2) + 1) / 2 * plane);
    WindowMap map{0U - first_point, {1, extent(0), extent(0) * extent(1)}, span.lo, {}};
    if (woven_points <= room_for_weaving) map = {0, {1, 4, 16}, span.lo, {32 - 4, row - 16, plane - 32}};
    for (int d = 0; d < 3; ++d) map.origin -= span.lo[d] * map.stride[d];
    return map;
  }

  template <bool MayBeWoven>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned along(int d, unsigned coordinate) const {
    const unsigned straight = d == 0 ? origin + coordinate : coordinate * stride[d];
    return MayBeWoven ? straight + ((coordinate - lo[d]) >> (d == 2 ? 1 : 2)) * jump[d] : straight;
  }
  template <bool MayBeWoven>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned index_of(const Point& point) const {
    return along<MayBeWoven>(0, point[0]) + along<MayBeWoven>(1, point[1]) + along<MayBeWoven>(2, point[2]);
  }
};

/// Adds to a window. It makes no call, so that the loop around it keeps its registers: at the first term that it cannot
/// take it stops, and a DirectOutlet does the rest.
template <class Window, bool SpanMayExceedIt, bool MayBeWoven>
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
    if (is_held) add_at(map.index_of<MayBeWoven>(point), term);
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
    return map.along<MayBeWoven>(d, coordinate);
  }
  /// How far a stencil that starts at `first` must turn for its points to lie in the banks that turn 0 has at `lo`.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION unsigned turn_to_banks(int d, int first) const {
    return MayBeWoven ? map.lo[d] - first : 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION void add_at(unsigned index, double term) const {
    if (!SpanMayExceedIt || index < Window::capacity) window.add(static_cast<int>(index), term);
  }
};

}  // namespace SameSum::Impl
