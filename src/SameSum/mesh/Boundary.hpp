#pragma once

#include "SameSum/mesh/Exchange.hpp"

namespace SameSum {

template <int Dim>
struct BoundaryOptions {
  Widths<Dim> src{};   ///< Ghost layers that sum_boundary reads.
  Widths<Dim> dst{};   ///< Ghost layers that sum_boundary writes.
  Walls<Dim> walls{};  ///< How it folds the ghosts behind each wall. By default it does not.
  /// If given, one entry for each component, in place of `walls`.
  std::vector<Walls<Dim>> component_walls = std::vector<Walls<Dim>>(0);  // g++ 12 can crash on {}
  Strategy strategy = Strategy::Auto;
  Transport transport = Transport::Auto;
  /// The centring to prepare sum_boundary for. All else is prepared when a call first needs it.
  Centering centering{};
};

/// The schedules and buffers of the exchanges within one layout, for any field on it. Building one is collective.
template <int Dim, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class BoundaryPlan {
  using Engine = Impl::ExchangeEngine<Exec>;

 public:
  BoundaryPlan(const Exec& exec, const Layout<Dim>& layout,
               const std::type_identity_t<BoundaryOptions<Dim>>& options = {})
      : engine_("BoundaryPlan", exec, layout.impl(), layout.impl(),
                {.src = Impl::margin_of(options.src),
                 .dst = Impl::margin_of(options.dst),
                 .walls = {options.walls, options.component_walls},
                 .strategy = options.strategy,
                 .transport = options.transport},
                typename Engine::Expected{Impl::Verb::SumBoundary, options.centering.bits(Dim)}) {}
  BoundaryPlan(BoundaryPlan&&) noexcept = default;
  BoundaryPlan& operator=(BoundaryPlan&&) noexcept = default;

  /// The size of this rank's tables and buffers.
  [[nodiscard]] std::size_t bytes() const { return engine_.bytes(); }

  [[nodiscard]] const Engine& impl() const { return engine_; }

 private:
  Engine engine_;
};

namespace Impl {

/// With no `dst`, each field's own ghost widths are written.
template <int Dim, class Exec, class Fields>
PendingExchange<Exec> start_in_place(const Exec& exec, const ExchangeEngine<Exec>& engine, Verb verb, Op op,
                                     const Fields& fields, const std::optional<Margin>& dst) {
  const auto parts = parts_of<Exec, Dim>(fields);
  return start_exchange(exec, engine, verb, op, parts.size(), [&](std::size_t n) {
    return FieldPair{parts[n], parts[n], dst ? *dst : usable_field(name_of(verb), parts[n]).least_ghosts};
  });
}

}  // namespace Impl

template <ExecutionSpace Exec, int Dim, class Fields>
[[nodiscard]] PendingExchange<Exec> start_sum_boundary(const Exec& exec, BoundaryPlan<Dim, Exec>& plan,
                                                       const Fields& fields, Op op = ADD_DETERMINISTIC) {
  return Impl::start_in_place<Dim>(exec, plan.impl(), Impl::Verb::SumBoundary, op, fields,
                                   plan.impl().settings("sum_boundary").dst);
}

/// Collective. Adds to each point within `dst` of a box the old value of every other copy of it within `src` of a box,
/// and of its mirror images behind the plan's walls. Under ADD_DETERMINISTIC the bits depend on the values and on
/// where the boxes are cut, and on nothing else.
template <ExecutionSpace Exec, int Dim, class Fields>
void sum_boundary(const Exec& exec, BoundaryPlan<Dim, Exec>& plan, const Fields& fields, Op op = ADD_DETERMINISTIC) {
  start_sum_boundary(exec, plan, fields, op).finish();
}

template <ExecutionSpace Exec, int Dim, class Fields>
[[nodiscard]] PendingExchange<Exec> start_fill_boundary(const Exec& exec, BoundaryPlan<Dim, Exec>& plan,
                                                        const Fields& fields) {
  return Impl::start_in_place<Dim>(exec, plan.impl(), Impl::Verb::FillBoundary, ADD_DETERMINISTIC, fields,
                                   std::nullopt);
}

template <ExecutionSpace Exec, int Dim, class Fields>
[[nodiscard]] PendingExchange<Exec> start_fill_boundary(const Exec& exec, BoundaryPlan<Dim, Exec>& plan,
                                                        const Fields& fields,
                                                        const std::type_identity_t<Widths<Dim>>& ghosts) {
  return Impl::start_in_place<Dim>(exec, plan.impl(), Impl::Verb::FillBoundary, ADD_DETERMINISTIC, fields,
                                   Impl::margin_of(ghosts));
}

/// Collective. Each ghost point that lies on a box takes the value of its owner. Those in holes or behind walls stay.
template <ExecutionSpace Exec, int Dim, class Fields>
void fill_boundary(const Exec& exec, BoundaryPlan<Dim, Exec>& plan, const Fields& fields) {
  start_fill_boundary(exec, plan, fields).finish();
}

/// The same, for so many layers only.
template <ExecutionSpace Exec, int Dim, class Fields>
void fill_boundary(const Exec& exec, BoundaryPlan<Dim, Exec>& plan, const Fields& fields,
                   const std::type_identity_t<Widths<Dim>>& ghosts) {
  start_fill_boundary(exec, plan, fields, ghosts).finish();
}

template <ExecutionSpace Exec, int Dim, class Fields>
[[nodiscard]] PendingExchange<Exec> start_override_sync(const Exec& exec, BoundaryPlan<Dim, Exec>& plan,
                                                        const Fields& fields,
                                                        const std::type_identity_t<Widths<Dim>>& ghosts = {}) {
  return Impl::start_in_place<Dim>(exec, plan.impl(), Impl::Verb::OverrideSync, ADD_DETERMINISTIC, fields,
                                   Impl::margin_of(ghosts));
}

/// Collective. Every copy of a point that boxes share takes the value of its owner. So many layers of `ghosts` are
/// filled in the same messages.
template <ExecutionSpace Exec, int Dim, class Fields>
void override_sync(const Exec& exec, BoundaryPlan<Dim, Exec>& plan, const Fields& fields,
                   const std::type_identity_t<Widths<Dim>>& ghosts = {}) {
  start_override_sync(exec, plan, fields, ghosts).finish();
}

}  // namespace SameSum
