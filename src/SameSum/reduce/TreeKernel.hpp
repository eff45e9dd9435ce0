#pragma once

#include "SameSum/reduce/Tree.hpp"
#include "SameSum/support/InstanceScratch.hpp"
#include "SameSum/support/Lanes.hpp"

namespace SameSum::Impl {

/// The totals of tiles and of the nodes above them, which teams post for later ones. Each 32 bits of a total travel in
/// one word with the call's stamp, so reading takes no fence and the words need no clearing.
template <class Node>
struct Noticeboard {
  static constexpr int words = (sizeof(Node) + 3) / 4;
  StampedWords board;
  std::int64_t tiles;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t* slot(std::int64_t node, int level) const {
    for (int below = 0; below < level; ++below) node += tiles >> (tree_shift * below);
    return board.words + node * words;
  }

  KOKKOS_FORCEINLINE_FUNCTION void post(std::int64_t node, int level, const Node& total) const {
    std::uint32_t pieces[words] = {};
    __builtin_memcpy(pieces, static_cast<const void*>(&total), sizeof(Node));
    volatile std::uint64_t* to = slot(node, level);
    SAMESUM_UNROLL
    for (int w = 0; w < words; ++w) to[w] = (std::uint64_t{board.stamp} << 32U) | pieces[w];
  }

  KOKKOS_FORCEINLINE_FUNCTION void wait_for(std::int64_t node, int level, Node& total) const {
    std::uint32_t pieces[words];
    const volatile std::uint64_t* from = slot(node, level);
    for (bool is_whole = false; !is_whole;) {
      is_whole = true;
      SAMESUM_UNROLL
      for (int w = 0; w < words; ++w) {
        const std::uint64_t word = from[w];
        pieces[w] = static_cast<std::uint32_t>(word);
        is_whole &= word >> 32U == board.stamp;
      }
    }
    __builtin_memcpy(static_cast<void*>(&total), pieces, sizeof(Node));
  }
};

/// Walks the tree on a device in one pass: a team to a tile, and a thread to a group. Teams draw their tiles in turn,
/// so one only ever waits for teams that are running already.
template <class Task>
struct TreeKernel {
  using Value = typename Task::Value;
  using Node = typename Task::Node;
  static_assert(sizeof(Value) <= 64, "SameSum: on a device, a scanned value can have at most 64 bytes");
  static constexpr int threads = tile_groups;
  // Small values pass through scratch memory, so that neighbouring threads touch neighbouring addresses.
  static constexpr bool is_staged = sizeof(Value) <= 8;

  struct Scratch {
    union {
      struct {
        TileNodes<Node> nodes;
        Node upper[most_upper_levels][tree_width];
      } tree;
      std::uint16_t start_of_run[Task::has_runs && is_staged ? tile_items + 1 : 1];
    };
    Value staged[is_staged ? tile_items : 1];
    std::uint32_t run_starts[Task::has_runs ? tile_items / 32 + 1 : 1];
    std::int64_t tile;
  };

  Task task;
  Noticeboard<Node> board;
  unsigned* tiles_drawn;
  int levels;

  template <class Exec>
  static void launch(const char* label, const Exec& exec, InstanceScratch<Exec>& scratch, const Task& task) {
    const std::int64_t tiles = (task.count + tile_items - 1) / tile_items;
    const StampedWords words = scratch.stamped((tiles + tiles / 8 + 1) * Noticeboard<Node>::words);
    for_each_team<threads, is_staged ? 5 : 2>(
        label, exec, tiles,
        TreeKernel{task, {words, tiles}, static_cast<unsigned*>(scratch.zeros(sizeof(unsigned))), levels_above(tiles)});
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Scratch& scratch) const {
    const int g = team.team_rank();
    // The team will draw about this tile, and whoever does finds it in the cache.
    task.fetch(std::int64_t{team.league_rank()} * tile_items, items_in_tile(task, team.league_rank()), g, threads);
    if (g == 0) {
      scratch.tile = Kokkos::atomic_fetch_add(tiles_drawn, 1U);
      if (scratch.tile + 1 == board.tiles) *tiles_drawn = 0;
    }
    if (Task::has_runs && g <= tile_items / 32) scratch.run_starts[Task::has_runs ? g : 0] = 0;
    team.team_barrier();
    if (items_in_tile(task, scratch.tile) == tile_items) {
      walk_tile(team, scratch, std::integral_constant<int, tile_items>{});
    } else {
      walk_tile(team, scratch, items_in_tile(task, scratch.tile));
    }
  }

 private:
  /// Both a row of threads and a thread to a group then meet every bank of scratch memory.
  static KOKKOS_FORCEINLINE_FUNCTION int staged_place(int item) {
    return item ^ ((item >> (sizeof(Value) > 4 ? 4 : 5)) % tree_width);
  }

  static KOKKOS_FORCEINLINE_FUNCTION std::uint32_t starts_in_group(const Scratch& scratch, int g) {
    if constexpr (!Task::has_runs) return 0;
    const std::uint32_t* words = scratch.run_starts + g / 2;
    return (g % 2 == 0 ? words[0] : (words[0] >> 16U) | (words[1] << 16U)) & 0x1ffffU;
  }

  template <class Team, class Count>
  KOKKOS_FORCEINLINE_FUNCTION void walk_tile(const Team& team, Scratch& scratch, Count item_count) const {
    const int items = constant_or_value(item_count);
    const int g = team.team_rank();
    const std::int64_t tile = scratch.tile;
    const std::int64_t first = tile * tile_items;
    const int groups = parents_of(items);
    const int count = items == tile_items ? tree_width : children_of(g, items);
    read_tile(scratch, first, items, g);
    team.team_barrier();

    const std::uint32_t starts = starts_in_group(scratch, g);
    const auto starts_at = [&](int n) { return ((starts >> n) & 1U) != 0; };
    const auto leaf_at = [&](int n) {
      const int item = g * tree_width + n;
      return task.leaf(is_staged ? scratch.staged[staged_place(item)] : task.value(first + item), starts_at(n));
    };
    if (g < groups) scratch.tree.nodes.group[g] = fold(task, count, leaf_at);
    team.team_barrier();
    if (g < parents_of(groups)) scratch.tree.nodes.fold_row(task, g, groups);
    team.team_barrier();
    meet_earlier_tiles(team, scratch, tile, parents_of(groups));

    const Prefix<Node> earlier =
        before_tile(task, tile, levels, [&](int level) { return scratch.tree.upper[level][0]; });
    Prefix<Node> before;
    if (g < groups && (!Task::has_runs || starts != 0)) {
      before = scratch.tree.nodes.before_group(task, earlier, g);
      scan_group(task, before, count, leaf_at, [&](int n, const Node& node) {
        const int item = g * tree_width + n;
        if constexpr (is_staged) {
          scratch.staged[staged_place(item)] = task.result(node);
        } else {
          write_item(task, first + item, node, starts_at(n), starts_at(n + 1));
        }
      });
    }
    if constexpr (is_staged && Task::has_runs) {
      write_runs(team, scratch, first, items, earlier.node.runs, before.node.runs,
                 g < groups ? starts & ((1U << count) - 1) : 0);
    } else if constexpr (is_staged) {
      team.team_barrier();
      SAMESUM_UNROLL
      for (int row = 0; row < tree_width; ++row)
        if (const int item = g + row * threads; items == tile_items || item < items)
          task.out(first + item) = scratch.staged[staged_place(item)];
    }
  }

  static KOKKOS_FORCEINLINE_FUNCTION int constant_or_value(int value) { return value; }
  template <int Constant>
  static KOKKOS_FORCEINLINE_FUNCTION int constant_or_value(std::integral_constant<int, Constant> /*unused*/) {
    return Constant;
  }

  KOKKOS_FORCEINLINE_FUNCTION void read_tile(Scratch& scratch, std::int64_t first, int items, int thread) const {
    constexpr int rows = Task::has_runs ? 4 : tree_width;  // as many loads as the registers hold
    SAMESUM_KEEP_LOOP
    for (int done = thread; done < tile_items; done += rows * threads) {
      [[maybe_unused]] Value values[rows] = {};
      [[maybe_unused]] bool starts[rows] = {};
      SAMESUM_UNROLL
      for (int row = 0; row < rows; ++row) {
        const int item = done + row * threads;
        const bool exists = items == tile_items || item < items;
        if (is_staged && exists) values[row] = task.value(first + item);
        // The place after the last item counts as a start.
        if constexpr (Task::has_runs) starts[row] = exists ? task.starts_run(first + item) : item == items;
      }
      SAMESUM_UNROLL
      for (int row = 0; row < rows; ++row) {
        if constexpr (is_staged) scratch.staged[staged_place(done + row * threads)] = values[row];
        if constexpr (Task::has_runs) Lanes::set_bit(scratch.run_starts, done + row * threads, starts[row]);
      }
    }
    if constexpr (Task::has_runs)
      if (thread == threads - 1 && items == tile_items)
        scratch.run_starts[tile_items / 32] = first + items == task.count || task.starts_run(first + items) ? 1 : 0;
  }

  /// Leaves the fold of the earlier siblings at each level in `upper[level][0]`. The last of 16 siblings posts their
  /// parent's total, and does so before it waits for any higher level, which would make a chain of waits.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void meet_earlier_tiles(const Team& team, Scratch& scratch, std::int64_t tile,
                                                      int rows) const {
    const int thread = team.team_rank();
    const auto fetch = [&](int level, int sibling) {
      const std::int64_t eldest = (tile >> (tree_shift * level)) - sibling_number(tile, level);
      if (sibling < sibling_number(tile, level))
        board.wait_for(eldest + sibling, level, scratch.tree.upper[level][sibling]);
    };
    const auto fold_level = [&](int level) {
      Node* siblings = scratch.tree.upper[level];
      if (const int count = sibling_number(tile, level); count > 0)
        siblings[0] = fold(task, count, [&](int n) { return siblings[n]; });
    };
    Node total{};
    if (thread == 0) board.post(tile, 0, total = fold_in_place(task, scratch.tree.nodes.row, rows));
    int level = 0;
    SAMESUM_KEEP_LOOP
    for (; level + 1 < levels && sibling_number(tile, level) == tree_width - 1; ++level) {
      if (thread / tree_width == 2) fetch(level, thread % tree_width);
      team.team_barrier();
      if (thread != 0) continue;
      fold_level(level);
      board.post(tile >> (tree_shift * (level + 1)), level + 1, total = task.join(scratch.tree.upper[level][0], total));
    }
    // The first warp is busy posting.
    if (const int own = level + thread / tree_width - 2; own >= level && own < levels) fetch(own, thread % tree_width);
    team.team_barrier();
    if (thread >= level && thread < levels) fold_level(thread);
    team.team_barrier();
  }

  /// Lists where the tile's runs start, so that neighbouring threads write neighbouring runs.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void write_runs(const Team& team, Scratch& scratch, std::int64_t first, int items,
                                              std::int64_t runs_before_tile, std::int64_t runs_before_group,
                                              std::uint32_t starts) const {
    const int thread = team.team_rank();
    const auto runs = static_cast<int>(scratch.tree.nodes.row[parents_of(parents_of(items)) - 1].runs);
    team.team_barrier();
    for (auto n = static_cast<int>(runs_before_group - runs_before_tile); starts != 0; starts &= starts - 1)
      scratch.start_of_run[n++] = thread * tree_width + Kokkos::Experimental::countr_zero_builtin(starts);
    if (thread == 0 && ((scratch.run_starts[items / 32] >> (items % 32)) & 1U) != 0)
      task.end_run(runs_before_tile + runs, first + items - 1, scratch.staged[staged_place(items - 1)]);
    team.team_barrier();

    // Keys are read ahead of the stores, which they might alias for all that the compiler knows.
    constexpr int ahead = 4;
    SAMESUM_KEEP_LOOP
    for (int done = thread; done < runs; done += ahead * threads) {
      RoomFor<decltype(task.key(0))> keys[ahead];
      SAMESUM_UNROLL
      for (int row = 0; row < ahead; ++row)
        if (const int n = done + row * threads; n < runs) keys[row].value = task.key(first + scratch.start_of_run[n]);
      SAMESUM_UNROLL
      for (int row = 0; row < ahead; ++row) {
        const int n = done + row * threads;
        if (n >= runs) break;
        task.start_run(runs_before_tile + n + 1, keys[row].value);
        if (const int last = scratch.start_of_run[n] - 1; last >= 0)
          task.end_run(runs_before_tile + n, first + last, scratch.staged[staged_place(last)]);
      }
    }
  }
};

}  // namespace SameSum::Impl
