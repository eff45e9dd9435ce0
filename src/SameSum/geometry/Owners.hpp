#pragma once

#include <tuple>
#include <vector>

#include "SameSum/geometry/LayoutData.hpp"

namespace SameSum::Impl {

/// The fixed order among images of boxes: by their low corners, z slowest.
inline auto turn_of(const Index3& corner) { return std::tuple(corner[2], corner[1], corner[0]); }

/// The valid points that a box owns. A shared point belongs to the box that holds the cell of the same wrapped index,
/// or else to the copy that is first in the fixed order.
std::vector<Region> owned_by(const LayoutData& layout, int box, unsigned nodal);

}  // namespace SameSum::Impl
