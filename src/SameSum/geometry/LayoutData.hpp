#pragma once

#include <vector>

#include "SameSum/geometry/RegionTree.hpp"
#include "SameSum/support/Communicator.hpp"

namespace SameSum::Impl {

inline constexpr std::int64_t max_box_extent = std::int64_t{1} << 30;

/// A checked layout, in three directions whatever its dimension.
struct LayoutData {
  /// Collective.
  LayoutData(MPI_Comm original, int dimension_count, const Region& cells, const Index3& periodic,
             std::vector<Region> all_boxes, std::vector<int> all_owners);

  /// Calls `visit(shift)` for each periodic shift that could move a cell of the domain into `query`.
  template <class Visit>
  void for_each_shift(const Region& query, const Visit& visit) const {
    Region images;
    for (int d = 0; d < 3; ++d) {
      if (period[d] == 0) continue;
      images.lo[d] = floor_divide(query.lo[d] - domain.lo[d], period[d]);
      images.hi[d] = floor_divide(query.hi[d] - domain.lo[d], period[d]);
    }
    for_each_point(images, [&](const Index3& n) {
      visit(Index3{n[0] * period[0], n[1] * period[1], n[2] * period[2]});
    });
  }

  /// Calls `visit(box, shift)` for each periodic image of a box that has a cell in `query`.
  template <class Visit>
  void for_each_image(const Region& query, const Visit& visit) const {
    for_each_shift(query, [&](const Index3& shift) {
      tree.for_each_meeting(query.relative_to(shift), [&](int box) { visit(box, shift); });
    });
  }

  /// Builds the tree, and the lists of one rank's boxes.
  void index_boxes(int rank);
  [[nodiscard]] std::size_t bytes() const;

  /// The cells that are behind no wall.
  [[nodiscard]] Region between_walls(Region cells) const;

  /// Throws if a search this far around each box would visit an unreasonable number of images.
  void require_few_images(const char* call, const Index3& distance, bool has_mirrors = false) const;

  /// Throws unless `other` has the same boxes on the same ranks.
  void require_same(const char* call, const LayoutData& other) const;

  Communicator comm;
  int dimensions;
  Region domain;
  Index3 period{};  // zero in a direction with walls
  std::vector<Region> boxes;
  std::vector<int> owners;
  std::vector<int> local_boxes;  // ascending
  std::vector<int> local_index;  // of each box among local_boxes, or -1
  RegionTree tree;
  std::uint64_t digest = 0;
};

struct OwnedBoxes {
  std::vector<Region> boxes;
  std::vector<int> owners;
};

/// Collective. The boxes of all ranks, by rank.
OwnedBoxes gather_boxes(MPI_Comm comm, const std::vector<Region>& own);

}  // namespace SameSum::Impl
