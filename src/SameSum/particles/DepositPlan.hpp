#pragma once

#include "SameSum/geometry/Layout.hpp"
#include "SameSum/particles/DepositEngine.hpp"
#include "SameSum/particles/Splines.hpp"

namespace SameSum {
namespace Impl {

template <int Dim>
DepositSettings settings_of(const Geometry<Dim>& geometry, const DepositOptions<Dim>& given, int order,
                            const Reach& reach) {
  DepositSettings settings{{},
                           {{},
                            {},
                            given.drift,
                            given.drop_in_holes,
                            given.strategy,
                            given.transport,
                            given.gather_bytes,
                            given.sink_bytes_per_point},
                           {given.walls, given.component_walls},
                           order,
                           reach};
  std::copy(geometry.origin.begin(), geometry.origin.end(), settings.geometry.origin.begin());
  std::copy(geometry.spacing.begin(), geometry.spacing.end(), settings.geometry.spacing.begin());
  return settings;
}

template <int Dim>
DepositSettings settings_of(const Geometry<Dim>& geometry, const DepositOptions<Dim>& given, const Reach& reach) {
  return settings_of(geometry, given, -1, reach);
}

template <int Dim, int Order>
DepositSettings settings_of(const Geometry<Dim>& geometry, const DepositOptions<Dim>& given,
                            BSpline<Order> /*unused*/) {
  return settings_of(geometry, given, Order, Reach(spline_reach_below(Order, false), spline_reach_above(Order, true)));
}

}  // namespace Impl

/// The tables and buffers of deposit, for any field on one layout. `Shape` is a BSpline, or the Reach of a kernel
/// of the user's. Building one is collective.
template <int Dim, class Shape, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class DepositPlan {
 public:
  DepositPlan(const Exec& exec, const Layout<Dim>& layout, const std::type_identity_t<Geometry<Dim>>& geometry,
              const Shape& shape, const std::type_identity_t<DepositOptions<Dim>>& options = {})
      : engine_(exec, {layout.impl(), Impl::settings_of(geometry, options, shape)}) {}
  DepositPlan(DepositPlan&&) noexcept = default;
  DepositPlan& operator=(DepositPlan&&) noexcept = default;

  /// The size of this rank's tables and buffers.
  [[nodiscard]] std::size_t bytes() const { return engine_.bytes(); }

  [[nodiscard]] const Impl::DepositEngine<Exec>& impl() const { return engine_; }

 private:
  Impl::DepositEngine<Exec> engine_;
};

}  // namespace SameSum
