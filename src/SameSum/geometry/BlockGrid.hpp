#pragma once

#include "SameSum/geometry/Region.hpp"

namespace SameSum::Impl {

/// The blocks into which a log cuts a domain, whatever its boxes. They are numbered with x fastest.
struct BlockGrid {
  /// At most 512 blocks, or else one.
  static BlockGrid over(const Region& domain, int dimensions, bool is_cut) {
    BlockGrid grid{domain, {}};
    const std::int64_t most = !is_cut ? 1 : dimensions == 3 ? 8 : dimensions == 2 ? 22 : 512;
    for (int d = 0; d < 3; ++d) grid.counts[d] = std::min(most, domain.extent(d));
    return grid;
  }

  [[nodiscard]] int count() const { return static_cast<int>(counts[0] * counts[1] * counts[2]); }

  [[nodiscard]] Region cells_of(int number) const {
    Region cells;
    for (int d = 0; d < 3; number /= static_cast<int>(counts[d++])) {
      cells.lo[d] = domain.lo[d] + number % counts[d] * domain.extent(d) / counts[d];
      cells.hi[d] = domain.lo[d] + (number % counts[d] + 1) * domain.extent(d) / counts[d] - 1;
    }
    return cells;
  }

  /// Calls `visit(number, part)` for each block with some of these points. A node on a high wall is in the last.
  template <class Visit>
  void cut(const Region& points, const Visit& visit) const {
    const auto block_of = [&](const Index3& point) {
      Index3 block{};
      for (int d = 0; d < 3; ++d)
        block[d] = std::min(((point[d] - domain.lo[d] + 1) * counts[d] - 1) / domain.extent(d), counts[d] - 1);
      return block;
    };
    for_each_point({block_of(points.lo), block_of(points.hi)}, [&](const Index3& block) {
      const auto number = static_cast<int>(block[0] + counts[0] * (block[1] + counts[1] * block[2]));
      Region reach = cells_of(number);
      for (int d = 0; d < 3; ++d) reach.hi[d] += block[d] == counts[d] - 1 ? 1 : 0;
      visit(number, points.clipped(reach));
    });
  }

  Region domain;
  Index3 counts;
};

}  // namespace SameSum::Impl
