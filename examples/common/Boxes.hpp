#pragma once

#include <SameSum/geometry/Box.hpp>
#include <algorithm>
#include <cstdint>
#include <vector>

namespace Examples {

template <int Dim>
SameSum::Box<Dim> cube(int cells) {
  SameSum::Box<Dim> box;
  box.hi.fill(cells - 1);
  return box;
}

template <int Dim>
int extent(const SameSum::Box<Dim>& box, int d) {
  return box.hi[d] - box.lo[d] + 1;
}

/// Cuts a box into boxes of at most `size` cells a side, x fastest.
template <int Dim>
std::vector<SameSum::Box<Dim>> chop(const SameSum::Box<Dim>& whole, int size) {
  std::vector<SameSum::Box<Dim>> boxes{whole};
  for (int d = Dim - 1; d >= 0; --d) {
    std::vector<SameSum::Box<Dim>> pieces;
    for (auto box : boxes) {
      for (std::int64_t lo = whole.lo[d]; lo <= whole.hi[d]; lo += size) {
        box.lo[d] = static_cast<int>(lo);
        box.hi[d] = static_cast<int>(std::min<std::int64_t>(lo + size - 1, whole.hi[d]));
        pieces.push_back(box);
      }
    }
    boxes.swap(pieces);
  }
  return boxes;
}

/// Gives each rank a run of consecutive boxes.
inline std::vector<int> owners_in_order(std::size_t boxes, int ranks) {
  std::vector<int> owners(boxes);
  for (std::size_t box = 0; box < boxes; ++box) owners[box] = static_cast<int>(box * ranks / boxes);
  return owners;
}

}  // namespace Examples
