#pragma once

#include "SameSum/exchange/Rule.hpp"
#include "SameSum/geometry/Walls.hpp"

namespace SameSum::Impl {

/// sum_boundary, parallel_add and sum_fine_to_coarse: every point that a fine box reads is added to every coarse box
/// that writes it. For the first two the ratio is 1.
class SumRule final : public Rule {
 public:
  struct Settings {
    Margin src;
    Margin dst;
    unsigned nodal;
    Walls<3> walls;
    Quantity quantity;
    bool is_in_place;
  };

  SumRule(const Refinement& levels, const Settings& settings);

  void list_terms(int holder, std::vector<Contribution>& terms) override;
  [[nodiscard]] Region around(int box) const override;
  [[nodiscard]] std::vector<Region> zeroed(int holder) const override;

 private:
  /// One way in which walls fold coarse points onto the domain: `base + step * p` lands on each p in `lands`.
  struct Fold {
    Index3 bounces{};  // negative at the low wall, so that they rise with the source's index
    Index3 base{};
    Index3 step{1, 1, 1};
    Region lands;
    bool is_negated = false;

    [[nodiscard]] Index3 source_of(const Index3& point) const;
    [[nodiscard]] Region sources_of(const Region& points) const;
    [[nodiscard]] Region landings_of(const Region& sources) const;
  };

  void add_wall(int d);
  void add_terms(const Region& valid, int source, const Region& image, const Fold& fold, const Region& wanted,
                 std::vector<Contribution>& terms) const;
  /// The coarse points whose footprint meets these fine points.
  [[nodiscard]] Region over(const Region& points) const;

  const Refinement& levels_;
  Settings settings_;
  Region open_;  // coarse points that are neither behind a wall with a rule, nor on an odd one
  Region kept_;  // fine points that no wall drops
  std::vector<Fold> folds_;
};

}  // namespace SameSum::Impl
