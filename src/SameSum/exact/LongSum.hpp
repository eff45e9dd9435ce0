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
    if (parts.is_finite()) {
      add(parts.scaled());
    } else {
      flags |= parts.flag();
    }
  }

  template <class T>
  [[nodiscard]] KOKKOS_FUNCTION T rounded(T old = 0) const {
    std::uint64_t limbs = 0;
    for (int limb = 0; limb < number_limbs; ++limb)
      if (digit[limb] != 0) limbs |= std::uint64_t{1} << limb;
    return rounded_sum(old, limbs, flags, [&](int limb, Column& column) { column.add(digit[limb]); });
  }
};

}  // namespace SameSum::Impl
