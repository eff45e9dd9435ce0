#pragma once

#include <tuple>
#include <vector>

#include "SameSum/exchange/Places.hpp"
#include "SameSum/geometry/Refinement.hpp"

namespace SameSum::Impl {

/// A block of terms that one holder gives another. A holder is a box's number times its parts, plus the part.
struct Contribution {
  /// Contributions are added by rising turn.
  using Turn = std::array<std::int64_t, 7>;

  Turn turn;
  int from;
  Region region;                // from the low corner of the holder that receives it
  Index3 anchor;                // the source of the region's first point, from the low corner of its own holder
  bool is_own = false;          // the receiver's old values, which take their turn like any other term
  bool is_overwritten = false;  // the same exchange writes its source

  // A derived term is worked out from the rule's footprint around each anchor.
  bool is_derived = false;
  bool is_negated = false;
  Index3 step{1, 1, 1};  // between the anchors of adjacent points
  Region readable{};     // from the source's low corner
};

/// What one operation moves where. A sender finds what it must send by asking for its neighbours' terms, so all ranks
/// must give the same answers.
class Rule {
 public:
  struct End {
    const LayoutData& layout;
    int parts = 1;  // holders for each box
  };

  Rule(const End& receiving, const End& giving, Action chosen) : to(receiving), from(giving), action(chosen) {}
  Rule(const Rule&) = delete;
  Rule& operator=(const Rule&) = delete;
  virtual ~Rule() = default;

  /// Appends a holder's terms in any order. If none is its own, the holder's old values come first.
  virtual void list_terms(int holder, std::vector<Contribution>& terms) = 0;

  /// Cells of the receiving layout, before any periodic shift, that meet every box to which `box` gives.
  [[nodiscard]] virtual Region around(int box) const = 0;

  /// Points that become +0, from the holder's low corner. No term may read or write them.
  [[nodiscard]] virtual std::vector<Region> zeroed(int /*holder*/) const { return {}; }

  End to;
  End from;
  Action action;  // Add, or Copy for terms that never overlap
  Footprint footprint = Footprint::of_one_point();
};

inline Region offsets_of(const Footprint& footprint) {
  return {{footprint.first[0], footprint.first[1], footprint.first[2]},
          {footprint.last[0], footprint.last[1], footprint.last[2]}};
}

/// The fine cells of a coarse cell. In nodal directions it is the one fine node that lies on a coarse node.
inline Footprint mean_footprint(const Index3& ratio, unsigned nodal) {
  Footprint footprint = Footprint::of_one_point();
  for (int d = 0; d < 3; ++d) {
    if (nodal_extra(nodal)[d] != 0) continue;
    footprint.last[d] = static_cast<std::int32_t>(ratio[d] - 1);
    footprint.scale /= static_cast<double>(ratio[d]);
  }
  return footprint;
}

}  // namespace SameSum::Impl
