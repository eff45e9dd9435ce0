#pragma once

#include <Kokkos_BitManipulation.hpp>

#include "SameSum/exact/Digits.hpp"

namespace SameSum::Impl {

KOKKOS_FORCEINLINE_FUNCTION int lowest_set_bit(std::uint64_t bits) { return Kokkos::Experimental::countr_zero_builtin(bits); }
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
  KOKKOS_FORCEINLINE_FUNCTION void push(int limb, std::uint64_t word) {
    if (word == 0) return;
    const bool is_adjacent = limb == limb_ + 1;
    below_ = !is_adjacent ? high_ : middle_ != 0 ? middle_ : below_;
    middle_ = is_adjacent ? high_ : 0;
    high_ = static_cast<std::int64_t>(word);
    limb_ = limb;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_zero() const { return high_ == 0; }

  /// To nearest, ties to even. The number must not be zero.
  template <class T>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T rounded() const {
    // The magnitude, rounded down, in two words.
    const auto flip = static_cast<std::uint64_t>(high_ >> 63);
    const auto lowers = [&](std::int64_t digit) { return digit != 0 && (digit ^ high_) < 0 ? 1U : 0U; };
    const std::uint64_t unborrowed = (static_cast<std::uint64_t>(middle_) ^ flip) - flip;
    const std::uint64_t low = unborrowed - lowers(below_);
    const std::uint64_t high =
        (static_cast<std::uint64_t>(high_) ^ flip) - flip - (middle_ != 0 ? lowers(middle_) : lowers(below_));

    const std::uint64_t first = high != 0 ? high : low;
    const std::uint64_t second = high != 0 ? low : 0;
    const int zeros = Kokkos::Experimental::countl_zero_builtin(first);
    const std::uint64_t leading = (first << zeros) | (second >> 1U >> (63 - zeros));
    const bool is_inexact = (second << zeros) != 0 || below_ != 0;
    const int top_position = 64 * limb_ + (high != 0 ? 63 : -1) - zeros;
    return assemble<T>(flip != 0, leading, is_inexact, top_position);
  }

 private:
  template <class T>
  static KOKKOS_FORCEINLINE_FUNCTION T assemble(bool is_negative, std::uint64_t leading, bool is_inexact, int top_position) {
    using Bits = typename Format<T>::Bits;
    constexpr int fraction_bits = Format<T>::fraction_bits;
    constexpr auto infinity = static_cast<std::uint64_t>(Format<T>::special_exponent) << fraction_bits;
    const int exponent = top_position - fraction_bits - Format<T>::least_position;  // biased, less one
    const int dropped = 63 - fraction_bits + (exponent < 0 ? -exponent : 0);
    std::uint64_t bits = 0;
    if (dropped <= 64) {
      const std::uint64_t with_half = leading >> (dropped - 1);
      const bool past_half = is_inexact || (leading << (65 - dropped)) != 0;
      bits = (with_half >> 1U) + (with_half & ((with_half >> 1U) | (past_half ? 1U : 0U)) & 1U);
      bits += static_cast<std::uint64_t>(exponent < 0 ? 0 : exponent) << fraction_bits;
    }
    bits = bits < infinity ? bits : infinity;
    return Kokkos::bit_cast<T>(static_cast<Bits>(bits | (std::uint64_t{is_negative ? 1U : 0U} << (8 * sizeof(T) - 1))));
  }

  std::int64_t high_ = 0;
  std::int64_t middle_ = 0;
  std::int64_t below_ = 0;
  int limb_ = -2;
};

template <class T>
KOKKOS_FUNCTION T non_finite(std::uint64_t flags) {
  using Bits = typename Format<T>::Bits;
  constexpr auto infinity = static_cast<Bits>(Format<T>::special_exponent) << Format<T>::fraction_bits;
  constexpr auto sign = Bits{1} << (8 * sizeof(T) - 1);
  constexpr auto quiet = Bits{1} << (Format<T>::fraction_bits - 1);
  return Kokkos::bit_cast<T>(static_cast<Bits>(infinity | (flags == PlusInfinity ? 0 : flags == MinusInfinity ? sign : quiet)));
}

/// `old` plus an exact sum, rounded once. Bit l of `limbs` is set if the sum may have a digit there, `add_digits(l,
/// column)` adds that digit, and `flags` tells of its terms that were not finite.
template <class T, class AddDigits>
KOKKOS_FORCEINLINE_FUNCTION T rounded_sum(T old, std::uint64_t limbs, std::uint64_t flags, const AddDigits& add_digits) {
  const Parts<T> parts(old);
  if (flags != 0) return non_finite<T>(flags | (parts.is_finite() ? 0 : parts.flag()));
  if (!parts.is_finite()) return old;

  const auto own = digits_of(parts.scaled());
  std::uint64_t pending = (limbs & ((std::uint64_t{1} << number_limbs) - 1)) | (std::uint64_t{parts.is_zero() ? 0U : 3U} << own.first);
  LeadingDigits leading;
  std::int64_t carry = 0;
  while (pending != 0) {
    const int limb = lowest_set_bit(pending);
    Column column{limb == own.first ? own.digit[0] : limb == own.first + 1 ? own.digit[1] : 0};
    column.add(static_cast<std::uint64_t>(carry));
    if (limb < number_limbs && ((limbs >> limb) & 1U) != 0) add_digits(limb, column);
    leading.push(limb, column.digit);
    carry = column.carry;
    pending = (pending & (pending - 1)) | (std::uint64_t{carry != 0 ? 2U : 0U} << limb);
  }
  if (leading.is_zero()) return parts.is_zero() ? old : T{0};
  return leading.template rounded<T>();
}

}  // namespace SameSum::Impl
