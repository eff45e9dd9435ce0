#pragma once

#include <cstdint>
#include <vector>

namespace Tests {

/// `old` plus `repeat` times the terms, rounded once to T, by MPFR.
template <class T>
T exact_sum(const std::vector<double>& terms, T old = 0, std::uint64_t repeat = 1);

}  // namespace Tests
