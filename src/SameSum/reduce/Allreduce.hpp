#pragma once

#include <vector>

#include "SameSum/reduce/Decomposer.hpp"
#include "SameSum/support/Communicator.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum {
namespace Impl {

/// Collective, in place. `fault` is thrown on every rank.
template <class Part>
void allreduce_parts(MPI_Comm comm, std::span<Part> parts, const std::string& fault);

inline constexpr const char* allreduce_call = "allreduce";

/// A rank that lacks the memory still joins the others' first collective, so that all throw.
template <class T, class Allocate>
void allocate_for_allreduce(MPI_Comm comm, const Allocate& allocate) {
  if (const std::string fault = fault_of(allreduce_call, allocate); !fault.empty())
    allreduce_parts<typename Decomposer<T>::part_type>(comm, {}, fault);
}

template <class T>
void allreduce_values(MPI_Comm comm, const T* in, T* out, std::int64_t count, const std::string& fault) {
  using Part = typename Decomposer<T>::part_type;
  constexpr int each = Decomposer<T>::parts;
  if constexpr (std::is_same_v<T, Part>) {
    if (in == out) return allreduce_parts<Part>(comm, {out, static_cast<std::size_t>(count)}, fault);
  }
  std::vector<Part> parts;
  allocate_for_allreduce<T>(comm, [&] { parts.resize(count * each); });
  for (std::int64_t n = 0; n < count * each; ++n) parts[n] = part_of(in[n / each], n % each);
  allreduce_parts<Part>(comm, parts, fault);
  for (std::int64_t n = 0; n < count; ++n) out[n] = Decomposer<T>::compose(&parts[n * each]);
}

}  // namespace Impl

/// Collective. MPI_Allreduce with MPI_SUM, in host memory: each entry becomes the exact sum over the ranks, rounded
/// once. `in` and `out` may be the same.
template <Summable T>
void allreduce(MPI_Comm comm, const T* in, T* out, std::int64_t count) {
  std::string fault;
  if (count < 0 || (count > 0 && (in == nullptr || out == nullptr)))
    fault = Impl::text("SameSum::allreduce: an array is null, or the count of ", count, " is negative");
  Impl::allreduce_values(comm, in, out, fault.empty() ? count : 0, fault);
}

/// Collective. The same for one value.
template <Summable T>
[[nodiscard]] T allreduce(MPI_Comm comm, T value) {
  allreduce(comm, &value, &value, 1);
  return value;
}

/// Collective. The same in place, for a View of any rank, strides and memory space. It waits for `exec`.
template <ExecutionSpace Exec, class View>
requires Kokkos::is_view_v<View> && Summable<typename View::value_type>
void allreduce(const Exec& exec, MPI_Comm comm, const View& values) {
  // One order of the entries on every rank, whatever the layout.
  using Dense = Kokkos::View<typename View::non_const_data_type, Kokkos::LayoutRight, typename View::memory_space>;
  const auto settle = [&](const auto& dense) {
    const auto mirror = [&] {
      return Kokkos::create_mirror_view(Kokkos::view_alloc(Kokkos::WithoutInitializing, Kokkos::HostSpace()), dense);
    };
    decltype(mirror()) on_host;
    Impl::allocate_for_allreduce<typename View::value_type>(comm, [&] { on_host = mirror(); });
    Kokkos::deep_copy(exec, on_host, dense);
    exec.fence("SameSum::allreduce (MPI is about to read the values)");
    allreduce(comm, on_host.data(), on_host.data(), static_cast<std::int64_t>(on_host.size()));
    Kokkos::deep_copy(exec, dense, on_host);
    exec.fence("SameSum::allreduce (its copies are about to be freed)");
  };
  const bool is_in_order = View::rank() <= 1 || std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>;
  if (is_in_order && values.span_is_contiguous())
    return settle(Kokkos::View<typename View::value_type*, typename View::memory_space>(values.data(), values.size()));
  Kokkos::LayoutRight shape;
  for (std::size_t axis = 0; axis < View::rank_dynamic(); ++axis) shape.dimension[axis] = values.extent(axis);
  Dense dense;
  Impl::allocate_for_allreduce<typename View::value_type>(
      comm, [&] { dense = Dense(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "SameSum::allreduce"), shape); });
  Kokkos::deep_copy(exec, dense, values);
  settle(dense);
  Kokkos::deep_copy(exec, values, dense);
  exec.fence("SameSum::allreduce (its copies are about to be freed)");
}

}  // namespace SameSum
