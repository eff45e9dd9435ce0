#pragma once

#include <functional>
#include <span>
#include <vector>

#include "SameSum/exchange/Schedule.hpp"

namespace SameSum::Impl {

/// Sorts the terms of a box by destination: it cuts the box into segments, blocks whose points all have the same
/// list of transfers. The work and the output grow with the number of transfers, not of points.
class SegmentCutter {
 public:
  using Visit = std::function<void(const Region& segment, std::span<const Transfer* const> terms)>;

  /// Visits each segment that has a term besides its own old value. The terms keep their order.
  void cut(std::span<const Transfer> transfers, const Visit& visit);

 private:
  void divide(const Region& region, std::size_t first, const Visit& visit);

  std::vector<const Transfer*> stack_;  // the lists of the regions that are being cut
};

}  // namespace SameSum::Impl
