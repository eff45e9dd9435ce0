#pragma once

#include <unordered_map>

#include "SameSum/exchange/Rule.hpp"

namespace SameSum::Impl {

/// The coarse cells that touch each side of the fine boxes from outside. A flux register has a holder for each side,
/// whose low corner is that of its slab.
class FluxFaces {
 public:
  /// Side 2 d is the low one in direction d, and side 2 d + 1 the high one.
  static constexpr int sides = 6;

  explicit FluxFaces(const Refinement& levels) : levels_(levels) {}

  [[nodiscard]] Region slab(int holder) const;
  /// The cells of the slab that are neither refined nor behind a wall.
  const std::vector<Region>& exposed(int holder);

 private:
  const Refinement& levels_;
  std::unordered_map<int, std::vector<Region>> exposed_;
};

/// A register holds what each exposed coarse cell would gain if the fine flux through that face replaced its own.
class FluxRule final : public Rule {
 public:
  enum Step { AddCoarse, AddFine, Reflux };

  /// `nodal` is the centring of the flux, and so names its direction.
  FluxRule(const Refinement& levels, Step step, unsigned nodal);

  void list_terms(int holder, std::vector<Contribution>& terms) override;
  [[nodiscard]] Region around(int box) const override;

 private:
  void list_fluxes(int holder, std::vector<Contribution>& terms);
  void list_corrections(int box, std::vector<Contribution>& terms);

  const Refinement& levels_;
  Step step_;
  unsigned nodal_;
  FluxFaces faces_;
};

}  // namespace SameSum::Impl
