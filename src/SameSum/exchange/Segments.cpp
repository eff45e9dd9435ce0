#include "SameSum/exchange/Segments.hpp"

#include <optional>

namespace SameSum::Impl {
namespace {

/// Points below `at` along `axis` go to one side.
struct Plane {
  int axis;
  std::int64_t at;
};

/// A face of the largest partial transfer keeps segments few and large.
std::optional<Plane> plane_of_largest(const Region& region, std::span<const Transfer* const> terms) {
  const auto all = region.points();
  std::int64_t most = 0;
  Region largest;
  for (const Transfer* term : terms) {
    const Region part = term->region.clipped(region);
    const auto points = part.points();
    if (points < all && points > most) {
      most = points;
      largest = part;
    }
  }
  if (most == 0) return std::nullopt;
  // Peeling it off where it is thinnest leaves the box's other faces whole.
  int d = 2;
  for (const int other : {1, 0})
    if (largest.extent(other) * region.extent(d) < largest.extent(d) * region.extent(other)) d = other;
  return Plane{d, largest.lo[d] - region.lo[d] > region.hi[d] - largest.hi[d] ? largest.lo[d] : largest.hi[d] + 1};
}

/// The face that is nearest to the middle keeps the recursion shallow when a box has very many neighbours.
std::optional<Plane> plane_near_middle(const Region& region, std::span<const Transfer* const> terms) {
  std::optional<Plane> best;
  std::int64_t thickest = 0;
  for (const Transfer* term : terms) {
    for (int d = 0; d < 3; ++d) {
      for (const auto at : {term->region.lo[d], term->region.hi[d] + 1}) {
        const auto thinner_side = std::min(at - region.lo[d], region.hi[d] + 1 - at);
        if (thinner_side <= thickest) continue;
        thickest = thinner_side;
        best = Plane{d, at};
      }
    }
  }
  return best;
}

}  // namespace

void SegmentCutter::cut(std::span<const Transfer> transfers, const Visit& visit) {
  if (transfers.empty()) return;
  stack_.clear();
  Region bounds = transfers.front().region;
  for (const Transfer& transfer : transfers) {
    stack_.push_back(&transfer);
    bounds = bounds.joined(transfer.region);
  }
  divide(bounds, 0, visit);
}

void SegmentCutter::divide(const Region& region, std::size_t first, const Visit& visit) {
  constexpr std::size_t few_terms = 128;
  const std::span<const Transfer* const> terms(stack_.data() + first, stack_.size() - first);
  if (std::all_of(terms.begin(), terms.end(), [](const Transfer* term) { return term->is_own; })) return;
  const auto plane = terms.size() <= few_terms ? plane_of_largest(region, terms) : plane_near_middle(region, terms);
  if (!plane) return visit(region, terms);

  const int d = plane->axis;
  const auto last = stack_.size();
  for (const bool below : {true, false}) {
    Region side = region;
    (below ? side.hi[d] : side.lo[d]) = below ? plane->at - 1 : plane->at;
    for (auto t = first; t < last; ++t) {
      const Transfer* term = stack_[t];
      if (term->region.lo[d] <= side.hi[d] && term->region.hi[d] >= side.lo[d]) stack_.push_back(term);
    }
    divide(side, last, visit);
    stack_.resize(last);
  }
}

}  // namespace SameSum::Impl
