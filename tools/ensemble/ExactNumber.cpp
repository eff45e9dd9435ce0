#include "ExactNumber.hpp"

#include <charconv>
#include <cmath>

namespace Ensemble {
namespace {

constexpr int least_exponent = -1074;
constexpr int places = 560;

}  // namespace

std::optional<ExactNumber> ExactNumber::parse(const std::string& text) {
  ExactNumber number;
  const int sign = text.starts_with('-') ? -1 : 1;
  const std::string_view size = std::string_view(text).substr(sign < 0 ? 1 : 0);
  if (size == "inf" || size == "nan") number.special_ = size == "nan" ? NAN : sign * HUGE_VAL;
  if (size == "inf" || size == "nan" || size == "0x0p0") return number;

  const auto p = size.find('p');
  if (!size.starts_with("0x") || p == std::string_view::npos || p == 2) return std::nullopt;
  int exponent = 0;
  const auto [end, error] = std::from_chars(size.data() + p + 1, size.data() + size.size(), exponent);
  if (error != std::errc() || end != size.data() + size.size() || exponent < least_exponent || exponent > 4 * places ||
      (exponent - least_exponent) % 4 != 0)
    return std::nullopt;
  number.first_place_ = (exponent - least_exponent) / 4;
  if (number.first_place_ + (p - 2) > places) return std::nullopt;
  for (auto at = p - 1; at >= 2; --at) {
    const auto digit = std::string_view("0123456789abcdef").find(size[at]);
    if (digit == std::string_view::npos) return std::nullopt;
    number.digits_.push_back(sign * static_cast<int>(digit));
  }
  return number;
}

long double ExactNumber::minus(const ExactNumber& other) const {
  if (special_ != 0 || other.special_ != 0) return special_ - other.special_;
  const auto digit_of = [](const ExactNumber& number, int place) {
    const int n = place - number.first_place_;
    return n >= 0 && n < std::ssize(number.digits_) ? number.digits_[n] : 0;
  };
  // From the top, the running value is a whole number that is exact for as long as digits can still cancel.
  long double difference = 0;
  int place = places;
  while (place > 0 && std::abs(difference) < 0x1p80L) {
    --place;
    difference = 16 * difference + (digit_of(*this, place) - digit_of(other, place));
  }
  return std::ldexp(difference, 4 * place + least_exponent);
}

}  // namespace Ensemble
