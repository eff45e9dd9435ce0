#include "SameSum/exchange/FluxRule.hpp"

namespace SameSum::Impl {
namespace {

constexpr int sides = FluxFaces::sides;
constexpr Margin one_cell{{1, 1, 1}, {1, 1, 1}};

int direction_of(int holder) { return holder % sides / 2; }
bool is_high_side(int holder) { return holder % 2 == 1; }

}  // namespace

Region FluxFaces::slab(int holder) const {
  const int d = direction_of(holder);
  Region cells = levels_.coarsened(levels_.fine->boxes[holder / sides]);
  cells.lo[d] = cells.hi[d] = is_high_side(holder) ? cells.hi[d] + 1 : cells.lo[d] - 1;
  return cells;
}

const std::vector<Region>& FluxFaces::exposed(int holder) {
  const auto [entry, is_new] = exposed_.try_emplace(holder);
  auto& rest = entry->second;
  if (!is_new) return rest;
  const Region cells = levels_.coarse->between_walls(slab(holder));
  if (cells.empty()) return rest;
  rest = {cells};
  levels_.fine->for_each_image(levels_.refined(cells), [&](int box, const Index3& shift) {
    subtract(rest, levels_.coarsened(levels_.fine->boxes[box].shifted(shift)));
  });
  return rest;
}

FluxRule::FluxRule(const Refinement& levels, Step step, unsigned nodal)
    : Rule(step == Reflux ? End{*levels.coarse} : End{*levels.fine, sides},
           step == Reflux ? End{*levels.fine, sides} : End{step == AddFine ? *levels.fine : *levels.coarse},
           Action::Add),
      levels_(levels),
      step_(step),
      nodal_(nodal),
      faces_(levels) {
  if (step == AddFine) footprint = mean_footprint(levels.ratio, nodal);
}

void FluxRule::list_terms(int holder, std::vector<Contribution>& terms) {
  if (step_ == Reflux) return list_corrections(holder, terms);
  if (nodal_ == 1U << direction_of(holder)) list_fluxes(holder, terms);
}

void FluxRule::list_fluxes(int holder, std::vector<Contribution>& terms) {
  const int d = direction_of(holder);
  const bool is_high = is_high_side(holder);
  const auto add = [&](int box, const Index3& shift, const Region& cells) {
    const Region faces = from.layout.boxes[box].with_nodes(nodal_).shifted(shift);
    Index3 face = cells.lo;
    if (!is_high) ++face[d];
    terms.push_back({.turn = {},
                     .from = box,
                     .region = cells.relative_to(faces_.slab(holder).lo),
                     .anchor = minus(step_ == AddFine ? levels_.fine_index(face) : face, faces.lo),
                     .is_derived = true,
                     .is_negated = is_high != (step_ == AddFine),
                     .step = step_ == AddFine ? levels_.ratio : Index3{1, 1, 1},
                     .readable = faces.relative_to(faces.lo)});
  };
  for (const Region& cells : faces_.exposed(holder)) {
    if (step_ == AddFine) {
      add(holder / sides, {}, cells);
      continue;
    }
    // The copy of a face that counts is the one by which the cell was advanced.
    from.layout.for_each_image(cells, [&](int box, const Index3& shift) {
      add(box, shift, cells.clipped(from.layout.boxes[box].shifted(shift)));
    });
  }
}

void FluxRule::list_corrections(int box, std::vector<Contribution>& terms) {
  const Region& valid = to.layout.boxes[box];
  from.layout.for_each_image(levels_.refined(valid).grown(one_cell), [&](int fine_box, const Index3& fine_shift) {
    const Index3 shift = minus(levels_.coarse_index(plus(from.layout.domain.lo, fine_shift)), to.layout.domain.lo);
    for (int holder = fine_box * sides; holder < (fine_box + 1) * sides; ++holder) {
      const Region slab = faces_.slab(holder).shifted(shift);
      if (!slab.meets(valid)) continue;
      // A cell's faces take their turns by position, z slowest.
      const int turn = (direction_of(holder) + 1) * (is_high_side(holder) ? -1 : 1);
      for (const Region& cells : faces_.exposed(holder))
        if (const Region part = cells.shifted(shift).clipped(valid); !part.empty())
          terms.push_back({{turn}, holder, part.relative_to(valid.lo), minus(part.lo, slab.lo)});
    }
  });
}

Region FluxRule::around(int box) const {
  const Region& cells = from.layout.boxes[box];
  return (step_ == AddCoarse ? levels_.refined(cells)
          : step_ == Reflux  ? levels_.coarsened(cells)
                             : cells)
      .grown(one_cell);
}

}  // namespace SameSum::Impl
