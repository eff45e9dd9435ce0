#pragma once

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/support/Spaces.hpp"

// The hash of fingerprints. It is part of the numerics version: see docs/guarantees.md.
namespace SameSum::Impl {

/// How the bits of a word are read. A complex number is two words.
struct WordType {
  enum Kind { Floating, Signed, Unsigned };
  int bytes;
  Kind kind;

  template <class T>
  static KOKKOS_FUNCTION constexpr WordType of() {
    static_assert(std::is_integral_v<T> || is_one_of<T, float, double>,
                  "SameSum: a fingerprint takes integers, floats, doubles and complex numbers");
    return {sizeof(T), std::is_floating_point_v<T> ? Floating : std::is_signed_v<T> ? Signed : Unsigned};
  }

  /// All NaNs become one.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t canonical(std::uint64_t bits) const {
    const std::uint64_t infinity = bytes == 8 ? 0x7ff0000000000000U : 0x7f800000U;
    const std::uint64_t all_but_sign = bytes == 8 ? 0x7fffffffffffffffU : 0x7fffffffU;
    return kind == Floating && (bits & all_but_sign) > infinity ? all_but_sign : bits;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double value_of(std::uint64_t bits) const {
    const int spare = 64 - 8 * bytes;
    if (kind == Unsigned) return static_cast<double>(bits);
    if (kind == Signed) return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
    return bytes == 8 ? Kokkos::bit_cast<double>(bits)
                      : widened(Kokkos::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t bits_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return Kokkos::bit_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(value);
  } else {
    return static_cast<std::uint64_t>(value) << (64 - 8 * sizeof(T)) >> (64 - 8 * sizeof(T));
  }
}

/// The key of a word is its number, from 1, times this.
inline constexpr std::uint64_t key_step = 0x9e3779b97f4a7c15U;

struct Hash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  /// For one key, each step to `low` can be undone, so no two words have the same.
  static KOKKOS_FORCEINLINE_FUNCTION Hash of(std::uint64_t key, std::uint64_t word) {
    const std::uint64_t low = folded(folded(folded(key + word) * 0xd6e8feb86659fd93U) * 0xd6e8feb86659fd93U);
    return {low, folded((low ^ word) * 0xa0761d6478bd642fU)};
  }

  /// The hash of a record that has one more word.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hash followed_by(std::uint64_t word) const {
    const Hash next = of(low + key_step, word);
    return {next.low + high, next.high ^ low};
  }

  KOKKOS_FORCEINLINE_FUNCTION Hash& operator+=(const Hash& other) {
    low += other.low;
    high += other.high;
    return *this;
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION std::uint64_t folded(std::uint64_t word) { return word ^ (word >> 32U); }
};

/// What is known of some values besides their sum. All zeros stands for none.
struct Summary {
  Hash hash;
  std::uint64_t lowness = 0;  // the complement of the least rank
  std::uint64_t highness = 0;

  /// NaNs are left out, and -0 is below +0.
  KOKKOS_FORCEINLINE_FUNCTION void widen_to(double value) {
    const auto bits = Kokkos::bit_cast<std::uint64_t>(value);
    if (bits << 1U > 0xffe0000000000000U) return;
    const std::uint64_t rank = bits >> 63U != 0 ? ~bits : bits | sign;
    lowness = Kokkos::max(lowness, ~rank);
    highness = Kokkos::max(highness, rank);
  }

  void merge(const Summary& other) {
    hash += other.hash;
    lowness = std::max(lowness, other.lowness);
    highness = std::max(highness, other.highness);
  }

  /// Both are NaN if there was no number.
  [[nodiscard]] double least() const { return of_rank(~lowness); }
  [[nodiscard]] double greatest() const { return of_rank(highness); }

 private:
  static constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
  static double of_rank(std::uint64_t rank) {
    return Kokkos::bit_cast<double>((rank & sign) != 0 ? rank ^ sign : ~rank);
  }
};

}  // namespace SameSum::Impl
