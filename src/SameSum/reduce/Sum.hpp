#pragma once

#include "SameSum/reduce/Accumulator.hpp"
#include "SameSum/reduce/Blocks.hpp"
#include "SameSum/reduce/Totals.hpp"
#include "SameSum/support/Buffer.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum {

/// A View of any rank and strides, or a Generated.
template <class Given>
concept Values = Kokkos::is_view_v<Given> || Impl::is_generated<Given>;

/// Where a result can stay on a device.
template <class View>
concept ScalarView = Kokkos::is_view_v<View> &&(View::rank() == 0) && !std::is_const_v<typename View::value_type>;

namespace Impl {

template <class Given>
struct ValueIn {};
template <class Given>
requires Kokkos::is_view_v<Given>
struct ValueIn<Given> {
  using type = typename Given::non_const_value_type;
};
template <class Functor>
struct ValueIn<Generated<Functor>> {
  using type = ItemOf<Functor>;
};
template <class Given>
using ValueOf = typename ValueIn<Given>::type;

template <class Given>
constexpr bool has_one_index() {
  if constexpr (is_generated<Given>) {
    return true;
  } else {
    return Given::rank() == 1;
  }
}

template <class Given>
Axes axes_of(const char* call, const Given& given) {
  if constexpr (is_generated<Given>) {
    if (given.count < 0) fail(call, given.count, " values were asked for; give Generated a count of 0 or more");
    return {{given.count, 1, 1, 1, 1, 1, 1, 1}, {1}, 1};
  } else {
    return Axes::of(given);
  }
}

template <class Source>
Source joined(const Source& source) {
  return source;
}
template <class A, class B>
PairedSource<A, B> joined(const A& a, const B& b) {
  return {a, b};
}

/// Calls `visit(source)`, for the values of a sum or the two sides of a dot product.
template <class Exec, class Visit, class... Given>
void with_source(const char* call, const Visit& visit, const Given&... given) {
  std::array axes{axes_of(call, given)...};
  if (axes.size() > 1) require_one_shape(call, axes.front(), axes.back());
  if constexpr ((has_one_index<Given>() && ...)) {
    visit(joined(IndexedSource<decltype(items_of<Exec>(given))>{items_of<Exec>(given), size_of(given)}...));
  } else {
    static_assert((Kokkos::is_view_v<Given> && ...), "SameSum::dot: a Generated needs a View of rank 1 beside it");
    (require_reachable<Exec>(given), ...);
    simplify(axes);
    if (axes.front().is_dense() && axes.back().is_dense())
      return visit(joined(IndexedSource<DenseItems<typename Given::value_type>>{{given.data()}, size_of(given)}...));
    [&]<std::size_t... N>(std::index_sequence<N...>) {
      visit(joined(ViewSource<ValueOf<Given>>{given.data(), axes[N]}...));
    }
    (std::index_sequence_for<Given...>{});
  }
}

/// The unrounded sum of each part, and a spare.
template <class T>
using TotalsOf = std::array<WideSum, Decomposer<T>::parts + 1>;

template <class T, class Exec, class... Given>
TotalsOf<T> totals_of(const SumCall& call, const Exec& exec, const MPI_Comm* comm, const Given&... given) {
  TotalsOf<T> totals{};
  const auto add_source = [&](const auto& source) {
    add_sources(
        call, exec, 1, [&](int /*n*/) { return source; }, totals.data());
  };
  const auto add_own = [&] { with_source<Exec>(call.name, add_source, given...); };
  comm != nullptr ? add_over_ranks(call.name, *comm, totals, add_own) : add_own();
  return totals;
}

template <class T, class Result>
void require_result(const char* call, const Result& result) {
  static_assert(std::is_same_v<typename Result::value_type, T>, "SameSum: the result needs the type of the values");
  if (result.data() == nullptr) fail(call, "the result has no memory; allocate its View first");
}

template <class Exec, class T, class Result>
void deliver(const char* call, const Exec& exec, const T& value, const Result& result) {
  require_result<T>(call, result);
  copy_bytes<typename Result::memory_space, Kokkos::HostSpace>(exec, result.data(), &value, sizeof value);
  exec.fence("SameSum::sum (the result is copied from the stack)");
}

template <class T, class Exec, class Result, class... Given>
void sum_into(const SumCall& call, const Exec& exec, const Result& result, const Given&... given) {
  if constexpr (!runs_on_host<Exec> && Kokkos::SpaceAccessibility<Exec, typename Result::memory_space>::accessible) {
    require_result<T>(call.name, result);
    const auto launch = [&]<class Source>(const Source& source) {
      InstanceScratch<Exec> scratch(exec);
      SumKernel<Source>::launch(call.label, exec, scratch, source, nullptr, result.data());
    };
    with_source<Exec>(call.name, launch, given...);
  } else {
    deliver(call.name, exec, value_of<T>(totals_of<T>(call, exec, nullptr, given...).data()), result);
  }
}

}  // namespace Impl

/// The exact sum of the values, rounded once to their own type. No order, layout or backend changes a bit of it, and
/// an exact zero is +0. It waits for `exec`. A Generated's functor is called once for each index.
template <ExecutionSpace Exec, Values Given, class T = Impl::ValueOf<Given>>
[[nodiscard]] T sum(const Exec& exec, const Given& values) {
  return Impl::value_of<T>(Impl::totals_of<T>(Impl::sum_call_names, exec, nullptr, values).data());
}

/// Collective. The same over all ranks, with the same bits however the values are split among them.
template <ExecutionSpace Exec, Values Given, class T = Impl::ValueOf<Given>>
[[nodiscard]] T sum(const Exec& exec, MPI_Comm comm, const Given& values) {
  return Impl::value_of<T>(Impl::totals_of<T>(Impl::sum_call_names, exec, &comm, values).data());
}

/// Writes the result in the order of `exec`. It does not wait if `exec` can reach the result.
template <ExecutionSpace Exec, Values Given, ScalarView Result>
void sum(const Exec& exec, const Given& values, const Result& result) {
  Impl::sum_into<Impl::ValueOf<Given>>(Impl::sum_call_names, exec, result, values);
}

template <ExecutionSpace Exec, Values Given, ScalarView Result>
void sum(const Exec& exec, MPI_Comm comm, const Given& values, const Result& result) {
  Impl::deliver(Impl::sum_call_names.name, exec, sum(exec, comm, values), result);
}

/// This rank's sum, unrounded, to be merged with others. It waits for `exec`.
template <ExecutionSpace Exec, Values Given, class T = Impl::ValueOf<Given>>
[[nodiscard]] Accumulator<T> accumulate(const Exec& exec, const Given& values) {
  const auto totals = Impl::totals_of<T>(Impl::sum_call_names, exec, nullptr, values);
  Accumulator<T> sum;
  for (int part = 0; part < Accumulator<T>::parts; ++part) sum.impl(part) = totals[part].narrowed();
  return sum;
}

/// The sum of the exact products, rounded once, in the same four forms as sum(). Complex `a` is conjugated.
template <ExecutionSpace Exec, Values A, Values B, class T = Impl::ValueOf<A>>
[[nodiscard]] T dot(const Exec& exec, const A& a, const B& b) {
  return Impl::value_of<T>(Impl::totals_of<T>(Impl::dot_call_names, exec, nullptr, a, b).data());
}

template <ExecutionSpace Exec, Values A, Values B, class T = Impl::ValueOf<A>>
[[nodiscard]] T dot(const Exec& exec, MPI_Comm comm, const A& a, const B& b) {
  return Impl::value_of<T>(Impl::totals_of<T>(Impl::dot_call_names, exec, &comm, a, b).data());
}

template <ExecutionSpace Exec, Values A, Values B, ScalarView Result>
void dot(const Exec& exec, const A& a, const B& b, const Result& result) {
  Impl::sum_into<Impl::ValueOf<A>>(Impl::dot_call_names, exec, result, a, b);
}

template <ExecutionSpace Exec, Values A, Values B, ScalarView Result>
void dot(const Exec& exec, MPI_Comm comm, const A& a, const B& b, const Result& result) {
  Impl::deliver(Impl::dot_call_names.name, exec, dot(exec, comm, a, b), result);
}

}  // namespace SameSum
