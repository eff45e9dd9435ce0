#include "SameSum/check/Fingerprint.hpp"

#include <cinttypes>
#include <cstdio>
#include <ostream>

namespace SameSum {

std::string to_string(const Fingerprint& fingerprint) {
  std::array<char, 33> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64 "%016" PRIx64, fingerprint.high, fingerprint.low);
  return digits.data();
}

std::ostream& operator<<(std::ostream& out, const Fingerprint& fingerprint) { return out << to_string(fingerprint); }

}  // namespace SameSum
