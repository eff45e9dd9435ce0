#include "SameSum/geometry/Owners.hpp"

namespace SameSum::Impl {

std::vector<Region> owned_by(const LayoutData& layout, int box, unsigned nodal) {
  const Region& cells = layout.boxes[box];
  std::vector<Region> owned{cells.with_nodes(nodal)};
  if (nodal == 0) return owned;
  subtract(owned, cells);
  layout.for_each_image(cells.grown({nodal_extra(nodal), nodal_extra(nodal)}), [&](int other, const Index3& shift) {
    const Region image = layout.boxes[other].shifted(shift);
    subtract(owned, turn_of(image.lo) < turn_of(cells.lo) ? image.with_nodes(nodal) : image);
  });
  owned.push_back(cells);
  return owned;
}

}  // namespace SameSum::Impl
