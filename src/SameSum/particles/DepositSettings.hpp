#pragma once

#include <string>
#include <vector>

#include "SameSum/mesh/FieldData.hpp"
#include "SameSum/particles/DepositOptions.hpp"
#include "SameSum/particles/Lists.hpp"

namespace SameSum::Impl {

inline constexpr const char* deposit_call = "deposit";
inline constexpr const char* deposit_plan_call = "DepositPlan";

/// The arguments of a DepositPlan, in three directions.
struct DepositSettings {
  Geometry<3> geometry;
  DepositOptions<3> options;  // less its walls
  WallRules walls;
  int order;  // negative for a kernel of the user's
  Reach reach;

  /// The most points between a particle's cell and any of its terms.
  [[nodiscard]] int distance() const { return std::max(reach.below, reach.above); }

  void check(const LayoutData& layout) const;
  [[nodiscard]] std::uint64_t digest() const;
  [[nodiscard]] Frame frame_for(const LayoutData& layout) const;

  /// Throws if the walls do not fit the field.
  void list_rules(const FieldPart& field, std::vector<ComponentRule>& rules) const;
  [[nodiscard]] Halo halo_for(const std::vector<ComponentRule>& rules, int dimensions, bool is_spline) const;
};

/// Puts what a kernel reported into the caller's words.
std::string describe(const Fault& fault, const LayoutData& layout, const DepositSettings& settings, const Lists& lists,
                     int components);

}  // namespace SameSum::Impl
