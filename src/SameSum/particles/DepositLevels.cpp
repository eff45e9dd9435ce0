#include "SameSum/particles/DepositLevels.hpp"

#include "SameSum/geometry/Refinement.hpp"

namespace SameSum::Impl {

std::vector<DepositLevel> deposit_levels(const std::vector<std::shared_ptr<const LayoutData>>& layouts,
                                         const DepositSettings& settings, Quantity quantity) {
  constexpr const char* call = "MultiLevelPlan";
  if (layouts.empty()) fail(call, "there are no layouts; give at least the coarsest");
  std::vector<DepositLevel> levels{{layouts[0], settings, {}, {}, quantity}};
  std::vector<Refinement> steps;
  for (std::size_t n = 1; n < layouts.size(); ++n) {
    const Index3 ratio = steps.emplace_back(call, layouts[n - 1], layouts[n]).ratio;
    DepositSettings finer = levels.back().settings;
    for (int d = 0; d < 3; ++d) finer.geometry.spacing[d] /= static_cast<double>(ratio[d]);
    levels.push_back({layouts[n], finer, {}, ratio, quantity});
  }

  Margin reach;
  for (int d = 0; d < layouts[0]->dimensions; ++d)
    reach.low[d] = reach.high[d] = std::int64_t{settings.options.drift} + settings.distance();
  for (std::size_t n = steps.size(); n > 0; --n) {
    const LayoutData& fine = *layouts[n];
    auto& guests = levels[n - 1].guests;
    for (std::size_t box = 0; box < fine.boxes.size(); ++box)
      guests.push_back({steps[n - 1].coarsened(fine.boxes[box].grown(reach)), fine.owners[box]});
    for (const Guest& guest : levels[n].guests) guests.push_back({steps[n - 1].coarsened(guest.cells), guest.rank});
  }
  return levels;
}

void require_one_per_level(const char* what, std::size_t given, std::size_t levels) {
  if (levels == 0) fail(deposit_call, "the plan was moved from; assign it a new one");
  if (given != levels)
    fail(deposit_call, "the plan has ", levels, " levels, but there are ", given, " ", what, "; give one for each");
}

}  // namespace SameSum::Impl
