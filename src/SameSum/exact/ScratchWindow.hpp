#pragma once

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/exact/Digits.hpp"
#include "SameSum/support/Lanes.hpp"

namespace SameSum::Impl {

/// Exact sums in team scratch, for terms within a range of sizes. A sum is a fixed-point number in limbs of 32 bits,
/// the widest integer atomics that GPUs have natively there, and an addition carries by the old value that it sees.
///
/// A term adds at most 2^(30 - Headroom) + 1 to the top limb, so a point can take 2^Headroom terms, and half as many
/// again.
template <int Words, int Limbs, int Headroom>
class ScratchWindow {
 public:
  static_assert(Headroom >= 12 && Headroom <= 28,
                "a term's top two limbs must fit the 51 bits that one rounding yields");
  static constexpr int capacity = Words / Limbs;
  static constexpr int binades = 32 * (Limbs - 1) + 30 - Headroom - 52;

  /// Holds terms whose biased exponent is below `ceiling`, if they are within `binades` of it.
  KOKKOS_FORCEINLINE_FUNCTION ScratchWindow(std::uint32_t* words, int ceiling)
      : words_(words), floor_(Kokkos::clamp(ceiling - binades, 64, Format<double>::special_exponent - binades)) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void clear(const Team& team, int points) const {
    for (int point = team.team_rank(); point < points; point += team.team_size()) {
      SAMESUM_UNROLL
      for (int limb = 0; limb < Limbs; ++limb) words_[limb * capacity + point] = 0;
    }
  }

  /// Of the digits of its sums.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first_limb() const { return (floor_ - 1) / 64; }

  /// False for zero.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool holds(double term) const {
    return static_cast<unsigned>(Parts<double>(term).biased_exponent() - floor_) < binades;
  }

  /// For a term that is held, or zero. Adding `rounder` leaves a number's whole part in its low bits.
  KOKKOS_FORCEINLINE_FUNCTION void add(int point, double term) const {
    constexpr double rounder = 0x1.8p52;
    constexpr std::int64_t rounder_bits = 0x4338000000000000;
    std::int64_t piece[Limbs - 1];
    double scale = power_of_two(2046 + 52 - 32 * (Limbs - 2) - floor_);
    SAMESUM_UNROLL
    for (int limb = Limbs - 2; limb >= 0; --limb) {
      const double rounded = scaled_sum(term, scale, rounder);
      piece[limb] = Kokkos::bit_cast<std::int64_t>(rounded) - rounder_bits;
      term = scaled_sum(term, scale, static_cast<double>(Strict(rounder) - Strict(rounded)));
      scale = 0x1p32;
    }
    std::int64_t carry = 0;
    SAMESUM_UNROLL
    for (int limb = 0; limb < Limbs; ++limb) {
      const std::int64_t more = limb < Limbs - 1 ? piece[limb < Limbs - 1 ? limb : 0] + carry : carry;
      carry = (more + scratch_fetch_add(words_ + limb * capacity + point, static_cast<std::uint32_t>(more))) >> 32;
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto sum_at(int point) const {
    Scaled<(Limbs + 1) / 2> sum{{}, floor_ - 1};
    SAMESUM_UNROLL
    for (int limb = 0; limb < Limbs; ++limb) {
      const std::uint32_t word = words_[limb * capacity + point];
      const std::int64_t widened =
          limb == Limbs - 1 ? std::int64_t{static_cast<std::int32_t>(word)} : std::int64_t{word};
      sum.value.word[limb / 2] |= static_cast<std::uint64_t>(widened) << (32 * (limb % 2));
    }
    return sum;
  }

 private:
  std::uint32_t* words_;
  int floor_;  // the lowest biased exponent that is held; the last bit of such a term is the unit
};

/// The same interface for ADD_ATOMIC: doubles, rounded at every addition.
template <int Words>
class PlainWindow {
 public:
  static constexpr int capacity = Words / 2;

  KOKKOS_FORCEINLINE_FUNCTION explicit PlainWindow(std::uint32_t* words) : sums_(reinterpret_cast<double*>(words)) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void clear(const Team& team, int points) const {
    for (int point = team.team_rank(); point < points; point += team.team_size()) sums_[point] = 0;
  }

  static KOKKOS_FORCEINLINE_FUNCTION int first_limb() { return plain_limb; }
  static KOKKOS_FORCEINLINE_FUNCTION bool holds(double /*unused*/) { return true; }
  KOKKOS_FORCEINLINE_FUNCTION void add(int point, double term) const { scratch_fetch_add(sums_ + point, term); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double sum_at(int point) const { return sums_[point]; }

 private:
  double* sums_;
};

/// The exponents of a sample of terms, from which a window's range is chosen. Terms outside it only take longer.
struct ExponentTally {
  static constexpr int samples = 64;
  int top;
  int sum;
  int count;

  KOKKOS_FORCEINLINE_FUNCTION void note(double term) {
    const int exponent = Parts<double>(term).biased_exponent();
    const int ordinary = exponent < Format<double>::special_exponent ? exponent : 0;
    top = ordinary > top ? ordinary : top;
    sum += ordinary;
    count += ordinary > 0 ? 1 : 0;
  }

  /// Into a tally in team scratch.
  KOKKOS_FORCEINLINE_FUNCTION void add_to(ExponentTally& shared) const {
    Kokkos::atomic_max(&shared.top, top);
    scratch_fetch_add(&shared.sum, sum);
    scratch_fetch_add(&shared.count, count);
  }

  /// About how many binades the terms span.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int spread() const { return count > 0 ? 2 * (top - sum / count) : 0; }
};

}  // namespace SameSum::Impl
