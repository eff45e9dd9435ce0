#pragma once

#include <bit>

#include "SameSum/mesh/Exchange.hpp"

namespace SameSum {

struct FluxOptions {
  bool drop_in_holes = false;  ///< Lets a fine box have a side that faces neither level.
  Strategy strategy = Strategy::Auto;
  Transport transport = Transport::Auto;
};

/// What turns a flux into a change of a coarse cell: the time step over the coarse spacing, for a flux per unit area.
/// It is one number, or one for each direction.
template <int Dim>
struct FluxFactors {
  FluxFactors(double all) { each.fill(all); }
  FluxFactors(const std::array<double, Dim>& per_direction) : each(per_direction) {}

  std::array<double, Dim> each{};
};

/// The difference between the fine and the coarse fluxes through the faces where two levels meet. It starts empty.
/// The bits that it gives do not depend on the boxes of either level. Building one is collective.
template <FieldValue T, int Dim, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class FluxRegister {
  static_assert(!std::is_integral_v<T>, "SameSum::FluxRegister: the values must be floating-point");

 public:
  FluxRegister(const Exec& exec, const Layout<Dim>& coarse, const Layout<Dim>& fine, int components = 1,
               const FluxOptions& options = {})
      : engine_("FluxRegister", exec, coarse.impl(), fine.impl(),
                {.drop_in_holes = options.drop_in_holes, .strategy = options.strategy, .transport = options.transport},
                std::nullopt) {
    engine_.add_flux_store("FluxRegister", exec, Impl::value_type_of<T>(), components);
  }
  FluxRegister(FluxRegister&&) noexcept = default;
  FluxRegister& operator=(FluxRegister&&) noexcept = default;

  /// Forgets all fluxes, as for a step that is taken again.
  void clear(const Exec& exec) { engine_.clear_flux_store("FluxRegister::clear", exec); }

  /// The size of this rank's values, tables and buffers.
  [[nodiscard]] std::size_t bytes() const { return engine_.bytes(); }

  [[nodiscard]] const Impl::ExchangeEngine<Exec>& impl() const { return engine_; }

 private:
  Impl::ExchangeEngine<Exec> engine_;
};

namespace Impl {

template <class T, class Tuple>
inline constexpr bool all_hold = false;
template <class T, class... Values>
inline constexpr bool all_hold<T, std::tuple<Values...>> = (std::is_same_v<T, Values> && ...);

template <class Exec, class T, int Dim, class Fluxes>
PendingExchange<Exec> start_flux(const Exec& exec, const FluxRegister<T, Dim, Exec>& registered, Verb verb,
                                 const Fluxes& fluxes, const FluxFactors<Dim>& factors) {
  static_assert(all_hold<T, typename ValuesOf<Fluxes>::type>, "SameSum: the fluxes need the register's value type");
  const auto parts = parts_of<Exec, Dim>(fluxes);
  return start_exchange(exec, registered.impl(), verb, ADD_DETERMINISTIC, parts.size(), [&](std::size_t n) {
    const int direction = std::countr_zero(usable_field(name_of(verb), parts[n]).nodal[parts[n].first]);
    return FieldPair{
        registered.impl().flux_store(name_of(verb)), parts[n], {}, factors.each[std::min(direction, Dim - 1)]};
  });
}

}  // namespace Impl

template <ExecutionSpace Exec, class T, int Dim, class Fluxes>
[[nodiscard]] PendingExchange<Exec> start_add_coarse_flux(const Exec& exec, FluxRegister<T, Dim, Exec>& registered,
                                                          const Fluxes& fluxes,
                                                          const std::type_identity_t<FluxFactors<Dim>>& factors) {
  return Impl::start_flux(exec, registered, Impl::Verb::AddCoarseFlux, fluxes, factors);
}

/// Collective. Records fluxes by which the coarse level was advanced. Each is centred on the faces of its direction.
template <ExecutionSpace Exec, class T, int Dim, class Fluxes>
void add_coarse_flux(const Exec& exec, FluxRegister<T, Dim, Exec>& registered, const Fluxes& fluxes,
                     const std::type_identity_t<FluxFactors<Dim>>& factors) {
  start_add_coarse_flux(exec, registered, fluxes, factors).finish();
}

template <ExecutionSpace Exec, class T, int Dim, class Fluxes>
[[nodiscard]] PendingExchange<Exec> start_add_fine_flux(const Exec& exec, FluxRegister<T, Dim, Exec>& registered,
                                                        const Fluxes& fluxes,
                                                        const std::type_identity_t<FluxFactors<Dim>>& factors) {
  return Impl::start_flux(exec, registered, Impl::Verb::AddFineFlux, fluxes, factors);
}

/// Collective. Records the mean over each coarse face of the fluxes of one fine step. The factor is the fine time step
/// over the coarse spacing.
template <ExecutionSpace Exec, class T, int Dim, class Fluxes>
void add_fine_flux(const Exec& exec, FluxRegister<T, Dim, Exec>& registered, const Fluxes& fluxes,
                   const std::type_identity_t<FluxFactors<Dim>>& factors) {
  start_add_fine_flux(exec, registered, fluxes, factors).finish();
}

template <ExecutionSpace Exec, class T, int Dim, class Space>
[[nodiscard]] PendingExchange<Exec> start_reflux(const Exec& exec, FluxRegister<T, Dim, Exec>& registered,
                                                 const Field<T, Dim, Space>& coarse, Op op = ADD_DETERMINISTIC) {
  return Impl::start_exchange(exec, registered.impl(), Impl::Verb::Reflux, op, 1, [&](std::size_t /*n*/) {
    return Impl::FieldPair{Impl::part_for<Exec>(coarse), registered.impl().flux_store("reflux")};
  });
}

/// Collective. Corrects the coarse cells beside the fine level, as if the fine fluxes had advanced them, and empties
/// the register.
template <ExecutionSpace Exec, class T, int Dim, class Space>
void reflux(const Exec& exec, FluxRegister<T, Dim, Exec>& registered, const Field<T, Dim, Space>& coarse,
            Op op = ADD_DETERMINISTIC) {
  start_reflux(exec, registered, coarse, op).finish();
}

}  // namespace SameSum
