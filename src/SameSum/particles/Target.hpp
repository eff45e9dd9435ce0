#pragma once

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/particles/BlockMap.hpp"
#include "SameSum/support/Choices.hpp"

// Where a term lands. A rank keeps its sums by blocks of the domain, not by boxes, so that walls and periods are
// resolved here and boxes matter only when the sums are rounded. Indices count from the domain's low corner.
namespace SameSum::Impl {

/// The domain, and how positions map onto it.
struct Frame {
  double origin[3];
  double inverse_spacing[3];
  double top[3];
  double last[3];  // the largest coordinate inside the domain
  Point cells;
  Point first_index;
  Point period;          // zero between walls
  Point clear_of_walls;  // the lowest index that cannot be a wall's node
  int drift;

  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double unclamped(int d, double position) const {
    return static_cast<double>((Real(position) - Real(origin[d])) * Real(inverse_spacing[d]));
  }

  /// A position in cells. One just below the domain's top stays inside it, however the product rounds.
  template <class Real>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double coordinate(int d, double position) const {
    const double u = unclamped<Real>(d, position);
    const double most = last[d];
    const double inside = most < u ? most : u;
    return position < top[d] ? inside : u;
  }

  /// The same frame, for positions that are in cells already.
  [[nodiscard]] Frame in_cells() const {
    Frame frame = *this;
    for (int d = 0; d < 3; ++d) {
      frame.origin[d] = frame.top[d] = 0;
      frame.inverse_spacing[d] = 1;
    }
    return frame;
  }

  /// False for a NaN.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_near(int d, double u) const {
    return u >= -drift && u < cells[d] + drift;
  }
};

struct ComponentRule {
  unsigned nodal;
  Wall walls[3][2];
};

enum FaultKind : std::uint32_t {
  OutsideDomain = 1,
  OutsideBox,
  PastReach,
  InHole,
  NoSuchComponent,
  OutOfRank,
  TooSmall
};

/// In a fault, it stands for the particle of a term that came from a finer level.
inline constexpr std::int64_t handed_down = -2;

/// The point of the domain that takes a term.
struct Landing {
  enum Fate { Kept, Dropped, Removed };
  Point point;
  bool is_negated;
  Fate fate;
};

struct Target {
  Pages pages;
  BlockMap blocks;
  Frame frame;
  const ComponentRule* rules;
  int components;
  bool is_plain;   // under ADD_ATOMIC
  bool has_holes;  // false for a level that hands their terms down
  bool drops_in_holes;

  /// The slot after the last holds what was dropped.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t account(int slot, int component) const {
    return static_cast<std::uint32_t>(slot * components + component);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Landing fold(const Point& point, const ComponentRule& rule) const {
    Landing landing{point, false, Landing::Kept};
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      int& p = landing.point[d];
      const int cells = frame.cells[d];
      const int nodal = static_cast<int>((rule.nodal >> d) & 1U);
      if (p >= nodal && p < cells) continue;
      if (frame.period[d] != 0) {
        p = p % cells + (p % cells < 0 ? cells : 0);
      } else {
        while (p < 0 || p >= cells + nodal) {
          const Wall wall = p < 0 ? rule.walls[d][0] : rule.walls[d][1];
          if (wall == Wall::Drop) return {point, landing.is_negated, Landing::Dropped};
          landing.is_negated ^= wall == Wall::Odd;
          p = nodal - 1 + (p < 0 ? -p : cells - (p - cells));
        }
        if (nodal != 0 && ((p == 0 && rule.walls[d][0] == Wall::Odd) || (p == cells && rule.walls[d][1] == Wall::Odd)))
          landing.fate = Landing::Removed;
      }
    }
    return landing;
  }

  /// The cell of the domain that stands for one that may lie outside it.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point home_of(const Point& cell) const { return fold(cell, {}).point; }

  /// The slot that takes a span in one piece and unmirrored, or -1. `corner` becomes where it starts.
  KOKKOS_FORCEINLINE_FUNCTION int slot_for(const Span& part, int component, Point& corner) const {
    const Landing low = fold(part.lo, rules[component]);
    const Landing high = fold(part.last(), rules[component]);
    bool is_whole = low.fate == Landing::Kept && high.fate == Landing::Kept && !low.is_negated;
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d)
      is_whole &= high.point[d] - low.point[d] == part.extent[d] - 1 &&
                  high.point[d] >> blocks.shift[d] == low.point[d] >> blocks.shift[d];
    corner = low.point;
    return is_whole ? blocks.slot_of(corner) : -1;
  }

  /// A point is in a box if a cell that it touches is.
  [[nodiscard]] SAMESUM_OUT_OF_LINE bool touches_a_box(const Point& point, unsigned nodal) const {
    for (unsigned step = 0; step < 8; ++step) {
      if ((step & ~nodal) != 0) continue;
      Point cell{};
      bool exists = true;
      for (int d = 0; d < 3; ++d) {
        cell[d] = point[d] - static_cast<int>((step >> d) & 1U);
        if (cell[d] < 0) cell[d] += frame.period[d];
        exists = exists && cell[d] >= 0 && cell[d] < frame.cells[d];
      }
      const int slot = exists ? blocks.slot_of(cell) : -1;
      if (slot >= 0 && !blocks.has(Hole, slot, blocks.offset_of(cell))) return true;
    }
    return false;
  }

  SAMESUM_OUT_OF_LINE void report(FaultKind kind, std::int64_t particle, int component, double x, double y,
                                  double z) const {
    pages.report({kind, component, particle, {x, y, z}});
  }

  SAMESUM_OUT_OF_LINE void report_index(FaultKind kind, std::int64_t particle, int component, std::int64_t i,
                                        std::int64_t j, std::int64_t k) const {
    report(kind, particle, component, static_cast<double>(i), static_cast<double>(j), static_cast<double>(k));
  }

  /// Where in the pages a term goes.
  struct Address {
    std::uint32_t account;
    int offset;  // negative if the term goes nowhere
    bool is_negated;
    bool is_dropped;
  };

  /// For a term that is not zero. `particle` is named in any error.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Address address_of(const Point& point, int component,
                                                               std::int64_t particle) const {
    const ComponentRule& rule = rules[component];
    const Landing landing = fold(point, rule);
    const int offset = blocks.offset_of(landing.point);
    if (landing.fate == Landing::Removed) return {0, -1, false, false};
    if (landing.fate == Landing::Kept) {
      const int slot = blocks.slot_of(landing.point);
      const bool is_reachable = slot >= 0 && !blocks.has(Unreachable, slot, offset);
      if (is_reachable && !(has_holes && blocks.has(Hole, slot, offset) && !touches_a_box(landing.point, rule.nodal)))
        return {account(slot, component), offset, landing.is_negated, false};
      if (!is_reachable || !drops_in_holes) {
        report(is_reachable ? InHole : OutOfRank, particle, component, point[0], point[1], point[2]);
        return {0, -1, false, false};
      }
    }
    if (Kokkos::atomic_load(&pages.tally->dropped_any) == 0)
      Kokkos::atomic_store(&pages.tally->dropped_any, std::uint32_t{1});
    return {account(blocks.slots, component), offset, landing.is_negated, true};
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_at(const Address& to, double term, Access access) const {
    if (to.offset < 0) return;
    if (to.is_negated) term = -term;
    if (is_plain && !to.is_dropped) {
      pages.add_plain(to.account, to.offset, term, access);
    } else {
      pages.add_term(to.account, to.offset, term, access);
    }
  }

  template <int Words>
  KOKKOS_FORCEINLINE_FUNCTION void add_at(const Address& to, Scaled<Words> sum, Access access) const {
    if (to.offset < 0) return;
    if (to.is_negated) sum.value.negate();
    pages.add(to.account, to.offset, sum, access);
  }

  /// False, after a report, if a sink names a component that the field lacks. After a fault there are none.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has_or_report(int component) const {
    if (static_cast<unsigned>(component) < static_cast<unsigned>(components)) [[likely]]
      return true;
    if (components > 0) report_index(NoSuchComponent, -1, component, 0, 0, 0);
    return false;
  }

  /// False, after a report, for a point that is past any drift and reach.
  KOKKOS_FORCEINLINE_FUNCTION bool narrow_or_report(const Index& index, int component, Point& point) const {
    constexpr std::int64_t farthest = 1024;
    bool is_near = true;
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) is_near &= index[d] >= -farthest && index[d] < frame.cells[d] + farthest;
    if (!is_near) [[unlikely]]
      report_index(OutOfRank, -1, component, index[0], index[1], index[2]);
    point = index.narrowed();
    return is_near;
  }

  /// The slot of a point that no wall or mark concerns, which is wrapped into the domain; otherwise -1.
  template <int Dim>
  KOKKOS_FORCEINLINE_FUNCTION int ordinary_slot(Point& point) const {
    bool is_inside = true;
    SAMESUM_UNROLL
    for (int d = 0; d < Dim; ++d) {
      const int period = frame.period[d];
      point[d] += (period & (point[d] >> 31)) - (period & ((period - 1 - point[d]) >> 31));
      is_inside &= point[d] >= frame.clear_of_walls[d];
      is_inside &= point[d] < frame.cells[d];
    }
    const int slot = is_inside ? blocks.slot_of(point) : -1;
    if (slot < 0 || blocks.marks == nullptr || blocks.marks_of[slot] < 0) return slot;
    const int offset = blocks.offset_of(point);
    return blocks.has(Hole, slot, offset) || blocks.has(Unreachable, slot, offset) ? -1 : slot;
  }

  /// The sum is a double under ADD_ATOMIC, and otherwise a Scaled.
  template <class Sum>
  SAMESUM_OUT_OF_LINE void add_unusual(Point point, int component, Sum sum, Access access) const {
    const Address address = address_of(point, component, -1);
    add_at(address, sum, address.is_dropped ? Access::Shared : access);
  }

  /// For a sink, and a term that is not zero.
  template <int Dim>
  SAMESUM_OUT_OF_LINE void add_from_sink(std::int64_t i, std::int64_t j, std::int64_t k, int component,
                                         double term) const {
    Point point{};
    if (!narrow_or_report({{i, j, k}}, component, point)) return;
    if (is_plain || !Parts<double>(term).is_finite())
      return add_term(point[0], point[1], point[2], component, term, -1);
    const Scaled<1> number = Parts<double>(term).scaled();
    const int slot = ordinary_slot<Dim>(point);
    if (slot < 0) return add_unusual(point, component, number, Access::Shared);
    pages.add(account(slot, component), blocks.offset_of(point), number, Access::Shared);
  }

  /// The path for any one term, from any thread.
  SAMESUM_OUT_OF_LINE void add_term(int i, int j, int k, int component, double term, std::int64_t particle) const {
    if (!Parts<double>(term).is_zero()) add_at(address_of({{i, j, k}}, component, particle), term, Access::Shared);
  }
};

}  // namespace SameSum::Impl
