#pragma once

#include "SameSum/exact/Levels.hpp"

namespace SameSum::Impl {

/// Levels for one host thread. Its vector loops are compiled into the library, out of reach of the user's flags.
class HostSummer {
 public:
  static constexpr int batch_length = 256;

  /// Both overwrite the terms. The second adds the products of the two halves.
  void add(double (&terms)[batch_length]);
  void add_products(double (&terms)[2 * batch_length]);

  /// Once, at the end. Other threads may be adding to `total` too.
  void add_to(WideSum& total);

 private:
  void count_batch();

  Levels<double, 32, 12> levels_;
  WideSum sum_{};
  unsigned batches_ = 0;
};

}  // namespace SameSum::Impl
