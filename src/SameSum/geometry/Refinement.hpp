#pragma once

#include <memory>

#include "SameSum/geometry/LayoutData.hpp"

namespace SameSum::Impl {

/// Two layouts of one domain. The fine one has 1, 2 or 4 cells for each coarse cell, in each direction.
struct Refinement {
  /// Throws, on every rank alike, if the layouts are no such pair.
  Refinement(const char* call, std::shared_ptr<const LayoutData> coarse_layout,
             std::shared_ptr<const LayoutData> fine_layout);

  [[nodiscard]] bool changes_level() const { return ratio != Index3{1, 1, 1}; }

  /// The lowest fine cell of a coarse cell, or the fine node that lies on a coarse node.
  [[nodiscard]] Index3 fine_index(const Index3& coarse_index) const;
  /// The coarse cell that holds a fine cell.
  [[nodiscard]] Index3 coarse_index(const Index3& fine_index) const;

  [[nodiscard]] Region refined(const Region& cells) const;
  /// The coarse cells that hold any of these fine cells.
  [[nodiscard]] Region coarsened(const Region& cells) const { return {coarse_index(cells.lo), coarse_index(cells.hi)}; }

  /// Throws if a fine box ends inside a coarse cell.
  void require_aligned(const char* call) const;

  /// Throws if one of these fine cells, which fine box `box` reaches, lies between the walls and on neither layout.
  void require_covered(const char* call, int box, const Region& cells) const;

  std::shared_ptr<const LayoutData> coarse;
  std::shared_ptr<const LayoutData> fine;
  Index3 ratio{};
};

}  // namespace SameSum::Impl
