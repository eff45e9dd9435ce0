#pragma once

#include "SameSum/exchange/Kernels.hpp"

// Terms that are worked out and not just read: mirror images, and sums over the fine points under a coarse one.
namespace SameSum::Impl {

/// One derivation of one component. `X`, `Y` and `Z` are the sides of a flat footprint that every point reads whole,
/// or all zero for any other.
template <class T, int X, int Y, int Z>
class Deriver {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Deriver(const Bound<T>& bound, const Footprint& footprint, const Derivation& derivation,
                                      int component, bool is_atomic)
      : footprint_(footprint),
        derivation_(derivation),
        to_(bound.block_at(derivation.move.to, component)),
        from_(bound.block_at(derivation.move.from, component)),
        scale_(derivation.sign * footprint.scale),
        factor_(bound.operand.factor),
        adds_(derivation.move.action == Action::Add),
        is_atomic_(is_atomic) {
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) along_[d] = in_direction(d, from_.stride[0], from_.stride[1], from_.stride[2]);
    SAMESUM_UNROLL
    for (int axis = 0; axis < 3; ++axis) from_.stride[axis] *= derivation.step[axis];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T term(const Element& element) const {
    if constexpr (std::is_integral_v<T>) {
      return derivation_.sign < 0 ? T{0} - from_[element] : from_[element];
    } else {
      const Strict sum = X > 0 ? flat_sum(&from_[element]) : weighted_sum(element);
      return narrowed<T>(static_cast<double>(sum * Strict(scale_) * Strict(factor_)));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Element& element, T value) const {
    T& target = to_[element];
    if (!adds_) {
      target = value;
    } else if (is_atomic_ || adds_in_memory<T>()) {
      Kokkos::atomic_add(&target, value);
    } else {
      target = ieee_add(target, value);
    }
  }

 private:
  template <class Value>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Value in_direction(int d, Value first, Value second, Value third) const {
    return footprint_.axis_of[d] == 0 ? first : footprint_.axis_of[d] == 1 ? second : third;
  }

  // Both sums go by direction, z slowest, and not by memory, so that no layout changes a bit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Strict flat_sum(const T* anchor) const {
    Strict sum = widened(*anchor);
    SAMESUM_UNROLL
    for (int n = 1; n < X * Y; ++n) sum = sum + Strict(widened(anchor[offset_in_plane(n)]));
    SAMESUM_UNROLL
    for (int k = 1; k < Z; ++k) {
      SAMESUM_UNROLL
      for (int n = 0; n < X * Y; ++n) sum = sum + Strict(widened(anchor[offset_in_plane(n) + k * along_[2]]));
    }
    return sum;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset_in_plane(int n) const {
    constexpr int row = X > 0 ? X : 1;
    return n % row * along_[0] + n / row * along_[1];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Strict weighted_sum(const Element& element) const {
    int first[3];
    int last[3];
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      const int anchor = in_direction(d, element.i * derivation_.step[0], element.j * derivation_.step[1],
                                      element.k * derivation_.step[2]);
      first[d] = Kokkos::max(footprint_.first[d], derivation_.least[d] - anchor);
      last[d] = Kokkos::min(footprint_.last[d], derivation_.most[d] - anchor);
    }
    const T* anchor = &from_[element];
    Strict sum = -0.0;
    for (int k = first[2]; k <= last[2]; ++k) {
      for (int j = first[1]; j <= last[1]; ++j) {
        const double weight = footprint_.weight(2, k) * footprint_.weight(1, j);
        const T* row = anchor + j * along_[1] + k * along_[2];
        for (int i = first[0]; i <= last[0]; ++i)
          sum = sum + Strict(weight * footprint_.weight(0, i)) * Strict(widened(row[i * along_[0]]));
      }
    }
    return sum;
  }

  const Footprint& footprint_;
  const Derivation& derivation_;
  Strided<T> to_;
  Strided<T> from_;  // of the anchors
  std::int64_t along_[3] = {};
  double scale_;
  double factor_;
  bool adds_;
  bool is_atomic_;
};

/// A chunk is a whole derivation for a host thread, and `derived_chunk_points` of one for a warp.
template <class T>
struct RunDerivations {
  static constexpr int threads = chunk_threads * warp_chunks;
  Bound<T> bound;
  Footprint footprint;
  const Derivation* derivations;
  const Chunk* chunks;
  std::uint32_t chunk_count;
  bool is_atomic;

  KOKKOS_FUNCTION void operator()(std::int64_t thread_of_all) const {
    constexpr int count = derived_chunk_points / threads;
    with_deriver(thread_of_all / threads, [&](const auto& deriver, const Move& move, std::uint32_t first_point) {
      const std::uint32_t lanes = bound.operand.lanes;
      const std::uint32_t end = Kokkos::min((first_point + derived_chunk_points) * lanes, bound.elements_of(move));
      SAMESUM_KEEP_LOOP
      for (std::uint32_t first = first_point * lanes + thread_of_all % threads; first < end; first += count * threads) {
        Element element[count];
        T term[count];
        SAMESUM_UNROLL
        for (int n = 0; n < count; ++n) {
          element[n] = bound.element_of(move, Kokkos::min(first + n * threads, end - 1));
          term[n] = deriver.term(element[n]);
        }
        SAMESUM_UNROLL
        for (int n = 0; n < count; ++n)
          if (first + n * threads < end) deriver.store(element[n], term[n]);
      }
    });
  }

  void operator()(const SoloTeam& team) const {
    with_deriver(team.league_rank(), [&](const auto deriver, const Move& move, std::uint32_t /*first_point*/) {
      const int length = move.extent[0];
      for (Element e{}; e.k < move.extent[2]; ++e.k)
        for (e.j = 0; e.j < move.extent[1]; ++e.j)
          for (e.lane = 0; e.lane < bound.operand.lanes; ++e.lane)
            for (e.i = 0; e.i < length; ++e.i) deriver.store(e, deriver.term(e));
    });
  }

 private:
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void with_deriver(std::int64_t number, const Visit& visit) const {
    const auto component = static_cast<int>(static_cast<std::uint32_t>(number) / chunk_count);
    const Chunk chunk = chunks[static_cast<std::uint32_t>(number) - component * chunk_count];
    const Derivation derivation = derivations[chunk.move];
    const auto is_flat = [&](int x, int y, int z) {
      return derivation.is_flat && footprint.last[0] == x - 1 && footprint.last[1] == y - 1 &&
             footprint.last[2] == z - 1;
    };
    const auto run = [&](const auto& deriver) { visit(deriver, derivation.move, chunk.first_point); };
    if constexpr (!std::is_integral_v<T>) {
      if (is_flat(2, 2, 2)) return run(Deriver<T, 2, 2, 2>(bound, footprint, derivation, component, is_atomic));
      if (is_flat(2, 2, 1)) return run(Deriver<T, 2, 2, 1>(bound, footprint, derivation, component, is_atomic));
      if (is_flat(2, 1, 2)) return run(Deriver<T, 2, 1, 2>(bound, footprint, derivation, component, is_atomic));
      if (is_flat(1, 2, 2)) return run(Deriver<T, 1, 2, 2>(bound, footprint, derivation, component, is_atomic));
      if (is_flat(1, 1, 1)) return run(Deriver<T, 1, 1, 1>(bound, footprint, derivation, component, is_atomic));
      KOKKOS_IF_ON_HOST(
          (if (is_flat(4, 4, 4)) return run(Deriver<T, 4, 4, 4>(bound, footprint, derivation, component, is_atomic));))
    }
    run(Deriver<T, 0, 0, 0>(bound, footprint, derivation, component, is_atomic));
  }
};

}  // namespace SameSum::Impl
