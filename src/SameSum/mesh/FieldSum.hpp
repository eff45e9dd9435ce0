#pragma once

#include "SameSum/mesh/Field.hpp"
#include "SameSum/mesh/OwnedChunks.hpp"
#include "SameSum/reduce/Sum.hpp"

namespace SameSum {
namespace Impl {

/// The totals of each component, and a spare. `source_of(component)` may throw on some ranks.
template <class T, class Exec, class SourceOf>
std::vector<WideSum> totals_by_component(const SumCall& call, const Exec& exec, const FieldPart& field,
                                         const SourceOf& source_of) {
  MPI_Comm comm = usable_field(call.name, field).layout->comm.get();
  std::vector<WideSum> totals(field.count * Decomposer<T>::parts + 1);
  add_over_ranks(call.name, comm, totals, [&] { add_sources(call, exec, field.count, source_of, totals.data()); });
  return totals;
}

template <class T, class Exec>
std::vector<WideSum> sum_totals(const Exec& exec, const FieldPart& field) {
  return totals_by_component<T>(sum_call_names, exec, field,
                                [&](int component) { return FieldSource<T>::of(field, component, *field.data); });
}

template <class T>
T value_of_all(std::vector<WideSum> totals) {
  constexpr int parts = Decomposer<T>::parts;
  for (std::size_t n = parts; n + 1 < totals.size(); ++n) totals[n % parts].merge(totals[n]);
  return value_of<T>(totals.data());
}

}  // namespace Impl

/// Collective. The exact sum of a field's valid points in all its components, rounded once. A point that boxes share
/// counts once, with its owner's value, so the bits do not depend on the boxes. It waits for `exec`.
template <ExecutionSpace Exec, Summable T, int Dim, class Space>
[[nodiscard]] T sum(const Exec& exec, const Field<T, Dim, Space>& field) {
  return Impl::value_of_all<T>(Impl::sum_totals<T>(exec, Impl::part_for<Exec>(field)));
}

/// Collective. The same for each component, in one collective.
template <ExecutionSpace Exec, Summable T, int Dim, class Space>
[[nodiscard]] std::vector<T> component_sums(const Exec& exec, const Field<T, Dim, Space>& field) {
  const auto totals = Impl::sum_totals<T>(exec, Impl::part_for<Exec>(field));
  std::vector<T> sums;
  sums.reserve(field.component_count());
  for (int c = 0; c < field.component_count(); ++c)
    sums.push_back(Impl::value_of<T>(&totals[c * Decomposer<T>::parts]));
  return sums;
}

/// Collective. The sum of the exact products of two fields on one layout, over the same points as sum().
template <ExecutionSpace Exec, Summable T, int Dim, class Space>
[[nodiscard]] T dot(const Exec& exec, const Field<T, Dim, Space>& a, const Field<T, Dim, Space>& b) {
  const Impl::FieldPart& first = Impl::part_for<Exec>(a);
  return Impl::value_of_all<T>(Impl::totals_by_component<T>(Impl::dot_call_names, exec, first, [&](int component) {
    if (component == 0) Impl::require_same_points(Impl::dot_call_names.name, first, b.impl());
    return Impl::joined(Impl::FieldSource<T>::of(first, component, *first.data),
                        Impl::FieldSource<T>::of(b.impl(), component, *first.data));
  }));
}

template <ExecutionSpace Exec, Summable T, int Dim, class Space, ScalarView Result>
void sum(const Exec& exec, const Field<T, Dim, Space>& field, const Result& result) {
  Impl::deliver(Impl::sum_call_names.name, exec, sum(exec, field), result);
}

template <ExecutionSpace Exec, Summable T, int Dim, class Space, ScalarView Result>
void dot(const Exec& exec, const Field<T, Dim, Space>& a, const Field<T, Dim, Space>& b, const Result& result) {
  Impl::deliver(Impl::dot_call_names.name, exec, dot(exec, a, b), result);
}

}  // namespace SameSum
