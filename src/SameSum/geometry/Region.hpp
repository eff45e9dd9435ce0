#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "SameSum/geometry/Box.hpp"

namespace SameSum::Impl {

/// Inside the library every index has three directions, and 64 bits so that growing and shifting cannot overflow.
using Index3 = std::array<std::int64_t, 3>;

inline Index3 plus(const Index3& a, const Index3& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Index3 minus(const Index3& a, const Index3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Index3 nodal_extra(unsigned nodal) { return {nodal & 1U, (nodal >> 1U) & 1U, (nodal >> 2U) & 1U}; }

inline std::int64_t floor_divide(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

template <class T, std::size_t Dim>
Index3 padded(const std::array<T, Dim>& values) {
  Index3 index{};
  std::copy(values.begin(), values.end(), index.begin());
  return index;
}

struct Margin {
  Index3 low{};
  Index3 high{};

  friend bool operator==(const Margin&, const Margin&) = default;
};

template <int Dim>
Margin margin_of(const Widths<Dim>& widths) {
  return {padded(widths.low), padded(widths.high)};
}

/// A block of points, with both corners inside it.
struct Region {
  Index3 lo{};
  Index3 hi{};

  [[nodiscard]] std::int64_t extent(int d) const { return hi[d] - lo[d] + 1; }
  [[nodiscard]] std::int64_t points() const { return extent(0) * extent(1) * extent(2); }
  [[nodiscard]] bool empty() const { return hi[0] < lo[0] || hi[1] < lo[1] || hi[2] < lo[2]; }

  [[nodiscard]] Region shifted(const Index3& by) const { return {plus(lo, by), plus(hi, by)}; }
  [[nodiscard]] Region relative_to(const Index3& origin) const { return {minus(lo, origin), minus(hi, origin)}; }
  [[nodiscard]] Region grown(const Margin& by) const { return {minus(lo, by.low), plus(hi, by.high)}; }
  /// The points of this block of cells, for values that are nodal in the directions whose bits are set.
  [[nodiscard]] Region with_nodes(unsigned nodal) const { return {lo, plus(hi, nodal_extra(nodal))}; }

  [[nodiscard]] Region clipped(const Region& to) const {
    return {{std::max(lo[0], to.lo[0]), std::max(lo[1], to.lo[1]), std::max(lo[2], to.lo[2])},
            {std::min(hi[0], to.hi[0]), std::min(hi[1], to.hi[1]), std::min(hi[2], to.hi[2])}};
  }
  [[nodiscard]] Region joined(const Region& with) const {
    return {{std::min(lo[0], with.lo[0]), std::min(lo[1], with.lo[1]), std::min(lo[2], with.lo[2])},
            {std::max(hi[0], with.hi[0]), std::max(hi[1], with.hi[1]), std::max(hi[2], with.hi[2])}};
  }
  [[nodiscard]] bool meets(const Region& other) const { return !clipped(other).empty(); }
  [[nodiscard]] bool holds(const Region& other) const { return other.clipped(*this) == other; }

  [[nodiscard]] int longest_axis() const {
    const int d = extent(2) >= extent(1) ? 2 : 1;
    return extent(d) >= extent(0) ? d : 0;
  }

  friend bool operator==(const Region& a, const Region& b) {
    return ((a.lo[0] ^ b.lo[0]) | (a.lo[1] ^ b.lo[1]) | (a.lo[2] ^ b.lo[2]) | (a.hi[0] ^ b.hi[0]) |
            (a.hi[1] ^ b.hi[1]) | (a.hi[2] ^ b.hi[2])) == 0;
  }
};

template <int Dim>
Region region_of(const Box<Dim>& box) {
  return {padded(box.lo), padded(box.hi)};
}

/// Visits disjoint blocks that together hold the points of `region` outside `hole`.
template <class Visit>
void for_each_outside(Region region, const Region& hole, const Visit& visit) {
  if (!region.meets(hole)) return visit(region);
  for (int d = 2; d >= 0; --d) {
    if (region.lo[d] < hole.lo[d]) {
      Region below = region;
      below.hi[d] = hole.lo[d] - 1;
      visit(below);
      region.lo[d] = hole.lo[d];
    }
    if (region.hi[d] > hole.hi[d]) {
      Region above = region;
      above.lo[d] = hole.hi[d] + 1;
      visit(above);
      region.hi[d] = hole.hi[d];
    }
  }
}

/// Takes `cut` out of a set of disjoint regions.
inline void subtract(std::vector<Region>& regions, const Region& cut) {
  std::vector<Region> rest;
  for (const Region& region : regions) for_each_outside(region, cut, [&](const Region& part) { rest.push_back(part); });
  regions.swap(rest);
}

template <class Visit>
void for_each_point(const Region& region, const Visit& visit) {
  for (auto k = region.lo[2]; k <= region.hi[2]; ++k)
    for (auto j = region.lo[1]; j <= region.hi[1]; ++j)
      for (auto i = region.lo[0]; i <= region.hi[0]; ++i) visit(Index3{i, j, k});
}

inline std::string describe(const Index3& index, int dimensions) {
  std::string out = "(";
  for (int d = 0; d < dimensions; ++d) out.append(d > 0 ? "," : "").append(std::to_string(index[d]));
  return out + ")";
}

inline std::string describe(const Region& region, int dimensions) {
  return describe(region.lo, dimensions) + ".." + describe(region.hi, dimensions);
}

}  // namespace SameSum::Impl
