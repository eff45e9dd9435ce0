#pragma once

#include <Kokkos_BitManipulation.hpp>

#include "SameSum/exact/Digits.hpp"

namespace SameSum::Impl {

KOKKOS_FORCEINLINE_FUNCTION int lowest_set_bit(std::uint64_t bits) {
  return Kokkos::Experimental::countr_zero_builtin(bits);
}
KOKKOS_FORCEINLINE_FUNCTION int set_bits(std::uint64_t bits) { return Kokkos::Experimental::popcount_builtin(bits); }

/// One digit of a sum of several numbers, and what it carries into the next.
struct Column {
  std::uint64_t digit;
  std::int64_t carry = 0;

  KOKKOS_FORCEINLINE_FUNCTION void add(std::uint64_t other) {
    carry += carry_of(digit, other);
    digit += other;
  }
};

/// Takes a number's digits from the lowest up, and keeps what rounding needs. The top two digits hold at least 63
/// significant bits, and the sign of the next nonzero one is the sign of all that lies below them.
class LeadingDigits {
 public:
  KOKKOS_FORCEINLINE_FUNCTION void push(std::int64_t limb, std::uint64_t word) {
    const std::int64_t middle = limb == limb_ + 1 ? high_ : 0;
    const std::int64_t lower = middle_ != 0 ? middle_ : below_;
    const std::int64_t below = limb == limb_ + 1 ? lower : high_;
    below_ = word != 0 ? below : below_;
    middle_ = word != 0 ? middle : middle_;
    high_ = word != 0 ? static_cast<std::int64_t>(word) : high_;
    limb_ = word != 0 ? limb : limb_;
  }

  /// To nearest, ties to even. A sum of zero is +0, unless `old`, its only term or one that stays, was a zero.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T rounded(T old) const {
    // The magnitude, rounded down, in two words.
    const auto flip = static_cast<std::uint64_t>(high_ >> 63);
    const auto lowers = [&](std::int64_t digit) {
      return digit != 0 ? static_cast<std::uint64_t>(digit ^ high_) >> 63U : 0;
    };
    const std::uint64_t low = (static_cast<std::uint64_t>(middle_) ^ flip) - flip - lowers(below_);
    const std::uint64_t high =
        (static_cast<std::uint64_t>(high_) ^ flip) - flip - lowers(middle_ != 0 ? middle_ : below_);

    const std::uint64_t first = high != 0 ? high : low;
    const std::uint64_t second = high != 0 ? low : 0;
    const std::int64_t zeros = Kokkos::Experimental::countl_zero_builtin(first | 1U);
    const std::uint64_t leading = (first << zeros) | (second >> 1U >> (63 - zeros));
    const std::uint64_t rest = (second << zeros) | static_cast<std::uint64_t>(below_);
    const std::uint64_t size = magnitude_bits<T>(leading, rest, 64 * limb_ + (high != 0 ? 63 : -1) - zeros);

    using Bits = typename Format<T>::Bits;
    constexpr std::uint64_t sign = std::uint64_t{1} << (8 * sizeof(T) - 1);
    const std::uint64_t zero = Kokkos::bit_cast<Bits>(old) == sign ? sign : 0;
    return Kokkos::bit_cast<T>(static_cast<Bits>(high_ != 0 ? size | (flip & sign) : zero));
  }

 private:
  template <class T>
  static KOKKOS_FORCEINLINE_FUNCTION std::uint64_t magnitude_bits(std::uint64_t leading, std::uint64_t rest,
                                                                  std::int64_t top_position) {
    constexpr int fraction_bits = Format<T>::fraction_bits;
    constexpr auto infinity = static_cast<std::uint64_t>(Format<T>::special_exponent) << fraction_bits;
    const std::int64_t exponent = top_position - fraction_bits - Format<T>::least_position;  // biased, less one
    const std::int64_t normal = exponent > 0 ? exponent : 0;
    const std::int64_t half_at = 62 - fraction_bits + normal - exponent;
    const std::int64_t shift = half_at < 63 ? half_at : 63;
    const std::uint64_t with_half = half_at < 64 ? leading >> shift : 0;
    const std::uint64_t past_half = (rest | (leading << (64 - shift))) != 0 ? 1 : 0;
    const std::uint64_t bits = (static_cast<std::uint64_t>(normal) << fraction_bits) + (with_half >> 1U) +
                               (with_half & ((with_half >> 1U) | past_half) & 1U);
    return bits < infinity ? bits : infinity;
  }

  std::int64_t high_ = 0;
  std::int64_t middle_ = 0;
  std::int64_t below_ = 0;
  std::int64_t limb_ = -2;
};

template <class T>
KOKKOS_FUNCTION T non_finite(std::uint64_t flags) {
  using Bits = typename Format<T>::Bits;
  constexpr auto infinity = static_cast<Bits>(Format<T>::special_exponent) << Format<T>::fraction_bits;
  constexpr auto sign = Bits{1} << (8 * sizeof(T) - 1);
  constexpr auto quiet = Bits{1} << (Format<T>::fraction_bits - 1);
  return Kokkos::bit_cast<T>(static_cast<Bits>(infinity | (flags == PlusInfinity    ? 0
                                                           : flags == MinusInfinity ? sign
                                                                                    : quiet)));
}

/// `old` plus an exact sum, rounded once. Bit l of `limbs` is set if the sum may have a digit there, `add_digits(l,
/// column)` adds that digit, and `flags` tells of its terms that were not finite. `fraction` lies below limb 0.
template <class T, class AddDigits>
KOKKOS_FORCEINLINE_FUNCTION T rounded_sum(T old, std::uint64_t limbs, std::uint64_t flags, const AddDigits& add_digits,
                                          const Column& fraction = {0}) {
  const Parts<T> parts(old);
  if (flags != 0) return non_finite<T>(flags | (parts.is_finite() ? 0 : parts.flag()));
  if (!parts.is_finite()) return old;

  const auto own = digits_of(parts.scaled());
  std::uint64_t pending = limbs & ((std::uint64_t{1} << number_limbs) - 1);
  if (!parts.is_zero()) pending |= std::uint64_t{3} << own.first;
  LeadingDigits leading;
  leading.push(-1, fraction.digit);
  std::int64_t carry = fraction.carry;
  if (carry != 0) pending |= 1U;
  while (pending != 0) {
    const int limb = lowest_set_bit(pending);
    Column column{limb == own.first ? own.digit[0] : limb == own.first + 1 ? own.digit[1] : 0};
    column.add(static_cast<std::uint64_t>(carry));
    if (limb < number_limbs && ((limbs >> limb) & 1U) != 0) add_digits(limb, column);
    leading.push(limb, column.digit);
    carry = column.carry;
    pending &= pending - 1;
    if (carry != 0) pending |= std::uint64_t{2} << limb;
  }
  return leading.rounded(old);
}

}  // namespace SameSum::Impl
