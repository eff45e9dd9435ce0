#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "SameSum/support/Spaces.hpp"

// An exact sum is a whole number of units of 2^-1074, written in signed digits of 64 bits. Those digits are a
// complete set of remainders, so a sum has one spelling, whatever the order of its terms. A digit that wraps carries
// into the next, so no digit needs headroom, and the 2,176 bits hold 2^77 times the largest double.
namespace SameSum::Impl {

inline constexpr int least_exponent = -1074;
inline constexpr int number_limbs = 34;
inline constexpr int flags_limb = number_limbs;       // holds NonFinite bits
inline constexpr int plain_limb = flags_limb + 1;     // holds doubles, under ADD_ATOMIC
inline constexpr int fraction_limb = plain_limb + 1;  // the digit below limb 0, for shares of a finer level's sums

enum NonFinite : std::uint64_t { PlusInfinity = 1, MinusInfinity = 2, NotANumber = 4 };

/// A whole number in two's complement, low word first.
template <int Words>
struct Wide {
  std::uint64_t word[Words];

  [[nodiscard]] KOKKOS_FUNCTION bool is_zero() const {
    std::uint64_t any = 0;
    SAMESUM_UNROLL
    for (int w = 0; w < Words; ++w) any |= word[w];
    return any == 0;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t sign_word() const {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(word[Words - 1]) >> 63);
  }

  KOKKOS_FUNCTION void negate() {
    std::uint64_t carry = 1;
    SAMESUM_UNROLL
    for (int w = 0; w < Words; ++w) {
      word[w] = ~word[w] + carry;
      carry = carry != 0 && word[w] == 0 ? 1 : 0;
    }
  }

  /// Becomes `*this * 2^bits + low`, for `bits` from 1 to 63.
  KOKKOS_FORCEINLINE_FUNCTION void shift_in(int bits, std::int64_t low) {
    SAMESUM_UNROLL
    for (int w = Words - 1; w > 0; --w) word[w] = (word[w] << bits) | (word[w - 1] >> (64 - bits));
    word[0] = (word[0] << bits) + static_cast<std::uint64_t>(low);
    std::int64_t carry = (low >> 63) + (word[0] < static_cast<std::uint64_t>(low) ? 1 : 0);
    SAMESUM_UNROLL
    for (int w = 1; w < Words; ++w) {
      word[w] += static_cast<std::uint64_t>(carry);
      carry = (carry >> 63) + (word[w] < static_cast<std::uint64_t>(carry) ? 1 : 0);
    }
  }
};

/// `value` units of 2^(position - 1074). The value must leave its top bit spare.
template <int Words>
struct Scaled {
  Wide<Words> value;
  int position;
};

template <class Sum>
inline constexpr int words_in = 1;
template <int Words>
inline constexpr int words_in<Scaled<Words>> = Words;

template <class T>
struct Format;

template <>
struct Format<double> {
  using Bits = std::uint64_t;
  static constexpr int fraction_bits = 52;
  static constexpr int special_exponent = 2047;  // the biased exponent of infinities and NaNs
  static constexpr int least_position = 0;
};

template <>
struct Format<float> {
  using Bits = std::uint32_t;
  static constexpr int fraction_bits = 23;
  static constexpr int special_exponent = 255;
  static constexpr int least_position = -149 - least_exponent;
};

/// A floating-point number, taken apart with no floating-point operation.
template <class T>
class Parts {
 public:
  using Bits = typename Format<T>::Bits;

  KOKKOS_FORCEINLINE_FUNCTION explicit Parts(T value) : bits_(Kokkos::bit_cast<Bits>(value)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_zero() const { return static_cast<Bits>(bits_ << 1U) == 0; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_negative() const { return (bits_ >> (8 * sizeof(T) - 1)) != 0; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_finite() const {
    return biased_exponent() != Format<T>::special_exponent;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int biased_exponent() const {
    return static_cast<int>(bits_ >> Format<T>::fraction_bits) & Format<T>::special_exponent;
  }

  /// For a number that is not finite.
  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t flag() const {
    return fraction() != 0 ? NotANumber : is_negative() ? MinusInfinity : PlusInfinity;
  }

  /// For a normal number: its significand.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t normal_size() const { return fraction() | hidden_bit; }

  /// For a finite number.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scaled<1> scaled() const {
    const int exponent = biased_exponent();
    const std::int64_t significand = with_sign(fraction() | (exponent > 0 ? hidden_bit : 0));
    return {{{static_cast<std::uint64_t>(significand)}}, Format<T>::least_position + (exponent > 0 ? exponent - 1 : 0)};
  }

 private:
  static constexpr std::int64_t hidden_bit = std::int64_t{1} << Format<T>::fraction_bits;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t fraction() const {
    return static_cast<std::int64_t>(bits_) & (hidden_bit - 1);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t with_sign(std::int64_t size) const {
    const std::int64_t flip = static_cast<std::make_signed_t<Bits>>(bits_) >> (8 * sizeof(T) - 1);
    return (size ^ flip) - flip;
  }

  Bits bits_;
};

KOKKOS_FORCEINLINE_FUNCTION bool is_nothing(double sum) { return Parts<double>(sum).is_zero(); }
template <int Words>
KOKKOS_FORCEINLINE_FUNCTION bool is_nothing(const Scaled<Words>& sum) {
  return sum.value.is_zero();
}

/// The limb that holds the leading bit of a double with this biased exponent.
KOKKOS_FORCEINLINE_FUNCTION int limb_of_exponent(int biased_exponent) {
  return Kokkos::clamp(biased_exponent + 51, 0, 64 * number_limbs - 1) / 64;
}

/// The normal double with this biased exponent and no fraction.
KOKKOS_FORCEINLINE_FUNCTION double power_of_two(int biased_exponent) {
  return Kokkos::bit_cast<double>(static_cast<std::uint64_t>(biased_exponent) << 52U);
}

/// What carries into the next digit when two digits are added: -1, 0 or 1.
KOKKOS_FORCEINLINE_FUNCTION std::int64_t carry_of(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t sum = a + b;
  return static_cast<std::int64_t>(((sum & ~(a | b)) >> 63U) - ((a & b & ~sum) >> 63U));
}

/// A number in signed digits, from limb `first` up.
template <int Count>
struct Digits {
  std::uint64_t digit[Count];
  int first;
};

template <int Words>
KOKKOS_FORCEINLINE_FUNCTION Digits<Words + 1> digits_of(const Scaled<Words>& number) {
  const int shift = number.position & 63;
  Digits<Words + 1> digits{{}, number.position >> 6};
  std::uint64_t lower = 0;
  std::uint64_t borrowed = 0;
  SAMESUM_UNROLL
  for (int w = 0; w <= Words; ++w) {
    const std::uint64_t word = w < Words ? number.value.word[w < Words ? w : 0] : number.value.sign_word();
    const std::uint64_t shifted = (word << shift) | (lower >> 1U >> (63 - shift));
    digits.digit[w] = shifted + borrowed;
    borrowed = (shifted | digits.digit[w]) >> 63U;
    lower = word;
  }
  return digits;
}

/// A number on its way into a sum, a digit at a time. Several threads may add to one sum at once if its digits are
/// added atomically, since each passes on exactly the carry that its own addition caused.
template <int Words>
class Addend {
 public:
  static constexpr int digit_count = Words + 1;

  Addend() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Addend(const Scaled<Words>& number) : digits_(digits_of(number)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int limb(int n) const { return digits_.first + n; }

  /// What to add to limb(n), for n = 0, 1, ... in turn. Unless that is zero, saw() must follow.
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t take(int n) { return take_with(digits_.digit[n], n); }
  KOKKOS_FORCEINLINE_FUNCTION void saw(std::uint64_t old, std::uint64_t added) {
    carry_ += static_cast<int>(carry_of(old, added));
  }

  /// Adds digit `First` and all above it to a sum whose `fetch_add(limb, digit)` returns the limb's old digit.
  template <int First, class FetchAdd>
  KOKKOS_FORCEINLINE_FUNCTION void add_from(const FetchAdd& fetch_add) {
    SAMESUM_UNROLL
    for (int n = First; n < digit_count; ++n)
      if (const std::uint64_t digit = take(n); digit != 0) saw(fetch_add(limb(n), digit), digit);
    SAMESUM_KEEP_LOOP
    for (int n = digit_count; carry_ != 0; ++n)
      if (const std::uint64_t digit = take_with(0, n); digit != 0) saw(fetch_add(limb(n), digit), digit);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t take_with(std::uint64_t own, int n) {
    const auto carry = static_cast<std::uint64_t>(std::int64_t{carry_});
    carry_ = static_cast<int>(carry_of(own, carry));
    return limb(n) < number_limbs ? own + carry : 0;
  }

  Digits<digit_count> digits_{};
  int carry_ = 0;
};

}  // namespace SameSum::Impl
