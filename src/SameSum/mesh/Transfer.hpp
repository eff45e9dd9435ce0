#pragma once

#include "SameSum/mesh/Exchange.hpp"

namespace SameSum {

template <int Dim>
struct TransferOptions {
  Widths<Dim> src{};   ///< Ghost layers that the sums read, in the cells of the layout that gives.
  Widths<Dim> dst{};   ///< Ghost layers that are written.
  Walls<Dim> walls{};  ///< How the sums fold the ghosts behind each wall. sum_fine_to_coarse needs it for any `src`.
  /// If given, one entry for each component, in place of `walls`.
  std::vector<Walls<Dim>> component_walls = std::vector<Walls<Dim>>(0);  // g++ 12 can crash on {}
  Quantity quantity = Quantity::Density;                                 ///< For sum_fine_to_coarse.
  bool drop_in_holes = false;  ///< Lets sum_fine_to_coarse leave out ghosts that lie on neither level.
  Strategy strategy = Strategy::Auto;
  Transport transport = Transport::Auto;
};

/// The schedules and buffers of the exchanges from one layout to another, which is of the same level or of a coarser
/// one. The ratio is that of their domains. Building one is collective, and each operation's first call builds its
/// tables.
template <int Dim, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class TransferPlan {
 public:
  TransferPlan(const Exec& exec, const Layout<Dim>& to, const Layout<Dim>& from,
               const std::type_identity_t<TransferOptions<Dim>>& options = {})
      : engine_("TransferPlan", exec, to.impl(), from.impl(),
                {Impl::margin_of(options.src),
                 Impl::margin_of(options.dst),
                 {options.walls, options.component_walls},
                 options.quantity,
                 options.drop_in_holes,
                 options.strategy,
                 options.transport},
                std::nullopt) {}
  TransferPlan(TransferPlan&&) noexcept = default;
  TransferPlan& operator=(TransferPlan&&) noexcept = default;

  /// The size of this rank's tables and buffers.
  [[nodiscard]] std::size_t bytes() const { return engine_.bytes(); }

  [[nodiscard]] const Impl::ExchangeEngine<Exec>& impl() const { return engine_; }

 private:
  Impl::ExchangeEngine<Exec> engine_;
};

namespace Impl {

template <class Tuple>
inline constexpr bool has_integers = false;
template <class... Values>
inline constexpr bool has_integers<std::tuple<Values...>> = (std::is_integral_v<Values> || ...);

template <Verb Which, class Exec, int Dim, class To, class From>
PendingExchange<Exec> start_transfer(const Exec& exec, const TransferPlan<Dim, Exec>& plan, const To& to,
                                     const From& from, Op op) {
  using Values = typename ValuesOf<To>::type;
  static_assert(std::is_same_v<Values, typename ValuesOf<From>::type>, "SameSum: the two fields need one value type");
  static_assert(Which == Verb::ParallelAdd || Which == Verb::ParallelCopy || !has_integers<Values>,
                "SameSum: a transfer between levels needs floating-point fields");
  const auto written = parts_of<Exec, Dim>(to);
  const auto read = parts_of<Exec, Dim>(from);
  if (written.size() != read.size())
    fail(name_of(Which), written.size(), " fields are written and ", read.size(), " are read; give as many of each");
  const Margin& dst = plan.impl().settings(name_of(Which)).dst;
  return start_exchange(exec, plan.impl(), Which, op, written.size(), [&](std::size_t n) {
    return FieldPair{written[n], read[n], dst};
  });
}

}  // namespace Impl

template <ExecutionSpace Exec, int Dim, class To, class From>
[[nodiscard]] PendingExchange<Exec> start_parallel_add(const Exec& exec, TransferPlan<Dim, Exec>& plan, const To& to,
                                                       const From& from, Op op = ADD_DETERMINISTIC) {
  return Impl::start_transfer<Impl::Verb::ParallelAdd>(exec, plan, to, from, op);
}

/// Collective. Adds to each point within `dst` of a box of `to` every copy of it within `src` of a box of `from`.
/// Under ADD_DETERMINISTIC the bits depend on the values and on where the boxes of `from` are cut, and on nothing else.
template <ExecutionSpace Exec, int Dim, class To, class From>
void parallel_add(const Exec& exec, TransferPlan<Dim, Exec>& plan, const To& to, const From& from,
                  Op op = ADD_DETERMINISTIC) {
  start_parallel_add(exec, plan, to, from, op).finish();
}

template <ExecutionSpace Exec, int Dim, class To, class From>
[[nodiscard]] PendingExchange<Exec> start_parallel_copy(const Exec& exec, TransferPlan<Dim, Exec>& plan, const To& to,
                                                        const From& from) {
  return Impl::start_transfer<Impl::Verb::ParallelCopy>(exec, plan, to, from, ADD_DETERMINISTIC);
}

/// Collective. Each point within `dst` of a box of `to` takes the value of its owner in `from`, if it has one.
template <ExecutionSpace Exec, int Dim, class To, class From>
void parallel_copy(const Exec& exec, TransferPlan<Dim, Exec>& plan, const To& to, const From& from) {
  start_parallel_copy(exec, plan, to, from).finish();
}

template <ExecutionSpace Exec, int Dim, class Coarse, class Fine>
[[nodiscard]] PendingExchange<Exec> start_sum_fine_to_coarse(const Exec& exec, TransferPlan<Dim, Exec>& plan,
                                                             const Coarse& coarse, const Fine& fine,
                                                             Op op = ADD_DETERMINISTIC) {
  return Impl::start_transfer<Impl::Verb::SumFineToCoarse>(exec, plan, coarse, fine, op);
}

/// Collective. parallel_add across levels, which conserves the total. Every copy of a fine point counts, so give it
/// what a deposit left in the boxes and their ghosts, before any sum_boundary.
template <ExecutionSpace Exec, int Dim, class Coarse, class Fine>
void sum_fine_to_coarse(const Exec& exec, TransferPlan<Dim, Exec>& plan, const Coarse& coarse, const Fine& fine,
                        Op op = ADD_DETERMINISTIC) {
  start_sum_fine_to_coarse(exec, plan, coarse, fine, op).finish();
}

template <ExecutionSpace Exec, int Dim, class Coarse, class Fine>
[[nodiscard]] PendingExchange<Exec> start_average_down(const Exec& exec, TransferPlan<Dim, Exec>& plan,
                                                       const Coarse& coarse, const Fine& fine) {
  return Impl::start_transfer<Impl::Verb::AverageDown>(exec, plan, coarse, fine, ADD_DETERMINISTIC);
}

/// Collective. Each coarse point within `dst` of a box that the fine level covers becomes the mean of the fine points
/// under it. In a nodal direction that is the one node at its place. The bits do not depend on the boxes.
template <ExecutionSpace Exec, int Dim, class Coarse, class Fine>
void average_down(const Exec& exec, TransferPlan<Dim, Exec>& plan, const Coarse& coarse, const Fine& fine) {
  start_average_down(exec, plan, coarse, fine).finish();
}

}  // namespace SameSum
