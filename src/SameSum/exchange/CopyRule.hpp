#pragma once

#include <unordered_map>

#include "SameSum/exchange/Rule.hpp"

namespace SameSum::Impl {

/// fill_boundary, override_sync, parallel_copy and average_down: a point takes the value of its owner in the fine
/// layout, or the mean of those that it covers. For the first three the ratio is 1.
class CopyRule final : public Rule {
 public:
  /// The points of a box that keep their values.
  enum Spared { Nothing, ValidPoints, OwnedPoints };

  CopyRule(const Refinement& levels, const Margin& dst, unsigned nodal, Spared spared);

  void list_terms(int holder, std::vector<Contribution>& terms) override;
  [[nodiscard]] Region around(int box) const override;

 private:
  const std::vector<Region>& owned_points(int box);

  const Refinement& levels_;
  Margin dst_;
  unsigned nodal_;
  Spared spared_;
  std::unordered_map<int, std::vector<Region>> owned_;
};

}  // namespace SameSum::Impl
