#pragma once

#include <vector>

#include "SameSum/geometry/Region.hpp"

namespace SameSum::Impl {

/// Finds the regions that meet a query in logarithmic time, however uneven their sizes.
class RegionTree {
 public:
  RegionTree() = default;
  explicit RegionTree(const std::vector<Region>& regions);

  /// Calls `visit(index)` for each region that meets `query`.
  template <class Visit>
  void for_each_meeting(const Region& query, const Visit& visit) const {
    for (std::size_t at = 0; at < nodes_.size();) {
      const Node& node = nodes_[at];
      const bool meets = node.bounds.meets(query);
      if (meets && node.region >= 0) visit(node.region);
      at = meets ? at + 1 : node.after_subtree;
    }
  }

  [[nodiscard]] std::size_t bytes() const { return nodes_.size() * sizeof(Node); }

 private:
  struct Node {
    Region bounds;
    int region;  // negative for an inner node
    unsigned after_subtree;
  };

  void build(Node* first_leaf, Node* last_leaf);

  std::vector<Node> nodes_;  // depth first
};

}  // namespace SameSum::Impl
