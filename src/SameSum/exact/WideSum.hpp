#pragma once

#include "SameSum/exact/LongSum.hpp"
#include "SameSum/support/Lanes.hpp"

namespace SameSum::Impl {

/// One exact sum of doubles or of their products, in words that lie 32 bits apart. Adding makes no carries, so atomics
/// and MPI_SUM can merge such sums word by word. A word takes 2^31 pieces before it must be relieved.
struct WideSum {
  static constexpr int limbs_below = 17;  // those of a product that lie below any double
  static constexpr int number_words = 2 * (limbs_below + 50);
  static constexpr int flag_words = 3;  // each counts the terms with one of the NonFinite bits
  static constexpr int words = number_words + flag_words;

  std::int64_t word[words];

  /// On a device, the sum is in team scratch and is shared. The lanes may share out one number's three pieces.
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t value, int position, int first_piece = 0, int step = 1) {
    const int place = position + 64 * limbs_below;
    const int shift = place % 32;
    for (int n = first_piece; n < 3; n += step) {
      const std::int64_t piece = n == 0   ? static_cast<std::uint32_t>(static_cast<std::uint64_t>(value) << shift)
                                 : n == 1 ? static_cast<std::uint32_t>(value >> (32 - shift))
                                          : value >> 32 >> (32 - shift);
      add_to_word(place / 32 + n, piece);
    }
  }

  SAMESUM_OUT_OF_LINE void add_term(double term) {
    const Parts<double> parts(term);
    if (!parts.is_finite()) return add_flag(parts.flag());
    const Scaled<1> number = parts.scaled();
    add(static_cast<std::int64_t>(number.value.word[0]), number.position);
  }

  /// Exact even where the product overflows or underflows a double.
  SAMESUM_OUT_OF_LINE void add_product(double a, double b) {
    const Parts<double> parts[] = {Parts<double>(a), Parts<double>(b)};
    if (!parts[0].is_finite() || !parts[1].is_finite()) return add_term(a * b);
    std::int64_t high[2];
    std::int64_t low[2];
    int position = least_exponent;
    for (int n = 0; n < 2; ++n) {
      const Scaled<1> number = parts[n].scaled();
      high[n] = static_cast<std::int64_t>(number.value.word[0]) >> 26;
      low[n] = static_cast<std::int64_t>(number.value.word[0] & ((1U << 26U) - 1));
      position += number.position;
    }
    add(low[0] * low[1], position);
    add(high[0] * low[1] + low[0] * high[1], position + 26);
    add(high[0] * high[1], position + 52);
  }

  KOKKOS_FUNCTION void add_flag(std::uint64_t flag) { add_to_word(number_words + lowest_set_bit(flag), 1); }

  /// Word `w` of the same sum, after each word has passed its upper half to the next. It is below 2^33.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t relieved(int w) const {
    if (w >= number_words) return word[w] != 0 ? 1 : 0;
    return (w + 1 < number_words ? word[w] & 0xffffffff : word[w]) + (w > 0 ? word[w - 1] >> 32 : 0);
  }
  void relieve() {
    for (int w = words - 1; w >= 0; --w) word[w] = relieved(w);
  }

  void merge(const WideSum& other) {
    relieve();
    for (int w = 0; w < words; ++w) word[w] += other.relieved(w);
  }
  void merge(const LongSum& other) {
    for (int limb = 0; limb < number_limbs; ++limb) add(static_cast<std::int64_t>(other.digit[limb]), 64 * limb);
    for (int n = 0; n < flag_words; ++n) word[number_words + n] += static_cast<std::int64_t>(other.flags >> n & 1U);
  }

  /// Only the words from `first` to `last` may differ from zero, besides the flags.
  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION T rounded(int first = 0, int last = number_words - 1) const {
    if (const std::uint64_t flags = this->flags(); flags != 0) return non_finite<T>(flags);
    LeadingDigits leading;
    for_each_digit(first, last, [&](int limb, std::uint64_t digit) { leading.push(limb, digit); });
    return leading.rounded(T{});
  }

  /// For a sum that has no products.
  [[nodiscard]] KOKKOS_FUNCTION LongSum narrowed() const {
    LongSum sum;
    sum.flags = flags();
    for_each_digit(2 * limbs_below, number_words - 1, [&](int limb, std::uint64_t digit) {
      if (limb < number_limbs) sum.digit[limb] = digit;
    });
    return sum;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void add_to_word(int w, std::int64_t piece) {
    KOKKOS_IF_ON_DEVICE((if (piece != 0) Kokkos::atomic_add(word + w, piece);))
    KOKKOS_IF_ON_HOST((word[w] += piece;))
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t flags() const {
    std::uint64_t flags = 0;
    for (int n = 0; n < flag_words; ++n) flags |= word[number_words + n] != 0 ? 1U << n : 0;
    return flags;
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_digit(int first, int last, const Visit& visit) const {
    std::int64_t carry = 0;
    for (int w = first / 2 * 2; w <= last || carry != 0; w += 2) {
      const auto at = [&](int n) { return static_cast<std::uint64_t>(n < number_words ? word[n] : 0); };
      const Digits<2> upper = digits_of(Scaled<1>{{{at(w + 1)}}, 32});
      Column column{static_cast<std::uint64_t>(carry)};
      column.add(at(w));
      column.add(upper.digit[0]);
      visit(w / 2 - limbs_below, column.digit);
      carry = column.carry + static_cast<std::int64_t>(upper.digit[1]);
    }
  }
};

}  // namespace SameSum::Impl
