#pragma once

#include <complex>
#include <concepts>

#include "SameSum/exact/Halves.hpp"

namespace SameSum {

/// How a value is taken apart into numbers that are summed separately. Specialize it for a type of your own:
///
///     using part_type = double;  // or float, Half or BFloat16
///     static constexpr int parts = 3;
///     static KOKKOS_FUNCTION part_type part(const T& value, int n);
///     static KOKKOS_FUNCTION T compose(const part_type* parts);
template <class T>
struct Decomposer;

template <class T>
concept Summable = requires(const T& value, const typename Decomposer<T>::part_type* parts) {
  { Decomposer<T>::part(value, Decomposer<T>::parts - 1) } -> std::convertible_to<typename Decomposer<T>::part_type>;
  { Decomposer<T>::compose(parts) } -> std::convertible_to<T>;
};

namespace Impl {

/// A value that has the same bits as `Count` parts.
template <class T, class Part, int Count>
struct BitwiseDecomposer {
  static_assert(sizeof(T) == Count * sizeof(Part));
  using part_type = Part;
  static constexpr int parts = Count;

  static KOKKOS_FORCEINLINE_FUNCTION Part part(const T& value, int n) {
    Part all[Count];
    __builtin_memcpy(all, static_cast<const void*>(&value), sizeof all);
    return all[n];
  }
  static KOKKOS_FORCEINLINE_FUNCTION T compose(const Part* all) {
    RoomFor<T> storage;
    __builtin_memcpy(static_cast<void*>(&storage.value), all, sizeof(T));
    return storage.value;
  }
};

template <class T>
inline constexpr bool is_complex =
    is_one_of<T, Kokkos::complex<float>, Kokkos::complex<double>, std::complex<float>, std::complex<double>>;

template <class T>
inline constexpr bool is_native_half =
    sizeof(T) == 2 && is_one_of<T, Kokkos::Experimental::half_t, Kokkos::Experimental::bhalf_t>;

}  // namespace Impl

template <class T>
requires Impl::is_one_of<T, double, float, Half, BFloat16>
struct Decomposer<T> : Impl::BitwiseDecomposer<T, T, 1> {
};

template <class T>
requires Impl::is_complex<T>
struct Decomposer<T> : Impl::BitwiseDecomposer<T, typename T::value_type, 2> {
};

// Where a backend lacks these types, Kokkos makes them float.
template <class T>
requires Impl::is_native_half<T>
struct Decomposer<T>
    : Impl::BitwiseDecomposer<T, std::conditional_t<std::is_same_v<T, Kokkos::Experimental::half_t>, Half, BFloat16>,
                              1> {
};

namespace Impl {

/// The value whose part n is `round(zero, n)`, where `zero` has the type of a part.
template <class T, class Round>
KOKKOS_FORCEINLINE_FUNCTION T composed(const Round& round) {
  using Part = typename Decomposer<T>::part_type;
  Part parts[Decomposer<T>::parts];
  for (int n = 0; n < Decomposer<T>::parts; ++n) parts[n] = round(Part{}, n);
  return Decomposer<T>::compose(parts);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION typename Decomposer<T>::part_type part_of(const T& value, int n) {
  return Decomposer<T>::part(value, n);
}

}  // namespace Impl
}  // namespace SameSum
