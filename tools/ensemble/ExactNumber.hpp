#pragma once

#include <optional>
#include <string>
#include <vector>

namespace Ensemble {

/// An unrounded sum from a log.
class ExactNumber {
 public:
  /// Nothing if the text is not as a Recorder writes it.
  static std::optional<ExactNumber> parse(const std::string& text);

  /// The exact difference, to the precision of a double. It is NaN or infinite if either is.
  [[nodiscard]] long double minus(const ExactNumber& other) const;

 private:
  std::vector<int> digits_;  // in base 16 with the number's sign, lowest first
  int first_place_ = 0;      // of the lowest digit, in powers of 16 above 2^-1074
  double special_ = 0;
};

}  // namespace Ensemble
