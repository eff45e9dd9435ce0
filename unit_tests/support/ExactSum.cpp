#include "support/ExactSum.hpp"

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace Tests {

template <class T>
T exact_sum(const std::vector<double>& terms, T old, std::uint64_t repeat) {
  mpfr_t sum;
  mpfr_init2(sum, 2304);  // every bit of any sum of doubles
  mpfr_set_zero(sum, 1);
  for (const double term : terms) mpfr_add_d(sum, sum, term, MPFR_RNDN);
  mpfr_mul_ui(sum, sum, repeat, MPFR_RNDN);
  const bool keeps_old = mpfr_zero_p(sum) || (mpfr_number_p(sum) != 0 && !std::isfinite(old));
  mpfr_add_d(sum, sum, old, MPFR_RNDN);
  const auto rounded =
      static_cast<T>(sizeof(T) == sizeof(float) ? mpfr_get_flt(sum, MPFR_RNDN) : mpfr_get_d(sum, MPFR_RNDN));
  mpfr_clear(sum);
  return keeps_old ? old : std::isnan(rounded) ? std::numeric_limits<T>::quiet_NaN() : rounded;
}

double exact_dot_in(const std::vector<double>& a, const std::vector<double>& b, int fraction_bits, int bias) {
  mpfr_t sum;
  mpfr_t product;
  mpfr_inits2(4400, sum, product, nullptr);
  mpfr_set_zero(sum, 1);
  for (std::size_t n = 0; n < a.size(); ++n) {
    mpfr_set_d(product, a[n], MPFR_RNDN);
    mpfr_mul_d(product, product, b[n], MPFR_RNDN);
    mpfr_add(sum, sum, product, MPFR_RNDN);
  }
  if (mpfr_regular_p(sum)) {
    const long unit = std::max(mpfr_get_exp(sum) - 1, 1L - bias) - fraction_bits;
    mpfr_mul_2si(sum, sum, -unit, MPFR_RNDN);
    mpfr_roundeven(sum, sum);
    mpfr_mul_2si(sum, sum, unit, MPFR_RNDN);
    if (mpfr_regular_p(sum) && mpfr_get_exp(sum) > bias + 1) mpfr_set_inf(sum, mpfr_sgn(sum));
  }
  const double rounded = mpfr_get_d(sum, MPFR_RNDN);
  mpfr_clears(sum, product, nullptr);
  return rounded;
}

template float exact_sum(const std::vector<double>&, float, std::uint64_t);
template double exact_sum(const std::vector<double>&, double, std::uint64_t);

}  // namespace Tests
