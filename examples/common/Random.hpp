#pragma once

#include <Kokkos_Macros.hpp>
#include <cmath>
#include <cstdint>
#include <utility>

namespace Examples {

/// Random numbers with the same bits on every platform, which the standard distributions do not promise.
class Random {
 public:
  KOKKOS_FUNCTION explicit Random(std::uint64_t seed) : state_(seed) { state_ = bits(); }

  KOKKOS_FUNCTION std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 32U)) * 0xd6e8feb86659fd93U;
    z = (z ^ (z >> 32U)) * 0xd6e8feb86659fd93U;
    return z ^ (z >> 32U);
  }

  /// From 0 to just below 1.
  KOKKOS_FUNCTION double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// Both ends included.
  KOKKOS_FUNCTION int between(int least, int most) {
    return static_cast<int>(
        least + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(std::int64_t{most} - least + 1)));
  }

  /// Close to a standard normal, and made with no library function.
  double bell() {
    double sum = -6;
    for (int n = 0; n < 12; ++n) sum += uniform();
    return sum;
  }

  /// Of either sign and many sizes, so that sums of them show their order.
  double rough(int spread = 20) {
    const double value = uniform() + uniform() - 1;
    return std::ldexp(value, between(-spread, spread));
  }

  template <class Iterator>
  void shuffle(Iterator first, Iterator last) {
    for (auto count = last - first; count > 1; --count)
      std::swap(first[count - 1], first[static_cast<std::int64_t>(bits() % count)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace Examples
