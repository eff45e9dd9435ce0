#pragma once

#include <Kokkos_Core.hpp>

namespace SameSum::Impl {

/// Some of the items with one key, after a counting sort.
struct Bin {
  int key;
  int first;
  int count;
};

/// The middle step of a counting sort: it gives each key its place. Neither the order of the keys nor that of a key's
/// items matters to an exact sum, so no scan is needed.
struct PlaceBins {
  static constexpr int most_items = 8192;  // a crowded key is shared among teams

  const int* keys_in_order;  // if given, each has exactly one bin, in this order
  int* counts;               // each becomes its key's first place
  int* cursors;              // of places, and of bins; zero before
  Bin* bins;

  static std::int64_t most_bins(std::int64_t keys, std::int64_t items) { return std::min(keys, items) + items / most_items; }

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const int key = keys_in_order != nullptr ? keys_in_order[index] : static_cast<int>(index);
    const int count = counts[key];
    const int first = counts[key] = count > 0 ? Kokkos::atomic_fetch_add(&cursors[0], count) : 0;
    if (keys_in_order != nullptr) {
      bins[index] = {key, first, count};
    } else if (count > 0) {
      const int pieces = (count - 1) / most_items + 1;
      Bin* piece = bins + Kokkos::atomic_fetch_add(&cursors[1], pieces);
      for (int n = 0; n < pieces; ++n) piece[n] = {key, first + n * most_items, Kokkos::min(int{most_items}, count - n * most_items)};
    }
  }
};

}  // namespace SameSum::Impl
