#pragma once

#include <cstdio>
#include <optional>
#include <tuple>
#include <utility>

#include "SameSum/mesh/BoundaryEngine.hpp"
#include "SameSum/mesh/Field.hpp"

namespace SameSum {

template <int Dim>
struct BoundaryOptions {
  Widths<Dim> src{};  ///< Ghost layers that are read.
  Widths<Dim> dst{};  ///< Ghost layers that are written.
  Strategy strategy = Strategy::Auto;
  Transport transport = Transport::Auto;
  Centering centering{};  ///< The centring to prepare for. Any other is prepared when a field first has it.
};

/// The schedule and buffers of sum_boundary, for any field on one layout. Building one is collective.
template <int Dim, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class BoundaryPlan {
 public:
  BoundaryPlan(const Exec& exec, const Layout<Dim>& layout, const std::type_identity_t<BoundaryOptions<Dim>>& options)
      : engine_(exec, layout.impl(),
                {Impl::margin_of(options.src), Impl::margin_of(options.dst), options.strategy, options.transport,
                 options.centering.bits(Dim)}) {}
  BoundaryPlan(BoundaryPlan&&) noexcept = default;
  BoundaryPlan& operator=(BoundaryPlan&&) noexcept = default;

  /// The size of this rank's tables and buffers.
  [[nodiscard]] std::size_t bytes() const { return engine_.bytes(); }

  [[nodiscard]] const Impl::BoundaryEngine<Exec>& impl() const { return engine_; }

 private:
  Impl::BoundaryEngine<Exec> engine_;
};

/// An exchange in flight. It keeps its plan and fields alive. Dropping it finishes it, so that no term is lost.
template <ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class PendingExchange {
 public:
  PendingExchange() = default;
  PendingExchange(const Impl::BoundaryEngine<Exec>& engine, int exchange) : engine_(engine), exchange_(exchange) {}
  PendingExchange(PendingExchange&& other) noexcept
      : engine_(std::exchange(other.engine_, std::nullopt)), exchange_(other.exchange_) {}
  PendingExchange& operator=(PendingExchange&& other) noexcept {
    PendingExchange taken(std::move(other));
    std::swap(engine_, taken.engine_);
    std::swap(exchange_, taken.exchange_);
    return *this;
  }
  ~PendingExchange() {
    try {
      if (engine_) finish();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  }

  /// Collective. Waits for the messages and launches the remaining adds, on the instance that started the exchange.
  void finish() {
    if (!engine_) Impl::fail("PendingExchange::finish", "no exchange is in flight; call start_sum_boundary first");
    std::exchange(engine_, std::nullopt)->finish(exchange_);
  }

 private:
  std::optional<Impl::BoundaryEngine<Exec>> engine_;
  int exchange_ = 0;
};

namespace Impl {

template <class Exec, int Dim, class T, class Space>
std::array<FieldPart, 1> parts_of(const Field<T, Dim, Space>& field) {
  return {part_for<Exec>(field)};
}

template <class Exec, int Dim, class... Fields>
auto parts_of(const std::tuple<Fields...>& fields) {
  return std::apply([](const auto&... field) { return std::array{parts_of<Exec, Dim>(field)[0]...}; }, fields);
}

template <class Exec, int Dim, class T, class Space>
std::vector<FieldPart> parts_of(const std::vector<Field<T, Dim, Space>>& fields) {
  std::vector<FieldPart> parts;
  parts.reserve(fields.size());
  for (const auto& field : fields) parts.push_back(part_for<Exec>(field));
  return parts;
}

}  // namespace Impl

/// Starts sum_boundary, and returns while its messages travel. Until finish(), leave alone the points that the
/// exchange reads or writes. Collective: every rank starts a plan's exchanges in the same order.
template <ExecutionSpace Exec, int Dim, class Fields>
[[nodiscard]] PendingExchange<Exec> start_sum_boundary(const Exec& exec, BoundaryPlan<Dim, Exec>& plan,
                                                       const Fields& fields, Op op = ADD_DETERMINISTIC) {
  return {plan.impl(), plan.impl().start(exec, Impl::parts_of<Exec, Dim>(fields), op)};
}

/// Adds to each point within `dst` of a box the old value of every other copy of it within `src` of a box.
/// `fields` is a Field, a std::vector of them, or a std::tie of any; together they share one message per neighbour.
///
/// Under ADD_DETERMINISTIC the bits depend on the values and on where the boxes are cut, and on nothing else.
/// Collective. The adds are ordered on `exec`, and may still be running on return.
template <ExecutionSpace Exec, int Dim, class Fields>
void sum_boundary(const Exec& exec, BoundaryPlan<Dim, Exec>& plan, const Fields& fields, Op op = ADD_DETERMINISTIC) {
  start_sum_boundary(exec, plan, fields, op).finish();
}

}  // namespace SameSum
