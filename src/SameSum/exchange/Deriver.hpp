#pragma once

#include "SameSum/exchange/Kernels.hpp"

// Terms that are worked out and not just read: mirror images, and sums over the fine points under a coarse one.
namespace SameSum::Impl {

/// One derivation of one component. `X`, `Y` and `Z` are the sides of a footprint that every point reads whole, or all
/// zero for any other. A side of 3 is that of nodes at a ratio of 2, and the rest are flat.
template <class T, int X, int Y, int Z>
struct Deriver {
#ifdef __CUDA_ARCH__
  using Real = Strict;
#else
  using Real = double;
#endif
  static constexpr int side_x = X;

  KOKKOS_FORCEINLINE_FUNCTION Deriver(const Bound<T>& bound, const Footprint& shape, const Derivation& given,
                                      int component)
      : footprint(shape),
        derivation(given),
        to(bound.block_at(given.move.to, component)),
        anchors(bound.block_at(given.move.from, component)),
        scale(given.sign * shape.scale),
        factor(bound.operand.factor) {
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) along[d] = in_direction(d, anchors.stride[0], anchors.stride[1], anchors.stride[2]);
    SAMESUM_UNROLL
    for (int axis = 0; axis < 3; ++axis) anchors.stride[axis] *= given.step[axis];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T term(const Element& element) const {
    if constexpr (std::is_integral_v<T>) {
      return derivation.sign < 0 ? T{0} - anchors[element] : anchors[element];
    } else if constexpr (X > 0) {
      return whole_term(&anchors[element], along[0]);
    } else {
      return scaled(clipped_sum(element));
    }
  }

  // Both sums go by direction, z slowest, and not by memory, so that no layout changes a bit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T whole_term(const T* anchor, std::int64_t along_x) const {
    Real sum = 0;
    SAMESUM_UNROLL
    for (int k = 0; k < Z; ++k) {
      SAMESUM_UNROLL
      for (int n = 0; n < X * Y; ++n) {
        const Real value =
            widened(anchor[offset(X, n % X) * along_x + offset(Y, n / X) * along[1] + offset(Z, k) * along[2]]);
        const double share = weight(X, n % X) * weight(Y, n / X) * weight(Z, k);
        const Real part = share == 1 ? value : Real(share) * value;
        sum = n + k == 0 ? part : sum + part;
      }
    }
    return scaled(sum);
  }

  const Footprint& footprint;
  const Derivation& derivation;
  Strided<T> to;
  Strided<T> anchors;
  std::int64_t along[3] = {};  // the source's strides, by direction
  double scale;
  double factor;

 private:
  static KOKKOS_FORCEINLINE_FUNCTION constexpr int offset(int side, int n) { return side == 3 ? n - 1 : n; }
  static KOKKOS_FORCEINLINE_FUNCTION constexpr double weight(int side, int n) { return side == 3 && n != 1 ? 0.5 : 1; }

  template <class Value>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value in_direction(int d, Value first, Value second, Value third) const {
    return footprint.axis_of[d] == 0 ? first : footprint.axis_of[d] == 1 ? second : third;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T scaled(Real sum) const {
    return narrowed<T>(static_cast<double>(sum * Real(scale) * Real(factor)));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real clipped_sum(const Element& element) const {
    int first[3];
    int last[3];
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      const int anchor = in_direction(d, element.i * derivation.step[0], element.j * derivation.step[1],
                                      element.k * derivation.step[2]);
      first[d] = Kokkos::max(footprint.first[d], derivation.least[d] - anchor);
      last[d] = Kokkos::min(footprint.last[d], derivation.most[d] - anchor);
    }
    const T* anchor = &anchors[element];
    Real sum = -0.0;
    for (int k = first[2]; k <= last[2]; ++k) {
      for (int j = first[1]; j <= last[1]; ++j) {
        const double share = footprint.weight(2, k) * footprint.weight(1, j);
        const T* row = anchor + j * along[1] + k * along[2];
        for (int i = first[0]; i <= last[0]; ++i)
          sum = sum + Real(share * footprint.weight(0, i)) * Real(widened(row[i * along[0]]));
      }
    }
    return sum;
  }
};

/// The derivations of one pass.
template <class T>
struct Derivations {
  Bound<T> bound;
  Footprint footprint;
  const Derivation* list;
  const Chunk* chunks;
  std::uint32_t chunk_count;
  bool is_atomic;

  /// Calls `run(deriver, first_point)` for one chunk of one component, with the fastest Deriver that fits.
  template <class Run>
  KOKKOS_FORCEINLINE_FUNCTION void with_deriver(std::uint32_t number, const Run& run) const {
    const auto component = static_cast<int>(number / chunk_count);
    const Chunk chunk = chunks[number - component * chunk_count];
    const Derivation derivation = list[chunk.move];
    if constexpr (!std::is_integral_v<T>) {
      if (derivation.is_whole &&
          (runs_if<2, 2, 2>(derivation, component, chunk, run) || runs_if<1, 1, 1>(derivation, component, chunk, run) ||
           runs_if<2, 2, 1>(derivation, component, chunk, run) || runs_if<2, 1, 2>(derivation, component, chunk, run) ||
           runs_if<1, 2, 2>(derivation, component, chunk, run) || runs_if<3, 3, 3>(derivation, component, chunk, run) ||
           runs_if<4, 4, 4>(derivation, component, chunk, run)))
        return;
    }
    run(Deriver<T, 0, 0, 0>(bound, footprint, derivation, component), chunk.first_point);
  }

 private:
  template <int X, int Y, int Z, class Run>
  KOKKOS_FORCEINLINE_FUNCTION bool runs_if(const Derivation& derivation, int component, const Chunk& chunk,
                                           const Run& run) const {
    const auto side = [&](int d) { return footprint.last[d] - footprint.first[d] + 1; };
    if (side(0) != X || side(1) != Y || side(2) != Z) return false;
    run(Deriver<T, X, Y, Z>(bound, footprint, derivation, component), chunk.first_point);
    return true;
  }
};

}  // namespace SameSum::Impl
