#pragma once

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/exact/Pages.hpp"

// A short cut past rounded_sum, for the library's own sources. It brackets a sum by double-double arithmetic, and
// rounding is monotonic, so where both ends round alike that is the answer. Ties and cancellation take the long way.
namespace SameSum::Impl {

template <class T>
struct Estimate {
  T low;
  T high;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_certain() const {
    using Bits = typename Format<T>::Bits;
    return Kokkos::bit_cast<Bits>(low) == Kokkos::bit_cast<Bits>(high);
  }
};

/// An account whose digits usually lie in a few adjacent limbs, far from overflow and underflow.
class DenseAccount {
 public:
  KOKKOS_FORCEINLINE_FUNCTION DenseAccount(const Pages& pages, std::uint32_t account, std::uint64_t limbs) {
    const int first = Kokkos::clamp(lowest_set_bit(limbs | (std::uint64_t{1} << number_limbs)), 3, 27);
    is_dense_ = (limbs & ~(((std::uint64_t{1} << span) - 1) << first)) == 0;
    used_ = (limbs >> first) < 4 ? 2 : span;
    unit_ = power_of_two(64 * first + least_exponent + 1023);
    SAMESUM_UNROLL
    for (int n = 0; n < span; ++n)
      page_[n] = ((limbs >> (first + n)) & 1U) != 0 ? pages.page(pages.entry(account, first + n)) : pages.zeros();
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_dense() const { return is_dense_; }

  /// Of `old` plus a point's sum, for a dense account.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Estimate<T> estimate(T old, int offset) const {
    // Each digit is zero or outweighs all below it, so `sum + error` is within 2^-100 of their total.
    double sum = 0;
    double error = 0;
    double unit = unit_;
    const std::uint64_t digits[] = {page_[0][offset], page_[1][offset], page_[2][offset], page_[3][offset]};
    SAMESUM_UNROLL
    for (int n = 0; n < span; ++n, unit *= 0x1p64) {
      KOKKOS_IF_ON_DEVICE((if (n >= used_) break;))
      const std::uint64_t digit = digits[n];
      const double upper = static_cast<std::int32_t>(digit >> 32U) * (0x1p32 * unit);
      const double lower = (static_cast<std::int32_t>(digit ^ 0x80000000U) + 0x1p31) * unit;
      const double whole = upper + lower;
      const double total = whole + sum;
      error += ((upper - whole) + lower) + ((whole - total) + sum);
      sum = total;
    }
    const double before = widened(old);
    const double total = sum + before;
    const double part = total - sum;
    error += (sum - (total - part)) + (before - part);
    // A float is rounded from a double, whose own rounding the bracket must cover too.
    const double doubt =
        (Kokkos::abs(sum) + Kokkos::abs(before)) * 0x1p-96 + (sizeof(T) == 4 ? Kokkos::abs(total) * 0x1p-50 : 0);
    const auto low = static_cast<T>(total + (error - doubt));
    const auto high = static_cast<T>(total + (error + doubt));
    // Infinities and NaNs fail here, as do floats that a device might flush.
    const double size = Kokkos::abs(total);
    const bool is_ordinary = (size >= (sizeof(T) == 4 ? 0x1p-100 : 0)) & (size < (sizeof(T) == 4 ? 0x1p127 : 0x1p1023));
    const T sure_low = is_ordinary ? low : T{0};
    const T sure_high = is_ordinary ? high : T{1};
    return {sum == 0 ? old : sure_low, sum == 0 ? old : sure_high};
  }

  /// One vector loop, for a host thread.
  template <class T>
  KOKKOS_FUNCTION void estimate_all(const T* __restrict old, T* __restrict low, T* __restrict high) const {
    const DenseAccount unaliased = *this;
    for (int n = 0; n < page_points; ++n) {
      const Estimate<T> one = unaliased.estimate(old[n], n);
      low[n] = one.low;
      high[n] = one.high;
    }
  }

 private:
  static constexpr int span = 4;

  const std::uint64_t* page_[span] = {};
  double unit_;
  int used_;
  bool is_dense_;
};

}  // namespace SameSum::Impl
