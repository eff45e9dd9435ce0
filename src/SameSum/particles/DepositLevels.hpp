#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "SameSum/particles/BlockPlan.hpp"
#include "SameSum/particles/DepositSettings.hpp"

namespace SameSum::Impl {

/// One level of a deposit, which may be the only one.
struct DepositLevel {
  std::shared_ptr<const LayoutData> layout;
  DepositSettings settings;
  std::vector<Guest> guests{};    // of all ranks
  std::optional<Index3> ratio{};  // to the next coarser level
  Quantity quantity = Quantity::Amount;
};

/// Throws, on every rank alike, if the layouts do not go from coarse to fine. `settings` are those of the coarsest.
std::vector<DepositLevel> deposit_levels(const std::vector<std::shared_ptr<const LayoutData>>& layouts,
                                         const DepositSettings& settings, Quantity quantity);

void require_one_per_level(const char* what, std::size_t given, std::size_t levels);

}  // namespace SameSum::Impl
