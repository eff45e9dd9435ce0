#pragma once

#include <cstdint>
#include "SameSum/support/Spaces.hpp"

// Points and spans of points, for kernels.
namespace SameSum::Impl {

struct Point {
  int at[3];

  KOKKOS_FORCEINLINE_FUNCTION int& operator[](int d) { return at[d]; }
  KOKKOS_FORCEINLINE_FUNCTION int operator[](int d) const { return at[d]; }
};

/// A point as the user gave it, which may be anywhere.
struct Index {
  std::int64_t at[3];

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](int d) const { return at[d]; }

  /// Wraps around, so that a wild index stays wild.
  template <int Dim, class Other>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index minus(const Other& other) const {
    Index difference{};
    SAMESUM_UNROLL
    for (int d = 0; d < Dim; ++d)
      difference.at[d] = static_cast<std::int64_t>(static_cast<std::uint64_t>(at[d]) -
                                                   static_cast<std::uint64_t>(std::int64_t{other[d]}));
    return difference;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point narrowed() const {
    return {{static_cast<int>(at[0]), static_cast<int>(at[1]), static_cast<int>(at[2])}};
  }
};

/// A block of points by its corner and size.
struct Span {
  Point lo;
  Point extent;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int points() const { return extent[0] * extent[1] * extent[2]; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point last() const {
    return {{lo[0] + extent[0] - 1, lo[1] + extent[1] - 1, lo[2] + extent[2] - 1}};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Span clipped(const Span& to) const {
    Span common{};
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      common.lo[d] = Kokkos::max(lo[d], to.lo[d]);
      common.extent[d] = Kokkos::max(0, Kokkos::min(lo[d] + extent[d], to.lo[d] + to.extent[d]) - common.lo[d]);
    }
    return common;
  }

  template <int Dim = 3>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool holds(const Point& point) const {
    bool inside = true;
    SAMESUM_UNROLL
    for (int d = 0; d < Dim; ++d)
      inside &= static_cast<unsigned>(point[d]) - static_cast<unsigned>(lo[d]) < static_cast<unsigned>(extent[d]);
    return inside;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int index_of(const Point& point) const {
    return point[0] - lo[0] + extent[0] * (point[1] - lo[1] + extent[1] * (point[2] - lo[2]));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point point_at(unsigned index) const {
    const unsigned row = index / static_cast<unsigned>(extent[0]);
    return point_at(static_cast<int>(index), static_cast<int>(row),
                    static_cast<int>(row / static_cast<unsigned>(extent[1])));
  }
  /// Given the numbers of the row and the plane that it is in.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point point_at(int index, int row, int plane) const {
    return {{lo[0] + index - row * extent[0], lo[1] + row - plane * extent[1], lo[2] + plane}};
  }
};

/// Span::point_at with no division, for spans of up to 2^16 points.
class SpanWalker {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit SpanWalker(const Span& span)
      : span_(span),
        inverse_{1 / static_cast<float>(span.extent[0] + (span.extent[0] == 0 ? 1 : 0)),
                 1 / static_cast<float>(span.extent[1] + (span.extent[1] == 0 ? 1 : 0))} {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point point_at(int index) const {
    // Half a step keeps each quotient far from a whole number, however the floats round.
    const auto row = static_cast<int>((static_cast<float>(index) + 0.5F) * inverse_[0]);
    const auto plane = static_cast<int>((static_cast<float>(row) + 0.5F) * inverse_[1]);
    return span_.point_at(index, row, plane);
  }

 private:
  Span span_;
  float inverse_[2];
};

/// Visits the parts into which a lattice of blocks cuts a span. Their sides are powers of two.
template <class Visit>
void for_each_part(const Span& span, const Point& block, const Visit& visit) {
  Span part{};
  const auto for_each_cut = [&](int d, const auto& next) {
    const int end = span.lo[d] + span.extent[d];
    for (part.lo[d] = span.lo[d]; part.lo[d] < end; part.lo[d] += part.extent[d]) {
      part.extent[d] = std::min(end, (part.lo[d] | (block[d] - 1)) + 1) - part.lo[d];
      next();
    }
  };
  for_each_cut(2, [&] { for_each_cut(1, [&] { for_each_cut(0, [&] { visit(part); }); }); });
}

template <class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_point_in(const Span& span, const Visit& visit) {
  for (int k = span.lo[2]; k < span.lo[2] + span.extent[2]; ++k)
    for (int j = span.lo[1]; j < span.lo[1] + span.extent[1]; ++j)
      for (int i = span.lo[0]; i < span.lo[0] + span.extent[0]; ++i) visit(Point{{i, j, k}});
}

}  // namespace SameSum::Impl
