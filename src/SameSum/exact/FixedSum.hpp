#pragma once

#include <algorithm>
#include <array>

#include "SameSum/exact/Digits.hpp"

// Exact sums for one host thread that takes terms one at a time. They use no floating-point operation, since they are
// inlined into the user's loops.
namespace SameSum::Impl {

/// A range of sizes. A term within it is its significand times a multiplier, in units of the range's last bit.
class FixedRange {
 public:
  static constexpr int binades = 63;

  /// A multiplier for each sign and exponent, or zero.
  using Table = std::array<std::int64_t, 4096>;
  [[gnu::always_inline]] static std::size_t key_of(double term) { return Kokkos::bit_cast<std::uint64_t>(term) >> 52U; }

  /// Holds nothing.
  FixedRange() = default;
  /// Holds normal terms up to a biased exponent.
  explicit FixedRange(int top) : floor_(std::clamp(top + 1 - binades, 1, Format<double>::special_exponent - binades)) {}

  [[nodiscard]] bool is_set() const { return floor_ > 0; }
  [[nodiscard]] int top() const { return floor_ + binades - 1; }
  [[nodiscard]] int position() const { return floor_ - 1; }

  [[nodiscard]] std::int64_t multiplier(std::size_t key) const {
    const auto shift = static_cast<unsigned>(static_cast<int>(key % 2048) - floor_);
    return shift >= binades ? 0 : (1 - static_cast<std::int64_t>(key / 2048 * 2)) * (std::int64_t{1} << shift);
  }

  /// Writes this range's entries, or zeros in their place.
  void write(Table& table, bool is_held) const {
    for (int n = 0; is_set() && n < 2 * binades; ++n) {
      const std::size_t key = floor_ + n / 2 + n % 2 * 2048;
      table[key] = is_held ? multiplier(key) : 0;
    }
  }

 private:
  int floor_ = -binades;
};

struct FixedSum {
  __extension__ using Number = __int128;
  Number number;

  /// False, with nothing changed, if the sum is full.
  [[nodiscard]] [[gnu::always_inline]] bool try_add(double term, std::int64_t multiplier) {
    std::int64_t size = Parts<double>(term).normal_size();
    asm("" : "+r"(size));  // knowing that it is positive, GCC makes two multiplications
    Number sum = 0;
    if (__builtin_add_overflow(number, Number{size} * multiplier, &sum)) [[unlikely]]
      return false;
    number = sum;
    return true;
  }

  [[nodiscard]] [[gnu::always_inline]] Scaled<3> value(int position) const {
    const auto high = static_cast<std::int64_t>(number >> 64U);
    return {{{static_cast<std::uint64_t>(number), static_cast<std::uint64_t>(high),
              static_cast<std::uint64_t>(high >> 63)}},
            position};
  }

  /// Under ADD_ATOMIC the low word holds a double.
  [[nodiscard]] [[gnu::always_inline]] double plain() const {
    return Kokkos::bit_cast<double>(static_cast<std::uint64_t>(number));
  }
  [[gnu::always_inline]] void add_plain(double term) { number = Kokkos::bit_cast<std::uint64_t>(plain() + term); }
};

}  // namespace SameSum::Impl
