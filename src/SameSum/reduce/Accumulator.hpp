#pragma once

#include <mpi.h>

#include "SameSum/exact/LongSum.hpp"
#include "SameSum/reduce/Decomposer.hpp"

namespace SameSum {
namespace Impl {

/// The datatype of so many LongSums. It lasts until MPI is finalized.
MPI_Datatype datatype_of_sums(int count);

}  // namespace Impl

/// An exact sum in progress, for one thread on the host or on a device. Neither the order of its terms nor the way in
/// which accumulators are merged changes a bit. It takes 280 bytes for each part of T.
template <Summable T>
class Accumulator {
 public:
  using value_type = T;
  static constexpr int parts = Decomposer<T>::parts;

  KOKKOS_FORCEINLINE_FUNCTION Accumulator& operator+=(const T& term) {
    for (int n = 0; n < parts; ++n) sums_[n].add_term(Impl::part_of(term, n));
    return *this;
  }

  KOKKOS_FUNCTION Accumulator& operator+=(const Accumulator& other) {
    for (int n = 0; n < parts; ++n) sums_[n] += other.sums_[n];
    return *this;
  }

  /// The sum, rounded once. It may be asked for at any time.
  [[nodiscard]] KOKKOS_FUNCTION T value() const {
    return Impl::composed<T>([&](auto zero, int n) { return sums_[n].rounded(zero); });
  }

  /// For MPI's reductions, with accumulator_op(). Do not free it.
  static MPI_Datatype mpi_datatype() { return Impl::datatype_of_sums(parts); }

  [[nodiscard]] KOKKOS_FUNCTION Impl::LongSum& impl(int part) { return sums_[part]; }
  [[nodiscard]] KOKKOS_FUNCTION const Impl::LongSum& impl(int part) const { return sums_[part]; }

 private:
  Impl::LongSum sums_[parts];
};

/// Merges Accumulators of any type, in MPI's reductions. Do not free it.
MPI_Op accumulator_op();

/// Takes the place of Kokkos::Sum<T> in a parallel_reduce. Its value, in the functor and as the result, is an
/// Accumulator<T>.
template <Summable T, class Space = Kokkos::HostSpace>
using Sum = Kokkos::Sum<Accumulator<T>, Space>;

/// The exact sum of `term(i)` for each i below `count`, rounded once. All threads and vector lanes of the team call it,
/// and all get the result. `term` is called once for each part of its type.
template <class Team, std::integral Index, class Term>
KOKKOS_FUNCTION auto team_sum(const Team& team, Index count, const Term& term) {
  using T = std::remove_cvref_t<decltype(term(count))>;
  static_assert(Summable<T>, "SameSum::team_sum: the terms need a Decomposer");
  // The scratch of Kokkos's host teams has room for only one part at a time.
  return Impl::composed<T>([&](auto zero, int n) {
    Accumulator<decltype(zero)> total;
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(team, count),
        [&](Index i, Accumulator<decltype(zero)>& sum) { sum += Impl::part_of<T>(term(i), n); },
        Kokkos::Sum<Accumulator<decltype(zero)>, Kokkos::AnonymousSpace>(total));
    return total.value();
  });
}

}  // namespace SameSum

template <class T>
struct Kokkos::reduction_identity<SameSum::Accumulator<T>> {
  static KOKKOS_FUNCTION SameSum::Accumulator<T> sum() { return {}; }
};
