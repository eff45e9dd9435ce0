#pragma once

#include "common/Random.hpp"

namespace Tests {

/// A soak runs the tests of random cases in rounds, each with new seeds. An ordinary run is round 0.
struct Soak {
  static inline std::uint64_t round = 0;
  static inline std::int64_t cases = 0;
};

/// The random numbers of one case.
inline Examples::Random next_case(std::uint64_t seed) {
  ++Soak::cases;
  return Examples::Random(seed + (Soak::round << 32U));
}

}  // namespace Tests
