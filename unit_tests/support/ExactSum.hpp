#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace Tests {

/// `old` plus `repeat` times the terms, rounded once to T, by MPFR.
template <class T>
T exact_sum(const std::vector<double>& terms, T old = 0, std::uint64_t repeat = 1);

/// The sum of the exact products, rounded once to a binary format with this fraction and exponent bias.
double exact_dot_in(const std::vector<double>& a, const std::vector<double>& b, int fraction_bits, int bias);

template <class T>
T exact_dot(const std::vector<double>& a, const std::vector<double>& b) {
  return static_cast<T>(
      exact_dot_in(a, b, std::numeric_limits<T>::digits - 1, std::numeric_limits<T>::max_exponent - 1));
}

}  // namespace Tests
