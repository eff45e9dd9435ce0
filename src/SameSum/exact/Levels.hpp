#pragma once

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/exact/WideSum.hpp"

namespace SameSum::Impl {

/// Adds many terms to one WideSum, at the speed of memory. Each level is a double that stays in one binade, so adding
/// a term to it keeps the term's upper bits exactly, and passes the rest to the next level. Only as many levels are
/// used as a batch needs, and what the last leaves goes to the WideSum at once.
///
/// A batch is rows of `Width` terms, and each column has its own levels: a host thread has a vector's worth, and a
/// device thread one. The lanes of a device share a scale. `Real` is Strict in headers, and double in the library.
template <class Real, int Width, int Depth>
class Levels {
 public:
  /// The terms are overwritten.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void add(double (&terms)[Count], WideSum& sum) {
    constexpr int rows = Count / Width;
    int top = 0;
    SAMESUM_UNROLL_ON_DEVICE
    for (int n = 0; n < Count; ++n) top = Kokkos::max(top, upper_bits(terms[n]));
    if (Lanes::any(top >= ceiling_ << 20 || rows_ + rows > most_rows)) [[unlikely]]
      restart(terms, sum);
    rows_ += rows;

    SAMESUM_UNROLL_ON_DEVICE
    for (int level = 0; level < Depth; ++level)
      if (!Lanes::any(leaves_rest(level_[level], terms))) return;
    SAMESUM_UNROLL_ON_DEVICE
    for (int n = 0; n < Count; ++n)
      if (!is_nothing(terms[n])) sum.add_term(terms[n]);
  }

  /// Adds each `terms[n] * terms[n + Count / 2]`, as its rounded value and the error of that.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void add_products(double (&terms)[Count], WideSum& sum) {
    constexpr int half = Count / 2;
    const auto is_splittable = [&](int n) {
      const auto exponent =
          Parts<double>(static_cast<double>(Real(terms[n]) * Real(terms[n + half]))).biased_exponent();
      const bool has_zero = (terms[n] == 0) | (terms[n + half] == 0);
      return ((exponent > 2 * 53) | has_zero) & (exponent < Format<double>::special_exponent);
    };
    int others = 0;
    SAMESUM_UNROLL_ON_DEVICE
    for (int n = 0; n < half; ++n) others |= is_splittable(n) ? 0 : 1;
    if (others != 0) [[unlikely]] {
      SAMESUM_UNROLL_ON_DEVICE
      for (int n = 0; n < half; ++n) {
        if (is_splittable(n)) continue;
        sum.add_product(terms[n], terms[n + half]);
        terms[n] = terms[n + half] = 0;
      }
    }
    SAMESUM_UNROLL_ON_DEVICE
    for (int n = 0; n < half; ++n) {
      const auto product = static_cast<double>(Real(terms[n]) * Real(terms[n + half]));
      terms[n + half] = Kokkos::fma(terms[n], terms[n + half], -product);
      terms[n] = product;
    }
    add(terms, sum);
  }

  KOKKOS_FORCEINLINE_FUNCTION void flush(WideSum& sum) const {
    SAMESUM_UNROLL_ON_DEVICE
    for (int level = 0; level < Depth && ceiling_ > 0; ++level) {
      const auto start = Kokkos::bit_cast<std::int64_t>(rounder(level));
      std::int64_t units = 0;
      for (int column = 0; column < Width; ++column)
        units += Kokkos::bit_cast<std::int64_t>(level_[level][column]) - start;
      if (Lanes::any(units != 0)) sum.add(Lanes::sum(units), exponent_of(level) - 1, Lanes::rank(), Lanes::count());
    }
  }

 private:
  // A term adds at most 2^42 units to a level, which has room for 2^51 either way.
  static constexpr int level_bits = 42;
  static constexpr int most_rows = (1 << (51 - level_bits)) - 1;
  static constexpr int room_above = 2;
  static constexpr int highest_ceiling = Format<double>::special_exponent - 1 - (52 - level_bits);

  static KOKKOS_FORCEINLINE_FUNCTION int upper_bits(double term) {
    return static_cast<int>(Kokkos::bit_cast<std::uint64_t>(term) >> 32U) & 0x7fffffff;
  }

  /// Biased. What a level leaves is at most half of its unit, which gains a bit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int exponent_of(int level) const {
    return Kokkos::max(1, ceiling_ + 52 - level_bits - level * (level_bits + 1));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double rounder(int level) const {
    return Kokkos::bit_cast<double>((std::uint64_t{2} * exponent_of(level) + 1) << 51U);
  }

  template <int Count>
  static KOKKOS_FORCEINLINE_FUNCTION bool leaves_rest(double (&__restrict level)[Width],
                                                      double (&__restrict terms)[Count]) {
    std::uint64_t rest = 0;
    SAMESUM_UNROLL_ON_DEVICE
    for (int column = 0; column < Width; ++column) {
      Real sum = level[column];
      SAMESUM_UNROLL
      for (int row = 0; row < Count / Width; ++row) {
        double& term = terms[row * Width + column];
        const Real before = sum;
        sum = sum + Real(term);
        term = static_cast<double>(Real(term) - (sum - before));
        rest |= Kokkos::bit_cast<std::uint64_t>(term);
      }
      level[column] = static_cast<double>(sum);
    }
    return rest << 1U != 0;
  }

  /// Takes the scale from this batch, less any terms that are too large for a level or not finite.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void restart(double (&terms)[Count], WideSum& sum) {
    flush(sum);
    int top = 0;
    SAMESUM_UNROLL_ON_DEVICE
    for (int n = 0; n < Count; ++n) top = Kokkos::max(top, upper_bits(terms[n]));
    if (top >= highest_ceiling << 20) {
      SAMESUM_UNROLL_ON_DEVICE
      for (int n = 0; n < Count; ++n) {
        if (upper_bits(terms[n]) < highest_ceiling << 20) continue;
        sum.add_term(terms[n]);
        terms[n] = 0;
      }
    }
    ceiling_ = Kokkos::min((Lanes::max(top) >> 20) + 1 + room_above, int{highest_ceiling});
    rows_ = 0;
    SAMESUM_UNROLL_ON_DEVICE
    for (int level = 0; level < Depth; ++level)
      for (int column = 0; column < Width; ++column) level_[level][column] = rounder(level);
  }

  alignas(Width > 1 ? 64 : 8) double level_[Depth][Width] = {};
  int ceiling_ = 0;  // terms have a lower biased exponent
  int rows_ = 0;
};

}  // namespace SameSum::Impl
