#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "SameSum/support/Spaces.hpp"

// The bracketing of scans and reduce_by_key. It is part of the numerics version: see docs/guarantees.md.
//
// Items are the leaves of a tree in which each node has 16 children, and a node's total is its children's, folded from
// the left. What precedes a node is what precedes its parent, joined with the fold of its earlier siblings.
//
// A task, which is a ScanTask or a ByKeyTask, says what is joined and takes the results.
namespace SameSum::Impl {

inline constexpr int tree_shift = 4;
inline constexpr int tree_width = 1 << tree_shift;
inline constexpr int tile_groups = tree_width * tree_width;  // a group is the items with one parent
inline constexpr int tile_items = tile_groups * tree_width;
inline constexpr int most_upper_levels = 8;

/// A join of any number of nodes. An operator need not have an identity, so none is a case of its own.
template <class Node>
struct Prefix {
  Node node{};
  bool exists = false;

  template <class Task>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Node joined(const Task& task, const Node& next) const {
    return exists ? task.join(node, next) : next;
  }
  template <class Task>
  KOKKOS_FORCEINLINE_FUNCTION void append(const Task& task, const Node& next) {
    node = joined(task, next);
    exists = true;
  }
};

/// Calls `visit(n, fold of nodes 0 to n)` for each of `count` siblings, and returns the last fold.
template <class Task, class NodeAt, class Visit>
KOKKOS_FORCEINLINE_FUNCTION typename Task::Node fold(const Task& task, int count, const NodeAt& node_at,
                                                     const Visit& visit) {
  typename Task::Node total = node_at(0);
  visit(0, total);
  SAMESUM_UNROLL
  for (int n = 1; n < tree_width; ++n) {
    if (n >= count) break;
    total = task.join(total, node_at(n));
    visit(n, total);
  }
  return total;
}

template <class Task, class NodeAt>
KOKKOS_FORCEINLINE_FUNCTION typename Task::Node fold(const Task& task, int count, const NodeAt& node_at) {
  return fold(task, count, node_at, [](int /*n*/, const auto& /*total*/) {});
}

template <class Task>
KOKKOS_FORCEINLINE_FUNCTION typename Task::Node fold_in_place(const Task& task, typename Task::Node* nodes, int count) {
  return fold(
      task, count, [&](int n) { return nodes[n]; }, [&](int n, const auto& total) { nodes[n] = total; });
}

/// How many of `count` nodes have this parent.
KOKKOS_FORCEINLINE_FUNCTION int children_of(int parent, int count) {
  return Kokkos::min(int{tree_width}, count - parent * tree_width);
}
KOKKOS_FORCEINLINE_FUNCTION int parents_of(int count) { return (count + tree_width - 1) / tree_width; }

/// A tile's number among its siblings, or that of its ancestor so many levels up.
KOKKOS_FORCEINLINE_FUNCTION int sibling_number(std::int64_t tile, int level) {
  return static_cast<int>(tile >> (tree_shift * level)) % tree_width;
}

/// `earlier(level)` is the fold of the earlier siblings at that level above the tile.
template <class Task, class Earlier>
KOKKOS_FORCEINLINE_FUNCTION Prefix<typename Task::Node> before_tile(const Task& task, std::int64_t tile, int levels,
                                                                    const Earlier& earlier) {
  auto before = task.start();
  for (int level = levels - 1; level >= 0; --level)
    if (sibling_number(tile, level) > 0) before.append(task, earlier(level));
  return before;
}

/// The two levels within a tile. Each entry becomes the fold of its siblings up to itself.
template <class Node>
struct TileNodes {
  Node group[tile_groups];
  Node row[tree_width];

  template <class Task>
  KOKKOS_FORCEINLINE_FUNCTION void fold_row(const Task& task, int r, int groups) {
    row[r] = fold_in_place(task, group + r * tree_width, children_of(r, groups));
  }

  template <class Task>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Prefix<Node> before_group(const Task& task, Prefix<Node> before,
                                                                      int g) const {
    if (g >= tree_width) before.append(task, row[g / tree_width - 1]);
    if (g % tree_width > 0) before.append(task, group[g - 1]);
    return before;
  }
};

/// Calls `emit(n, node)` with the prefix of each item of a group. It has read leaf n by then.
template <class Task, class LeafAt, class Emit>
KOKKOS_FORCEINLINE_FUNCTION void scan_group(const Task& task, const Prefix<typename Task::Node>& before, int count,
                                            const LeafAt& leaf_at, const Emit& emit) {
  [[maybe_unused]] typename Task::Node last = before.node;
  fold(task, count, leaf_at, [&](int n, const auto& total) {
    if constexpr (Task::is_exclusive) {
      emit(n, last);
      last = task.join(before.node, total);
    } else {
      emit(n, before.joined(task, total));
    }
  });
}

template <class Task>
KOKKOS_FORCEINLINE_FUNCTION void write_item(const Task& task, std::int64_t i, const typename Task::Node& prefix,
                                            [[maybe_unused]] bool starts_run, [[maybe_unused]] bool ends_run) {
  if constexpr (Task::has_runs) {
    if (starts_run) task.start_run(prefix.runs, task.key(i));
    if (ends_run) task.end_run(prefix.runs, i, prefix.value);
  } else {
    task.out(i) = prefix;
  }
}

template <class Task>
KOKKOS_FORCEINLINE_FUNCTION int items_in_tile(const Task& task, std::int64_t tile) {
  return static_cast<int>(Kokkos::min<std::int64_t>(int{tile_items}, task.count - tile * tile_items));
}

inline int levels_above(std::int64_t tiles) {
  int levels = 0;
  while ((tiles - 1) >> (tree_shift * levels) > 0) ++levels;
  return levels;
}

}  // namespace SameSum::Impl
