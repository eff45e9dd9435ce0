#include "SameSum/geometry/Walls.hpp"

#include "SameSum/support/Digest.hpp"

namespace SameSum::Impl {

bool WallRules::names_any() const {
  return std::any_of(list_.begin(), list_.end(), [](const Walls<3>& walls) { return walls != Walls<3>(); });
}

std::uint64_t WallRules::digest() const {
  Digest sum;
  sum.add(is_per_component_);
  for (const auto& walls : list_) sum.add_all(walls.low).add_all(walls.high);
  return sum.value();
}

void WallRules::require_named(const char* call, const LayoutData& layout) const {
  for (const auto& walls : list_)
    for (int d = 0; d < layout.dimensions; ++d)
      if (layout.period[d] == 0 && (walls.low[d] == Wall::Unset || walls.high[d] == Wall::Unset))
        fail(call, "direction ", d, " is not periodic, and its ", walls.low[d] == Wall::Unset ? "low" : "high",
             " wall has no rule; set the option walls to Even, Odd or Drop");
}

void WallRules::require_fit(const char* call, int components) const {
  if (is_per_component_ && std::ssize(list_) != components)
    fail(call, "the field has ", components, " components, but the plan has walls for ", list_.size(),
         "; give component_walls one entry for each");
}

}  // namespace SameSum::Impl
