#pragma once

#include "SameSum/exact/Digits.hpp"

namespace SameSum::Impl {

/// Adds to a word of team scratch and returns its old value. A host team has one thread.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T scratch_fetch_add(T* word, T value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(static_cast<T*>(__cvta_shared_to_generic(__cvta_generic_to_shared(word))), value);
#else
  KOKKOS_IF_ON_DEVICE((return Kokkos::atomic_fetch_add(word, value);))
  KOKKOS_IF_ON_HOST((const T old = *word; *word += value; return old;))
#endif
}

/// Exact sums in team scratch for terms within a range of exponents. They use limbs of 32 bits, the widest integer
/// atomics that GPUs have natively there. A limb starts at the middle of its range, so that negative terms need no
/// sign extension. Whatever does not fit is handed back to the caller, so no limb needs headroom.
class ScratchWindow {
 public:
  static constexpr int max_limbs = 5;
  static constexpr std::uint32_t empty_limb = 1U << 31U;

  /// Holds terms up to `top_exponent`, which is biased, and 32 binades below it for each limb past the second.
  KOKKOS_FUNCTION ScratchWindow(std::uint32_t* words, int points, int limbs, int top_exponent)
      : words_(words), points_(points), limbs_(limbs), binades_(32 * (limbs - 2)) {
    // The range stays clear of subnormals, and of carries that a double cannot express.
    base_ = Kokkos::clamp(top_exponent + 1 - static_cast<int>(binades_), 1, 2046 - 32 * max_limbs);
  }

  template <class Team>
  KOKKOS_FUNCTION void clear(const Team& team) const {
    for (int w = team.team_rank(); w < points_ * limbs_; w += team.team_size()) words_[w] = empty_limb;
  }

  /// Calls `spill(value)` with any part of the term that the window could not take.
  template <class Spill>
  KOKKOS_FORCEINLINE_FUNCTION void add(int point, double term, const Spill& spill) const {
    const Parts<double> parts(term);
    const auto height = static_cast<std::uint32_t>(parts.biased_exponent() - base_);
    if (height < binades_) {
      const std::int64_t significand = parts.normal_significand();
      const std::uint32_t shift = height % 32;
      std::uint32_t* limb = words_ + point + height / 32 * points_;
      const std::uint32_t low = static_cast<std::uint32_t>(significand) << shift;
      const std::int64_t upper = (significand >> (32 - shift)) + (scratch_fetch_add(limb, low) + low < low ? 1 : 0);
      const std::int64_t top = (upper + scratch_fetch_add(limb + points_, static_cast<std::uint32_t>(upper))) >> 32;
      const auto carry = static_cast<int>((top + scratch_fetch_add(limb + 2 * points_, static_cast<std::uint32_t>(top))) >> 32);
      if (carry == 0) [[likely]]
        return;
      term = carry * power_of_two(base_ + static_cast<int>(height - shift) + 96 - 52);
    } else if (parts.is_zero()) {
      return;
    }
    spill(term);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Scaled<3> sum_at(int point) const {
    Scaled<3> sum{{}, base_ - 1};
    SAMESUM_UNROLL
    for (int l = max_limbs - 1; l >= 0; --l)
      sum.value.shift_in(32, l < limbs_ ? static_cast<std::int32_t>(words_[point + l * points_] ^ empty_limb) : 0);
    return sum;
  }

 private:
  std::uint32_t* words_;
  int points_;
  int limbs_;
  std::uint32_t binades_;
  int base_;  // the lowest biased exponent that is held
};

struct ExponentProbe {
  static constexpr int samples = 256;
  int top = 0;

  KOKKOS_FORCEINLINE_FUNCTION void note(double term) {
    const Parts<double> parts(term);
    if (parts.is_finite()) top = Kokkos::max(top, parts.biased_exponent());
  }
};

/// A team's choice of a window's top, from what `sample(n, probe)` notes. Larger terms only spill.
template <class Team, class Sample>
KOKKOS_FORCEINLINE_FUNCTION int top_exponent_of(const Team& team, int& in_scratch, const Sample& sample) {
  if (team.team_rank() == 0) in_scratch = 0;
  team.team_barrier();
  ExponentProbe probe;
  for (int n = team.team_rank(); n < ExponentProbe::samples; n += team.team_size()) sample(n, probe);
  Kokkos::atomic_max(&in_scratch, probe.top);
  team.team_barrier();
  constexpr int room_above = 4;
  return in_scratch + room_above;
}

/// The same interface for ADD_ATOMIC: doubles, rounded at every addition.
class PlainWindow {
 public:
  KOKKOS_FUNCTION PlainWindow(std::uint32_t* words, int points) : sums_(reinterpret_cast<double*>(words)), points_(points) {}

  template <class Team>
  KOKKOS_FUNCTION void clear(const Team& team) const {
    for (int point = team.team_rank(); point < points_; point += team.team_size()) sums_[point] = 0;
  }

  template <class Spill>
  KOKKOS_FORCEINLINE_FUNCTION void add(int point, double term, const Spill& /*unused*/) const {
    scratch_fetch_add(sums_ + point, term);
  }

  [[nodiscard]] KOKKOS_FUNCTION double sum_at(int point) const { return sums_[point]; }

 private:
  double* sums_;
  int points_;
};

}  // namespace SameSum::Impl
