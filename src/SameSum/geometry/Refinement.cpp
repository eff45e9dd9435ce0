#include "SameSum/geometry/Refinement.hpp"

namespace SameSum::Impl {

Refinement::Refinement(const char* call, std::shared_ptr<const LayoutData> coarse_layout,
                       std::shared_ptr<const LayoutData> fine_layout)
    : coarse(std::move(coarse_layout)), fine(std::move(fine_layout)) {
  if (!coarse->comm.has_ranks_of(fine->comm))
    fail(call, "the layouts are on different ranks; build both on one communicator");
  for (int d = 0; d < 3; ++d) {
    if ((coarse->period[d] == 0) != (fine->period[d] == 0))
      fail(call, "only one of the layouts is periodic in direction ", d, "; give both the same");
    ratio[d] = fine->domain.extent(d) / coarse->domain.extent(d);
    if (ratio[d] * coarse->domain.extent(d) != fine->domain.extent(d) || ratio[d] == 3 || ratio[d] > 4)
      fail(call, "the domains have ", coarse->domain.extent(d), " and ", fine->domain.extent(d), " cells in direction ",
           d, "; give the coarser layout first, with a ratio of 1, 2 or 4");
  }
  if (!changes_level() && coarse->domain != fine->domain)
    fail(call, "the domains are ", describe(coarse->domain, coarse->dimensions), " and ",
         describe(fine->domain, fine->dimensions), "; give layouts of one level the same domain");
}

Index3 Refinement::fine_index(const Index3& coarse_index) const {
  Index3 index = fine->domain.lo;
  for (int d = 0; d < 3; ++d) index[d] += (coarse_index[d] - coarse->domain.lo[d]) * ratio[d];
  return index;
}

Index3 Refinement::coarse_index(const Index3& fine_index) const {
  Index3 index = coarse->domain.lo;
  for (int d = 0; d < 3; ++d) index[d] += (fine_index[d] - fine->domain.lo[d]) >> (ratio[d] / 2);
  return index;
}

Region Refinement::refined(const Region& cells) const {
  return {fine_index(cells.lo), plus(fine_index(cells.hi), minus(ratio, {1, 1, 1}))};
}

void Refinement::require_aligned(const char* call) const {
  for (const int box : fine->local_boxes)
    if (refined(coarsened(fine->boxes[box])) != fine->boxes[box])
      fail(call, "fine box ", box, " ", describe(fine->boxes[box], fine->dimensions),
           " ends inside a coarse cell; cut the fine level at multiples of the ratio");
}

void Refinement::require_covered(const char* call, int box, const Region& cells) const {
  std::vector<Region> rest{fine->between_walls(cells)};
  if (rest.front().empty()) return;
  coarse->for_each_image(coarsened(cells), [&](int other, const Index3& shift) {
    subtract(rest, refined(coarse->boxes[other].shifted(shift)));
  });
  if (rest.empty()) return;
  fine->for_each_image(cells,
                       [&](int other, const Index3& shift) { subtract(rest, fine->boxes[other].shifted(shift)); });
  if (!rest.empty())
    fail(call, "fine box ", box, " reaches the cells ", describe(rest.front(), fine->dimensions),
         ", which are on no box of either level; nest the levels, or set the option drop_in_holes");
}

}  // namespace SameSum::Impl
