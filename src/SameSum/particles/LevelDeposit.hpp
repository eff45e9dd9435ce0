#pragma once

#include "SameSum/particles/Deposit.hpp"

namespace SameSum {

/// The tables and buffers of a deposit on several levels. Building one is collective.
template <int Dim, class Shape, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class MultiLevelPlan {
 public:
  /// `layouts` go from coarse to fine, and `geometry` is that of the coarsest. The drift and the reach count each
  /// level's own cells, and `drop_in_holes` concerns only the coarsest.
  MultiLevelPlan(const Exec& exec, const std::vector<Layout<Dim>>& layouts,
                 const std::type_identity_t<Geometry<Dim>>& geometry, const Shape& shape, Quantity quantity,
                 const std::type_identity_t<DepositOptions<Dim>>& options = {}) {
    std::vector<std::shared_ptr<const Impl::LayoutData>> levels;
    levels.reserve(layouts.size());
    for (const auto& layout : layouts) levels.push_back(layout.impl());
    for (const Impl::DepositLevel& level :
         Impl::deposit_levels(levels, Impl::settings_of(geometry, options, shape), quantity))
      engines_.emplace_back(exec, level);
  }
  MultiLevelPlan(MultiLevelPlan&&) noexcept = default;
  MultiLevelPlan& operator=(MultiLevelPlan&&) noexcept = default;

  /// The size of this rank's tables and buffers.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& engine : engines_) total += engine.bytes();
    return total;
  }

  [[nodiscard]] const std::vector<Impl::DepositEngine<Exec>>& impl() const { return engines_; }

 private:
  std::vector<Impl::DepositEngine<Exec>> engines_;
};

/// A deposit in progress on several levels. Only finish() is collective. Without it, the fields are left as they were.
template <int Dim, class Shape, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class PendingLevels {
 public:
  using Level = OpenDeposit<Dim, Shape, Exec>;

  template <class T, class Space>
  PendingLevels(const Exec& exec, MultiLevelPlan<Dim, Shape, Exec>& plan,
                const std::vector<Field<T, Dim, Space>>& fields, Op op) {
    Impl::require_one_per_level("fields", fields.size(), plan.impl().size());
    levels_.reserve(fields.size());
    for (std::size_t n = 0; n < fields.size(); ++n) levels_.emplace_back(exec, plan.impl()[n], fields[n], op);
  }

  /// Takes the particles, kernels and sinks of one level, in that level's indices.
  [[nodiscard]] Level& level(int number) {
    if (number < 0 || number >= std::ssize(levels_))
      Impl::fail(Impl::deposit_call, "there is no level ", number, "; the plan has ", levels_.size(), ", from 0");
    return levels_[number];
  }

  /// Collective. Hands sums down, and rounds them into the fields. Returns what each level dropped.
  std::vector<DepositReport> finish() {
    std::vector<Impl::DepositEngine<Exec>> engines;
    engines.reserve(levels_.size());
    for (Level& each : levels_) engines.push_back(each.close());
    return Impl::DepositEngine<Exec>::finish(engines);
  }

 private:
  std::vector<Level> levels_;
};

template <ExecutionSpace Exec, int Dim, class Shape, class T, class Space>
[[nodiscard]] PendingLevels<Dim, Shape, Exec> start_deposit(const Exec& exec, MultiLevelPlan<Dim, Shape, Exec>& plan,
                                                            const std::vector<Field<T, Dim, Space>>& fields,
                                                            Op op = ADD_DETERMINISTIC) {
  return {exec, plan, fields, op};
}

/// Adds each level's particles to its field. A term that lands on none of a level's boxes goes to the next coarser
/// level, unrounded, so each point is still an exact sum that is rounded once. The bits depend on which cells each
/// level covers, and not on how they are cut into boxes. Collective.
template <ExecutionSpace Exec, int Dim, class Shape, class Given, class T, class Space>
std::vector<DepositReport> deposit(const Exec& exec, MultiLevelPlan<Dim, Shape, Exec>& plan,
                                   const std::vector<Given>& particles, const std::vector<Field<T, Dim, Space>>& fields,
                                   Op op = ADD_DETERMINISTIC) {
  auto pending = start_deposit(exec, plan, fields, op);
  plan.impl().front().attempt(
      [&] { Impl::require_one_per_level("sets of particles", particles.size(), fields.size()); });
  for (int n = 0; particles.size() == fields.size() && n < std::ssize(particles); ++n)
    pending.level(n).add(particles[n]);
  return pending.finish();
}

}  // namespace SameSum
