#pragma once

#include "SameSum/reduce/Decomposer.hpp"
#include "SameSum/reduce/Sources.hpp"

namespace SameSum::Impl {

/// What an item adds to each part of a sum: `count` numbers, which are terms, or else pairs of factors.
template <class Item>
struct Recipe {
  static_assert(Summable<Item>, "SameSum::sum: the values must be floating-point or complex, or have a Decomposer");
  using Value = Item;
  static constexpr int parts = Decomposer<Value>::parts;
  static constexpr int count = 1;
  static constexpr bool has_factors = false;

  static KOKKOS_FORCEINLINE_FUNCTION double term(const Item& item, int part, int /*n*/) {
    return as_double(part_of(item, part));
  }
};

/// The first factor is conjugated.
template <class T>
struct Recipe<Factors<T>> {
  using Value = T;
  static constexpr int parts = Decomposer<Value>::parts;
  static_assert(parts == 1 || is_complex<T>, "SameSum::dot: the values must be real or complex numbers");
  static constexpr int count = parts;
  // The product of narrower numbers is a double, exactly.
  static constexpr bool has_factors = std::is_same_v<typename Decomposer<T>::part_type, double>;

  static KOKKOS_FORCEINLINE_FUNCTION Factors<double> factors(const Factors<T>& item, int part, int n) {
    const double first = as_double(part_of(item.first, n));
    return {part == 1 && n == 1 ? -first : first, as_double(part_of(item.second, n ^ part))};
  }
  static KOKKOS_FORCEINLINE_FUNCTION double term(const Factors<T>& item, int part, int n) {
    const Factors<double> both = factors(item, part, n);
    return both.first * both.second;
  }
};

/// The length of a batch that holds so many numbers of an item.
template <class Item>
KOKKOS_FUNCTION constexpr int batch_length_for(int numbers) {
  return Recipe<Item>::has_factors ? 2 * numbers : numbers;
}

/// Puts number `n` of an item at a place in a batch for Levels.
template <class Item, int Length>
KOKKOS_FORCEINLINE_FUNCTION void put_in_batch(const Item& item, int part, int n, double (&batch)[Length], int place) {
  if constexpr (Recipe<Item>::has_factors) {
    const Factors<double> both = Recipe<Item>::factors(item, part, n);
    batch[place] = both.first;
    batch[place + Length / 2] = both.second;
  } else {
    batch[place] = Recipe<Item>::term(item, part, n);
  }
}

template <class Item, int Length>
KOKKOS_FORCEINLINE_FUNCTION void clear_in_batch(double (&batch)[Length], int place) {
  batch[place] = 0;
  if constexpr (Recipe<Item>::has_factors) batch[place + Length / 2] = 0;
}

}  // namespace SameSum::Impl
