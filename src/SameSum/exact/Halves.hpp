#pragma once

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/exact/Digits.hpp"

namespace SameSum {

/// The bits of an IEEE binary16 number, and of a bfloat16. They have no arithmetic: a Decomposer names them.
struct Half {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

namespace Impl {

template <>
struct Format<Half> {
  using Bits = std::uint16_t;
  static constexpr int fraction_bits = 10;
  static constexpr int special_exponent = 31;
  static constexpr int least_position = -24 - least_exponent;
};

template <>
struct Format<BFloat16> {
  using Bits = std::uint16_t;
  static constexpr int fraction_bits = 7;
  static constexpr int special_exponent = 255;
  static constexpr int least_position = -133 - least_exponent;
};

/// The same number as a double, from any of the four formats.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION double as_double(T value) {
  if constexpr (sizeof(T) == 2) {
    const Parts<T> parts(value);
    const int exponent = parts.biased_exponent();
    const int wide_exponent =
        parts.is_finite() ? Kokkos::max(exponent, 1) + Format<T>::least_position + Format<T>::fraction_bits - 52 : 2047;
    const std::uint64_t head = static_cast<std::uint64_t>(wide_exponent + (parts.is_negative() ? 2048 : 0)) << 52U;
    const std::uint64_t fraction = std::uint64_t{value.bits} << (64 - Format<T>::fraction_bits) >> 12U;
    // A subnormal lacks the leading bit.
    return Kokkos::bit_cast<double>(head | fraction) - Kokkos::bit_cast<double>(exponent == 0 ? head : 0);
  } else {
    return widened(value);
  }
}

}  // namespace Impl
}  // namespace SameSum
