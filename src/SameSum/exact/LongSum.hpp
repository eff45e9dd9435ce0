#pragma once

#include "SameSum/exact/Rounding.hpp"

namespace SameSum::Impl {

/// One exact sum with all its digits, for one thread.
struct LongSum {
  std::uint64_t digit[number_limbs] = {};
  std::uint64_t flags = 0;

  template <int Words>
  KOKKOS_FUNCTION void add(const Scaled<Words>& number) {
    Addend<Words>(number).template add_from<0>([&](int limb, std::uint64_t more) {
      const std::uint64_t old = digit[limb];
      digit[limb] += more;
      return old;
    });
  }

  template <class T>
  KOKKOS_FUNCTION void add_term(T term) {
    const Parts<T> parts(term);
    if (!parts.is_finite()) [[unlikely]] {
      flags |= parts.flag();
      return;
    }
    // A term has two digits, and its upper one is so small that it seldom carries.
    const Digits<2> own = digits_of(parts.scaled());
    std::uint64_t* pair = digit + own.first;
    const std::uint64_t upper = own.digit[1] + static_cast<std::uint64_t>(carry_of(pair[0], own.digit[0]));
    const auto carry = static_cast<std::uint64_t>(carry_of(pair[1], upper));
    pair[0] += own.digit[0];
    pair[1] += upper;
    if (carry != 0) [[unlikely]]
      add(Scaled<1>{{{carry}}, 64 * (own.first + 2)});
  }

  KOKKOS_FUNCTION LongSum& operator+=(const LongSum& other) {
    std::int64_t carry = 0;
    for (int limb = 0; limb < number_limbs; ++limb) {
      Column column{digit[limb]};
      column.add(other.digit[limb]);
      column.add(static_cast<std::uint64_t>(carry));
      digit[limb] = column.digit;
      carry = column.carry;
    }
    flags |= other.flags;
    return *this;
  }

  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION T rounded(T old = T{}) const {
    std::uint64_t limbs = 0;
    for (int limb = 0; limb < number_limbs; ++limb)
      if (digit[limb] != 0) limbs |= std::uint64_t{1} << limb;
    return rounded_sum(old, limbs, flags, [&](int limb, Column& column) { column.add(digit[limb]); });
  }
};

}  // namespace SameSum::Impl
