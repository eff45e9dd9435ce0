#pragma once

#include "SameSum/exact/Digits.hpp"

namespace SameSum::Impl {

/// A normal double as two pieces, for words that lie 32 bits apart. Others get a `word` that no sum has.
struct WordPair {
  std::int64_t low;
  std::int64_t high;
  std::int64_t word;

  [[gnu::always_inline]] static WordPair of(double term) {
    const Parts<double> parts(term);
    const std::int64_t position = parts.biased_exponent() - 1;
    const std::int64_t significand = parts.normal_significand();
    const std::int64_t shift = position & 31;
    const std::int64_t abnormal = (position | (Format<double>::special_exponent - 2 - position)) >> 63;
    return {static_cast<std::int64_t>((static_cast<std::uint64_t>(significand) << shift) & 0xffffffffU),
            significand >> (32 - shift), (position >> 5) | abnormal};
  }
};

/// An exact sum for one host thread that takes terms one at a time, each into two words and with no carry.
struct alignas(32) WordSum {
  static constexpr int pairs = 3;

  /// The first word of a range that holds terms up to a biased exponent.
  static int base_for(int top) { return std::max(0, (top - 1) / 32 - (pairs - 1)); }

  /// False, with nothing changed, if the term is outside the range from `base` or a word is full.
  [[nodiscard]] [[gnu::always_inline]] bool try_add(const WordPair& term, std::int64_t base) {
    if (static_cast<std::uint64_t>(term.word - base) >= pairs) return false;
    std::int64_t* pair = word + (term.word - base);
    std::int64_t sum = 0;
    if (__builtin_add_overflow(pair[0], term.low, &sum)) return false;
    pair[0] = sum;
    if (__builtin_add_overflow(pair[1], term.high, &sum)) [[unlikely]] {
      pair[0] -= term.low;
      return false;
    }
    pair[1] = sum;
    return true;
  }

  [[nodiscard]] [[gnu::always_inline]] Scaled<3> value(int base) const {
    Scaled<3> sum{{}, 32 * base};
    SAMESUM_UNROLL
    for (int w = pairs; w >= 0; --w) sum.value.shift_in(32, word[w]);
    return sum;
  }

  std::int64_t word[pairs + 1];
};

}  // namespace SameSum::Impl
