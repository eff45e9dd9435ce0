#pragma once

#include <vector>

#include "SameSum/reduce/Tree.hpp"

namespace SameSum::Impl {

/// Walks the tree on the host, in rounds. The threads find the totals of a round's tiles, and then scan those tiles
/// while they are still in cache.
template <class Task>
class HostTree {
 public:
  explicit HostTree(const Task& task) : task_(task), tiles_((task.count + tile_items - 1) / tile_items) {}

  template <class Exec>
  void run(const char* label, const Exec& exec) {
    constexpr std::int64_t tiles_per_thread = 16;
    std::vector<Tile> round(std::min(tiles_, tiles_per_thread * exec.concurrency()));
    for (std::int64_t first = 0; first < tiles_; first += std::ssize(round)) {
      const std::int64_t count = std::min(std::ssize(round), tiles_ - first);
      // No thread need wait for another's total if there is one tile.
      if (tiles_ > 1) {
        for_each_index(label, exec, count, [&](std::int64_t n) { find_totals(first + n, round[n]); });
        const DefaultFloatMode mode;
        for (std::int64_t n = 0; n < count; ++n) pass(first + n, round[n]);
      }
      for_each_index(label, exec, count, [&](std::int64_t n) {
        if (tiles_ == 1) {
          find_totals(0, round[0]);
          round[0].before = task_.start();
        }
        scan(first + n, round[n]);
      });
    }
  }

 private:
  using Node = typename Task::Node;

  struct Tile {
    TileNodes<Node> nodes;
    Node total;
    Prefix<Node> before;
    std::uint32_t run_starts[Task::has_runs ? tile_groups : 1];  // a bit for each item of a group, and for the next
  };

  /// A full group gets a constant count, which lets the compiler drop the tests in its loop.
  template <class Visit>
  [[gnu::always_inline]] void for_each_group(std::int64_t tile, const Visit& visit) const {
    const int items = items_in_tile(task_, tile);
    const int full = items / tree_width;
    for (int g = 0; g < full; ++g)
      visit(g, tile * tile_items + g * tree_width, std::integral_constant<int, tree_width>{});
    if (items % tree_width > 0) visit(full, tile * tile_items + full * tree_width, items % tree_width);
  }

  void find_totals(std::int64_t number, Tile& tile) const {
    const Task task = task_;
    for_each_group(number, [&](int g, std::int64_t first, auto count) {
      std::uint32_t starts = 0;
      if constexpr (Task::has_runs) {
        for (int n = 0; n < count; ++n) starts |= static_cast<std::uint32_t>(task.starts_run(first + n)) << n;
        tile.run_starts[g] = starts | (first + count == task.count || task.starts_run(first + count) ? 1U << count : 0);
      }
      tile.nodes.group[g] =
          fold(task, count, [&](int n) { return task.leaf(task.value(first + n), ((starts >> n) & 1U) != 0); });
    });
    const int groups = parents_of(items_in_tile(task, number));
    for (int r = 0; r < parents_of(groups); ++r) tile.nodes.fold_row(task, r, groups);
    tile.total = fold_in_place(task, tile.nodes.row, parents_of(groups));
  }

  void pass(std::int64_t number, Tile& tile) {
    tile.before = before_tile(task_, number, most_upper_levels, [&](int level) { return earlier_[level]; });
    Node total = tile.total;
    for (int level = 0; level < most_upper_levels; ++level) {
      const int sibling = sibling_number(number, level);
      total = earlier_[level] = sibling > 0 ? task_.join(earlier_[level], total) : total;
      if (sibling + 1 < tree_width) break;
    }
  }

  void scan(std::int64_t number, const Tile& tile) const {
    const Task task = task_;
    for_each_group(number, [&](int g, std::int64_t first, auto count) {
      const std::uint32_t starts = Task::has_runs ? tile.run_starts[Task::has_runs ? g : 0] : 0;
      if (Task::has_runs && starts == 0) return;
      const auto starts_at = [&](int n) { return ((starts >> n) & 1U) != 0; };
      scan_group(
          task, tile.nodes.before_group(task, tile.before, g), count,
          [&](int n) { return task.leaf(task.value(first + n), starts_at(n)); },
          [&](int n, const Node& node) { write_item(task, first + n, node, starts_at(n), starts_at(n + 1)); });
    });
  }

  const Task& task_;
  std::int64_t tiles_;
  Node earlier_[most_upper_levels] = {};
};

}  // namespace SameSum::Impl
