#pragma once

#include <cstdio>
#include <exception>
#include <optional>
#include <vector>

#include "SameSum/mesh/Field.hpp"
#include "SameSum/particles/DepositPlan.hpp"
#include "SameSum/particles/Sink.hpp"
#include "SameSum/particles/SplineSource.hpp"

namespace SameSum {
namespace Impl {

/// The three ways to pass particles.
template <class List>
struct Grouped {
  using list_type = List;
  static constexpr auto grouping = GivenLists::OneForTheRank;
  static constexpr std::size_t stride = sizeof(List);
  static std::size_t count(const List& /*unused*/) { return 1; }
  static const List& list(const List& given, std::size_t /*unused*/) { return given; }
};

template <class List>
struct Grouped<std::vector<List>> {
  using list_type = List;
  static constexpr auto grouping = GivenLists::OnePerBox;
  static constexpr std::size_t stride = sizeof(List);
  static std::size_t count(const std::vector<List>& given) { return given.size(); }
  static const List& list(const std::vector<List>& given, std::size_t n) { return given[n]; }
};

template <class List>
struct Grouped<std::vector<InBox<List>>> {
  using list_type = List;
  static constexpr auto grouping = GivenLists::NamingTheirBox;
  static constexpr std::size_t stride = sizeof(InBox<List>);
  static std::size_t count(const std::vector<InBox<List>>& given) { return given.size(); }
  static const List& list(const std::vector<InBox<List>>& given, std::size_t n) { return given[n].particles; }
};

template <int Dim, bool NeedsWeights, class List>
void check_list(const List& list, std::size_t number, int components) {
  require_usable(deposit_call, list, number, Dim);
  const int weights = weights_in(list, components);
  if (NeedsWeights && weights != components && ParticleTraits<List>::size(list) > 0)
    fail(deposit_call, "the particles of list ", number, " have ", weights, " weights, but the field has ", components,
         " components; narrow the field with components(first, count)");
}

template <class Exec, int Dim, bool NeedsWeights, class Given>
GivenLists erased(const Given& given) {
  using Group = Grouped<Given>;
  using List = typename Group::list_type;
  static_assert(can_reach<Exec, List>() && can_reach<Exec, ParticleTraits<List>>(),
                "SameSum::deposit: the execution space cannot reach the particles' memory space");
  const auto inspect = [](const void* container, std::size_t n, int components) {
    const Given& lists = *static_cast<const Given*>(container);
    check_list<Dim, NeedsWeights>(Group::list(lists, n), n, components);
    GivenLists::Facts facts{static_cast<std::int64_t>(ParticleTraits<List>::size(Group::list(lists, n))), -1};
    if constexpr (Group::grouping == GivenLists::NamingTheirBox) facts.box = lists[n].box;
    return facts;
  };
  const std::size_t count = Group::count(given);
  return {Group::grouping, count > 0 ? &Group::list(given, 0) : nullptr, count, Group::stride, sizeof(List), inspect,
          &given};
}

}  // namespace Impl

template <int Dim, class Shape, ExecutionSpace Exec>
class PendingLevels;

/// The part of a deposit in progress that takes terms. None of its calls is collective, and finish() throws for any
/// bad input that they meet.
///
/// `particles` is one list for the rank, a std::vector with one list for each of its boxes, or a std::vector of InBox.
template <int Dim, class Shape, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class OpenDeposit {
 public:
  template <class T, class Space>
  OpenDeposit(const Exec& exec, const Impl::DepositEngine<Exec>& plan, const Field<T, Dim, Space>& field, Op op) {
    static_assert(Impl::is_one_of<T, float, double>, "SameSum::deposit: the field must hold float or double");
    plan.start(exec, Impl::part_for<Exec>(field), op);
    engine_.emplace(plan);
  }
  OpenDeposit(OpenDeposit&& other) noexcept : engine_(std::exchange(other.engine_, std::nullopt)) {}
  OpenDeposit& operator=(OpenDeposit&&) = delete;
  ~OpenDeposit() {
    if (!engine_) return;
    engine_->abandon();
    if (std::uncaught_exceptions() == 0)
      std::fputs("SameSum::deposit: a deposit was dropped without finish(); its field is unchanged\n", stderr);
  }

  /// Adds the particles' weights, spread by the plan's B-spline.
  template <class Given>
  void add(const Given& particles) {
    static_assert(!std::is_same_v<Shape, Reach>, "SameSum::deposit: a plan with a Reach needs a kernel");
    using List = typename Impl::Grouped<Given>::list_type;
    const auto lists = Impl::erased<Exec, Dim, true>(particles);
    if constexpr (Impl::runs_on_host<Exec>) {
      engine().add(lists, Impl::HostReader::of<Dim, Shape::order, List>());
    } else {
      engine().add(lists, Impl::LauncherFor<Exec, Impl::SplineSource<Dim, Shape::order, List>>({}), true);
    }
  }

  /// Adds the terms that `kernel(list, i, sink)` gives to `sink.add(i, j, k, component, value)` for each particle.
  /// The kernel may run more than once for a particle, so it must change nothing.
  template <class Given, class Kernel>
  void add(const Given& particles, const Kernel& kernel) {
    using Source = Impl::KernelSource<Dim, typename Impl::Grouped<Given>::list_type, Kernel>;
    const Source source{{}, kernel};
    Impl::HostPath::Share on_host;
    if constexpr (Impl::runs_on_host<Exec>)
      on_host = [&](auto& worker, const auto& job, auto first, auto last) {
        Impl::run_kernel_on_host(source, worker, job, first, last);
      };
    engine().add(Impl::erased<Exec, Dim, false>(particles), Impl::LauncherFor<Exec, Source>(source), false, on_host);
  }

  /// For the user's own kernels on this deposit's instance. It is valid until the next add() or finish().
  [[nodiscard]] Sink<Dim, Exec> sink() {
    const auto parts = engine().open_sink();
    return {parts.exec, parts.target, parts.windows};
  }

 protected:
  friend class PendingLevels<Dim, Shape, Exec>;

  /// From here on, the caller must finish the deposit.
  Impl::DepositEngine<Exec> close() {
    auto running = engine();
    engine_.reset();
    return running;
  }

 private:
  [[nodiscard]] const Impl::DepositEngine<Exec>& engine() const {
    if (!engine_) Impl::fail(Impl::deposit_call, "this deposit has finished; call start_deposit again");
    return *engine_;
  }

  std::optional<Impl::DepositEngine<Exec>> engine_;
};

/// A deposit in progress, for several species or kernels that share one rounding. Without finish(), the field is left
/// as it was.
template <int Dim, class Shape, ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class PendingDeposit : public OpenDeposit<Dim, Shape, Exec> {
 public:
  using OpenDeposit<Dim, Shape, Exec>::OpenDeposit;

  /// Collective. Rounds the sums into the field. `when_sound` runs just before that, and only if no rank has met bad
  /// input, so a field that it clears is unchanged by an error. It must not throw.
  DepositReport finish(const std::function<void()>& when_sound = {}) {
    const auto running = this->close();
    return std::move(Impl::DepositEngine<Exec>::finish({&running, 1}, when_sound).front());
  }
};

template <ExecutionSpace Exec, int Dim, class Shape, class T, class Space>
[[nodiscard]] PendingDeposit<Dim, Shape, Exec> start_deposit(const Exec& exec, DepositPlan<Dim, Shape, Exec>& plan,
                                                             const Field<T, Dim, Space>& field,
                                                             Op op = ADD_DETERMINISTIC) {
  return {exec, plan.impl(), field, op};
}

/// Adds the particles' weights to every copy of the valid points that they reach. Ghosts are not touched.
///
/// Under ADD_DETERMINISTIC a point becomes the exact sum of its old value and its terms, rounded once, so the bits
/// depend neither on the particles' order nor on the boxes, ranks, threads or backend. Collective. The particles are
/// no longer read on return; the field is written in the order of `exec`.
template <ExecutionSpace Exec, int Dim, class Shape, class Given, class T, class Space>
DepositReport deposit(const Exec& exec, DepositPlan<Dim, Shape, Exec>& plan, const Given& particles,
                      const Field<T, Dim, Space>& field, Op op = ADD_DETERMINISTIC) {
  auto pending = start_deposit(exec, plan, field, op);
  pending.add(particles);
  return pending.finish();
}

/// The same, for the terms of the user's kernel.
template <ExecutionSpace Exec, int Dim, class Shape, class Given, class Kernel, class T, class Space>
DepositReport deposit(const Exec& exec, DepositPlan<Dim, Shape, Exec>& plan, const Given& particles,
                      const Kernel& kernel, const Field<T, Dim, Space>& field, Op op = ADD_DETERMINISTIC) {
  auto pending = start_deposit(exec, plan, field, op);
  pending.add(particles, kernel);
  return pending.finish();
}

}  // namespace SameSum
