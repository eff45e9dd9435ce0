#pragma once

#include <vector>

#include "SameSum/geometry/LayoutData.hpp"
#include "SameSum/particles/Target.hpp"

namespace SameSum::Impl {

/// Points of a block that a local box holds, if it is nodal in every direction.
struct Copy {
  Span span;
  Point box_corner;  // of the box's periodic image
  Point box_cells;
  int box;
};

/// Points of a block whose sums go to another rank, or come from one.
struct Link {
  Span span;
  int slot;
  int peer;           // an index into the plan's peers
  int first_of_peer;  // the first link with the same peer
};

/// Cells of a level on whose points a rank's finer particles can leave sums.
struct Guest {
  Region cells;
  int rank;
};

/// Which blocks a rank's particles can touch, and who needs their sums. It serves every centring.
struct BlockPlan {
  /// `reach` is how far terms lie from their particle's cell, at most, in any direction.
  BlockPlan(const LayoutData& layout, int drift, int reach, const std::vector<Guest>& guests);

  /// Collective. Learns the incoming links from the peers.
  void meet_peers(const char* call, const Communicator& comm);

  /// For each slot, the slots whose particles can reach a point that its own can.
  [[nodiscard]] std::vector<std::vector<int>> conflicts(const LayoutData& layout, int reach) const;

  [[nodiscard]] BlockMap on_host() const {
    return {table.data(),
            corners.data(),
            marks_of.data(),
            marks.data(),
            static_cast<std::uint32_t>(table.size() - 1),
            static_cast<int>(corners.size()),
            shift,
            {hash_stride[0], hash_stride[1]}};
  }

  Span reached{};  // holds every point that a term can have, before any wrapping
  Point shift{};
  std::array<std::uint32_t, 2> hash_stride{0x85ebca77U, 0xc2b2ae3dU};
  std::vector<BlockMap::Entry> table;
  std::vector<Point> corners;
  std::vector<int> marks_of;
  std::vector<BlockMarks> marks;
  bool has_holes = false;
  bool has_foreign_cells = false;

  std::vector<Copy> copies;  // by slot
  std::vector<int> first_copy;

  std::vector<int> peers;
  std::vector<Link> outgoing;  // by peer
  std::vector<Link> incoming;
  std::vector<int> first_outgoing;  // of each peer
  std::vector<int> first_incoming;
};

}  // namespace SameSum::Impl
