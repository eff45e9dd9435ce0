#pragma once

#include "SameSum/support/Buffer.hpp"

namespace SameSum::Impl {

/// Some of the items with one key, after a counting sort.
struct Bin {
  int key;
  int first;
  int count;
};

/// A counter for each key. Atomics on one cache line take turns, so few counters are spaced apart.
struct KeyCounters {
  int* words;  // zero before; the first two are the cursors of PlaceBins
  int spacing_shift;

  static KeyCounters layout_for(std::int64_t keys) { return {nullptr, keys <= 1 << 13 ? 5 : keys <= 1 << 16 ? 3 : 0}; }
  [[nodiscard]] std::size_t words_for(std::int64_t keys) const {
    return static_cast<std::size_t>(keys + 2) << spacing_shift;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int* of(std::int64_t key) const {
    return words + ((key + 2) << spacing_shift);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int* places_given() const { return words; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int* bins_made() const { return words + 1; }
};

template <class Exec>
KeyCounters zeroed_counters(const Exec& exec, Buffer<int, typename Exec::memory_space>& memory, std::int64_t keys) {
  KeyCounters counters = KeyCounters::layout_for(keys);
  memory.reserve(counters.words_for(keys));
  counters.words = memory.data();
  zero_bytes(exec, counters.words, counters.words_for(keys) * sizeof(int));
  return counters;
}

/// The middle step of a counting sort: it gives each key its place. Neither the order of the keys nor that of a key's
/// items matters to an exact sum, so no scan is needed.
struct PlaceBins {
  static constexpr int most_items = 8192;  // a crowded key is shared among teams

  const int* keys_in_order;  // if given, each has exactly one bin, in this order
  KeyCounters counters;      // each becomes its key's first place
  Bin* bins;

  static std::int64_t most_bins(std::int64_t keys, std::int64_t items) {
    return std::min(keys, items) + items / most_items;
  }

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const int key = keys_in_order != nullptr ? keys_in_order[index] : static_cast<int>(index);
    const int count = *counters.of(key);
    const int first = *counters.of(key) = count > 0 ? Kokkos::atomic_fetch_add(counters.places_given(), count) : 0;
    if (keys_in_order != nullptr) {
      bins[index] = {key, first, count};
    } else if (count > 0) {
      const int pieces = (count - 1) / most_items + 1;
      Bin* piece = bins + Kokkos::atomic_fetch_add(counters.bins_made(), pieces);
      for (int n = 0; n < pieces; ++n)
        piece[n] = {key, first + n * most_items, Kokkos::min(int{most_items}, count - n * most_items)};
    }
  }
};

}  // namespace SameSum::Impl
