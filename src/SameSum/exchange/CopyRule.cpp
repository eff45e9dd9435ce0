#include "SameSum/exchange/CopyRule.hpp"

#include "SameSum/geometry/Owners.hpp"

namespace SameSum::Impl {

CopyRule::CopyRule(const Refinement& levels, const Margin& dst, unsigned nodal, Spared spared)
    : Rule({*levels.coarse}, {*levels.fine}, Action::Copy), levels_(levels), dst_(dst), nodal_(nodal), spared_(spared) {
  footprint = mean_footprint(levels.ratio, nodal);
}

const std::vector<Region>& CopyRule::owned_points(int box) {
  const auto [entry, is_new] = owned_.try_emplace(box);
  if (is_new) entry->second = owned_by(from.layout, box, nodal_);
  return entry->second;
}

void CopyRule::list_terms(int holder, std::vector<Contribution>& terms) {
  const Region valid = to.layout.boxes[holder].with_nodes(nodal_);
  const Region written = valid.grown(dst_);
  const Region near = levels_.refined(written).grown({nodal_extra(nodal_), {}});
  from.layout.for_each_image(near, [&](int source, const Index3& shift) {
    if (spared_ != Nothing && source == holder && shift == Index3{}) return;
    const Index3 corner = plus(from.layout.boxes[source].lo, shift);
    for (const Region& unshifted : owned_points(source)) {
      const Region owned = unshifted.shifted(shift);
      const Region anchored{levels_.coarse_index(plus(owned.lo, minus(levels_.ratio, {1, 1, 1}))),
                            levels_.coarse_index(owned.hi)};
      const auto add = [&](const Region& part) {
        terms.push_back({.turn = {},
                         .from = source,
                         .region = part.relative_to(valid.lo),
                         .anchor = minus(levels_.fine_index(part.lo), corner),
                         .is_derived = levels_.changes_level(),
                         .step = levels_.ratio,
                         .readable = owned.relative_to(corner)});
      };
      if (!anchored.meets(written)) continue;
      spared_ == ValidPoints ? for_each_outside(anchored.clipped(written), valid, add) : add(anchored.clipped(written));
    }
  });
}

Region CopyRule::around(int box) const {
  const Index3 nodes = nodal_extra(nodal_);
  return levels_.coarsened(from.layout.boxes[box]).grown({plus(dst_.high, nodes), plus(dst_.low, nodes)});
}

}  // namespace SameSum::Impl
