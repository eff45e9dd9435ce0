#include "SameSum/exchange/SumRule.hpp"

namespace SameSum::Impl {
namespace {

constexpr std::int64_t far_away = std::int64_t{1} << 40;
constexpr Region everywhere{{-far_away, -far_away, -far_away}, {far_away, far_away, far_away}};

enum Group { FromValidPoints, FromGhosts, FromMirrors };

Region spanning(const Index3& a, const Index3& b) { return Region{a, a}.joined({b, b}); }

/// A fine node goes to the coarse nodes on either side, by linear weights.
Footprint sum_footprint(const Index3& ratio, unsigned nodal, Quantity quantity) {
  Footprint footprint = Footprint::of_one_point();
  for (int d = 0; d < 3; ++d) {
    footprint.last[d] = static_cast<std::int32_t>(ratio[d] - 1);
    if (nodal_extra(nodal)[d] != 0) {
      footprint.first[d] = -footprint.last[d];
      footprint.slope[d] = ratio[d] > 1 ? 1 / static_cast<double>(ratio[d]) : 0;
    }
    if (quantity == Quantity::Density) footprint.scale /= static_cast<double>(ratio[d]);
  }
  return footprint;
}

}  // namespace

Index3 SumRule::Fold::source_of(const Index3& point) const {
  return plus(base, {step[0] * point[0], step[1] * point[1], step[2] * point[2]});
}

Region SumRule::Fold::sources_of(const Region& points) const {
  return spanning(source_of(points.lo), source_of(points.hi));
}

Region SumRule::Fold::landings_of(const Region& sources) const {
  const auto landing = [&](const Index3& source) { return minus(source_of(minus(source, base)), base); };
  return spanning(landing(sources.lo), landing(sources.hi));
}

SumRule::SumRule(const Refinement& levels, const Settings& settings)
    : Rule({*levels.coarse}, {*levels.fine}, Action::Add),
      levels_(levels),
      settings_(settings),
      open_(everywhere),
      kept_(everywhere),
      folds_{{.lands = everywhere}} {
  footprint = sum_footprint(levels.ratio, settings.nodal, settings.quantity);
  for (int d = 0; d < to.layout.dimensions; ++d)
    if (to.layout.period[d] == 0) add_wall(d);
}

void SumRule::add_wall(int d) {
  const std::array walls{settings_.walls.low[d], settings_.walls.high[d]};
  const std::int64_t nodal = nodal_extra(settings_.nodal)[d];
  const std::int64_t first = to.layout.domain.lo[d];
  const std::int64_t cells = to.layout.domain.extent(d);
  if (walls[0] != Wall::Unset) open_.lo[d] = first + (walls[0] == Wall::Odd ? nodal : 0);
  if (walls[1] != Wall::Unset) open_.hi[d] = first + cells - 1 + (walls[1] == Wall::Odd ? 0 : nodal);
  if (walls[0] == Wall::Drop) kept_.lo[d] = from.layout.domain.lo[d];
  if (walls[1] == Wall::Drop) kept_.hi[d] = from.layout.domain.hi[d] + nodal;

  const std::vector<Fold> straight = folds_;
  for (const int side : {0, 1}) {
    const std::int64_t depth = (side == 0 ? settings_.src.low : settings_.src.high)[d];
    bool is_negated = false;
    for (std::int64_t count = 1; (count - 1) * cells * levels_.ratio[d] < depth; ++count) {
      const Wall wall = walls[(side + count - 1) % 2];
      if (wall != Wall::Even && wall != Wall::Odd) break;
      is_negated ^= wall == Wall::Odd;
      const std::int64_t bounces = side == 0 ? -count : count;
      const bool is_reversed = count % 2 == 1;
      for (Fold fold : straight) {
        fold.bounces[d] = bounces;
        fold.step[d] = is_reversed ? -1 : 1;
        fold.base[d] = is_reversed ? 2 * first + (bounces + 1) * cells - 1 + nodal : bounces * cells;
        // A wall's own node is no image of itself.
        fold.lands.lo[d] = first + (is_reversed == (side == 0) ? nodal : 0);
        fold.lands.hi[d] = fold.lands.lo[d] + cells - 1;
        fold.is_negated ^= is_negated;
        folds_.push_back(fold);
      }
    }
  }
}

Region SumRule::over(const Region& points) const {
  const Region offsets = offsets_of(footprint);
  return {levels_.coarse_index(points.lo), levels_.coarse_index(minus(points.hi, offsets.lo))};
}

void SumRule::list_terms(int holder, std::vector<Contribution>& terms) {
  const Region valid = to.layout.boxes[holder].with_nodes(settings_.nodal);
  const Region written = valid.grown(settings_.dst).clipped(open_);
  const Region offsets = offsets_of(footprint);
  for (const Fold& fold : folds_) {
    if (!written.meets(fold.lands)) continue;
    const Region wanted = fold.sources_of(written.clipped(fold.lands));
    const Region under{plus(levels_.fine_index(wanted.lo), offsets.lo),
                       plus(levels_.fine_index(wanted.hi), offsets.hi)};
    const Region near = under.grown({plus(settings_.src.high, nodal_extra(settings_.nodal)), settings_.src.low});
    from.layout.for_each_image(near, [&](int source, const Index3& shift) {
      add_terms(valid, source, from.layout.boxes[source].with_nodes(settings_.nodal).shifted(shift), fold, wanted,
                terms);
    });
  }
}

void SumRule::add_terms(const Region& valid, int source, const Region& image, const Fold& fold, const Region& wanted,
                        std::vector<Contribution>& terms) const {
  const bool is_mirrored = fold.bounces != Index3{};
  const bool is_own = settings_.is_in_place && !is_mirrored && image.lo == valid.lo;
  const Region read = image.grown(settings_.src).clipped(kept_);
  const Region overlap = is_own ? wanted : over(read).clipped(wanted);
  if (overlap.empty()) return;

  const auto add = [&](Group group, const Region& part) {
    const Region points = is_mirrored ? fold.landings_of(part) : part;
    const Index3& ratio = levels_.ratio;
    terms.push_back({{group, image.lo[2], image.lo[1], image.lo[0], fold.bounces[2], fold.bounces[1], fold.bounces[0]},
                     source,
                     points.relative_to(valid.lo),
                     minus(levels_.fine_index(fold.source_of(points.lo)), image.lo),
                     is_own,
                     settings_.is_in_place && !is_own && part.meets(image.grown(settings_.dst)),
                     is_mirrored || levels_.changes_level(),
                     fold.is_negated,
                     {fold.step[0] * ratio[0], fold.step[1] * ratio[1], fold.step[2] * ratio[2]},
                     read.relative_to(image.lo)});
  };
  if (is_mirrored) return add(FromMirrors, overlap);
  const Region over_valid = over(image);
  if (overlap.meets(over_valid)) add(FromValidPoints, overlap.clipped(over_valid));
  for_each_outside(overlap, over_valid, [&](const Region& part) { add(FromGhosts, part); });
}

Region SumRule::around(int box) const {
  const auto both_ways = [](const Margin& margin) {
    Margin widest;
    for (int d = 0; d < 3; ++d) widest.low[d] = widest.high[d] = std::max(margin.low[d], margin.high[d]);
    return widest;
  };
  const Index3 nodes = nodal_extra(settings_.nodal);
  return levels_.coarsened(from.layout.boxes[box].grown(both_ways(settings_.src)))
      .grown(both_ways(settings_.dst))
      .grown({nodes, nodes});
}

std::vector<Region> SumRule::zeroed(int holder) const {
  std::vector<Region> on_odd_walls;
  if (!settings_.is_in_place) return on_odd_walls;
  const Region valid = to.layout.boxes[holder].with_nodes(settings_.nodal);
  const Region inside = open_.joined(to.layout.domain.with_nodes(settings_.nodal));
  for_each_outside(valid.grown(settings_.dst).clipped(inside), open_,
                   [&](const Region& part) { on_odd_walls.push_back(part.relative_to(valid.lo)); });
  return on_odd_walls;
}

}  // namespace SameSum::Impl
