#pragma once

#include "SameSum/exact/Pages.hpp"
#include "SameSum/particles/Points.hpp"

namespace SameSum::Impl {

/// A block has 512 points: 512, 32 by 16, or 8 by 8 by 8.
KOKKOS_FORCEINLINE_FUNCTION constexpr int block_shift(int dimensions, int d) {
  return d >= dimensions ? 0 : dimensions == 3 ? 3 : dimensions == 2 ? 5 - d : page_shift;
}

/// What can be unusual about a cell or point of a block.
enum Mark {
  Foreign,      // the cell is too far from this rank's boxes to hold one of its particles
  Hole,         // the cell is in no box
  NearHole,     // a particle in the cell might reach a hole
  Unreachable,  // no particle of this rank can reach the point
  MarkCount
};

struct BlockMarks {
  std::uint64_t bits[MarkCount][page_points / 64];
};

/// The blocks that this rank can touch, each with a slot number.
struct BlockMap {
  struct alignas(16) Entry {
    Point block;
    int slot;  // negative where the table is empty
  };

  const Entry* table;
  const Point* corners;  // of each slot
  const int* marks_of;   // each slot's index into `marks`, or -1
  const BlockMarks* marks;
  std::uint32_t table_mask;
  int slots;
  Point shift;
  std::uint32_t hash_stride[2];

  /// Numbers the blocks around the rank's boxes row by row, so that compact ranks have no collisions.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t hash(const Point& block) const {
    return static_cast<std::uint32_t>(block[0]) + static_cast<std::uint32_t>(block[1]) * hash_stride[0] +
           static_cast<std::uint32_t>(block[2]) * hash_stride[1];
  }
  static constexpr std::uint32_t probe_step = 0x9e3779b1U;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point block_of(const Point& point) const {
    return {{point[0] >> shift[0], point[1] >> shift[1], point[2] >> shift[2]}};
  }

  /// Negative if this rank has no such block.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int slot_of(const Point& point) const {
    const Point block = block_of(point);
    for (std::uint32_t probe = hash(block);; probe += probe_step) {
      const Entry entry = table[probe & table_mask];
      if (((entry.block[0] ^ block[0]) | (entry.block[1] ^ block[1]) | (entry.block[2] ^ block[2])) == 0 ||
          entry.slot < 0)
        return entry.slot;
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int offset_of(const Point& point) const {
    const auto low_bits = [&](int d) { return point[d] & ((1 << shift[d]) - 1); };
    return low_bits(0) | ((low_bits(1) | (low_bits(2) << shift[1])) << shift[0]);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Point extent() const {
    return {{1 << shift[0], 1 << shift[1], 1 << shift[2]}};
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Span span_of(int slot) const { return {corners[slot], extent()}; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(Mark mark, int slot, int offset) const {
    const int index = marks_of[slot];
    return index >= 0 && ((marks[index].bits[mark][offset / 64] >> (offset % 64)) & 1U) != 0;
  }
};

}  // namespace SameSum::Impl
