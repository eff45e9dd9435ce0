#include "SameSum/geometry/RegionTree.hpp"

namespace SameSum::Impl {

RegionTree::RegionTree(const std::vector<Region>& regions) {
  if (regions.empty()) return;
  std::vector<Node> leaves;
  leaves.reserve(regions.size());
  for (const Region& region : regions) leaves.push_back({region, static_cast<int>(leaves.size()), 0});
  nodes_.reserve(2 * leaves.size());
  build(leaves.data(), leaves.data() + leaves.size());
}

void RegionTree::build(Node* first_leaf, Node* last_leaf) {
  const auto root = nodes_.size();
  nodes_.push_back(*first_leaf);
  if (last_leaf - first_leaf > 1) {
    Region corners{first_leaf->bounds.lo, first_leaf->bounds.lo};
    for (const Node* leaf = first_leaf; leaf != last_leaf; ++leaf) {
      corners = corners.joined({leaf->bounds.lo, leaf->bounds.lo});
      nodes_[root].bounds = nodes_[root].bounds.joined(leaf->bounds);
    }
    nodes_[root].region = -1;
    const int d = corners.longest_axis();
    Node* middle = first_leaf + (last_leaf - first_leaf) / 2;
    std::nth_element(first_leaf, middle, last_leaf,
                     [d](const Node& a, const Node& b) { return a.bounds.lo[d] < b.bounds.lo[d]; });
    build(first_leaf, middle);
    build(middle, last_leaf);
  }
  nodes_[root].after_subtree = static_cast<unsigned>(nodes_.size());
}

}  // namespace SameSum::Impl
