#pragma once

#include <Kokkos_SIMD.hpp>
#include <algorithm>
#include <array>
#include <cstring>

#include "SameSum/exact/Digits.hpp"

// The host's counterpart of ScratchWindow: exact sums in vectors of doubles. Only the library's own sources include
// this, since it needs every operation rounded as it is written.
namespace SameSum::Impl {

#if KOKKOS_VERSION >= 40600
using Vector = Kokkos::Experimental::simd<double>;
#else
using Vector = Kokkos::Experimental::native_simd<double>;
#endif

template <class V>
inline constexpr int lanes_of = sizeof(V) / sizeof(double);

template <class V>
[[gnu::always_inline]] inline V load(const double* from) {
  V vector;
  std::memcpy(static_cast<void*>(&vector), from, sizeof vector);
  return vector;
}

template <class V>
[[gnu::always_inline]] inline void add_to(double* to, const V& more) {
  const V sum = load<V>(to) + more;
  std::memcpy(to, static_cast<const void*>(&sum), sizeof sum);
}

/// Splits terms at fixed powers of two, into limbs that add without rounding. A piece is at most 2^40 of its limb's
/// unit, so 2^13 of them fit a double's 53 bits.
class Splitter {
 public:
  static constexpr int max_terms = 1 << 13;
  static constexpr int max_limbs = 4;
  static constexpr int limb_bits = 41;

  /// How many binades below the top a term can lie and still be held whole.
  static constexpr int depth_of(int limbs) { return limb_bits * limbs - 1 - 52; }

  /// For terms below 2^top, where `top` is biased.
  Splitter(int top, int limbs) : limbs_(limbs), top_(std::clamp(top, depth_of(max_limbs) + 64, 2046 - 16)) {}

  [[nodiscard]] int limbs() const { return limbs_; }
  [[nodiscard]] double ceiling() const { return power_of_two(top_); }
  [[nodiscard]] double floor() const { return power_of_two(top_ - depth_of(limbs_)); }

  /// Adding this and taking it away again rounds to the limb's unit.
  [[nodiscard]] double rounder(int limb) const { return 1.5 * power_of_two(unit_of(limb) + 52); }

  /// `sums` is the first limb's, and the others follow at `stride`.
  template <int Limbs, class V>
  [[gnu::always_inline]] static void add(double* sums, std::size_t stride, V term, const V* rounders) {
    for (int limb = 0; limb + 1 < Limbs; ++limb) {
      const V piece = (term + rounders[limb]) - rounders[limb];
      add_to(sums + limb * stride, piece);
      term = term - piece;
    }
    add_to(sums + (Limbs - 1) * stride, term);
  }

  template <int Limbs>
  [[nodiscard]] [[gnu::always_inline]] Scaled<3> joined(const double* sums, std::size_t stride) const {
    Scaled<3> sum{{}, unit_of(Limbs - 1) - 1023 - least_exponent};
    for (int limb = 0; limb < Limbs; ++limb)
      sum.value.shift_in(limb_bits,
                         static_cast<std::int64_t>(sums[limb * stride] * power_of_two(2046 - unit_of(limb))));
    return sum;
  }

 private:
  [[nodiscard]] int unit_of(int limb) const { return top_ + 1 - limb_bits * (limb + 1); }

  int limbs_;
  int top_;
};

}  // namespace SameSum::Impl
