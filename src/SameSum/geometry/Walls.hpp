#pragma once

#include <array>
#include <vector>

#include "SameSum/geometry/LayoutData.hpp"
#include "SameSum/support/Choices.hpp"

namespace SameSum {

/// A rule for each side of the domain. Those of periodic directions are ignored.
template <int Dim>
struct Walls {
  std::array<Wall, Dim> low{};
  std::array<Wall, Dim> high{};

  Walls(Wall all = Wall::Unset) {
    low.fill(all);
    high.fill(all);
  }
  Walls(const std::array<Wall, Dim>& low_sides, const std::array<Wall, Dim>& high_sides)
      : low(low_sides), high(high_sides) {}

  friend bool operator==(const Walls&, const Walls&) = default;
};

namespace Impl {

template <int Dim>
Walls<3> in_three_directions(const Walls<Dim>& walls) {
  Walls<3> all;
  std::copy(walls.low.begin(), walls.low.end(), all.low.begin());
  std::copy(walls.high.begin(), walls.high.end(), all.high.begin());
  return all;
}

/// The options `walls` and `component_walls` of a plan.
class WallRules {
 public:
  WallRules() = default;
  template <int Dim>
  WallRules(const Walls<Dim>& all, const std::vector<Walls<Dim>>& each)
      : list_{in_three_directions(all)}, is_per_component_(!each.empty()) {
    if (is_per_component_) list_.clear();
    for (const auto& walls : each) list_.push_back(in_three_directions(walls));
  }

  [[nodiscard]] const Walls<3>& of(int component) const { return list_[is_per_component_ ? component : 0]; }
  [[nodiscard]] bool names_any() const;
  [[nodiscard]] std::uint64_t digest() const;

  /// Throws if a side that is not periodic has no rule.
  void require_named(const char* call, const LayoutData& layout) const;
  /// Throws unless there are rules for a field of so many components.
  void require_fit(const char* call, int components) const;

 private:
  std::vector<Walls<3>> list_{Walls<3>()};
  bool is_per_component_ = false;
};

}  // namespace Impl
}  // namespace SameSum
