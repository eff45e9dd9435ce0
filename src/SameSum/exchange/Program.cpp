#include "SameSum/exchange/Program.hpp"

#include <limits>
#include <numeric>
#include <tuple>

#include "SameSum/exchange/Segments.hpp"
#include "SameSum/support/Error.hpp"

namespace SameSum::Impl {
namespace {

Region shape_of(const Move& move) { return {{}, {move.extent[0] - 1, move.extent[1] - 1, move.extent[2] - 1}}; }
Region target_of(const Move& move) { return shape_of(move).shifted({move.to.at[0], move.to.at[1], move.to.at[2]}); }

/// Not for a Gather, whose terms would have to follow.
Move part_of(const Move& move, const Region& part) {
  Move piece = move_of(move.action, move.to, move.from, part);
  for (int d = 0; d < 3; ++d) {
    piece.to.at[d] = static_cast<std::int32_t>(part.lo[d]);
    piece.from.at[d] += piece.to.at[d] - move.to.at[d];
  }
  return piece;
}

Derivation part_of(const Derivation& whole, const Region& part, const Footprint& footprint) {
  Derivation piece = whole;
  piece.move = part_of(whole.move, part);
  for (int d = 0; d < 3; ++d) {
    const int axis = footprint.axis_of[d];
    const std::int32_t moved = (piece.move.to.at[axis] - whole.move.to.at[axis]) * whole.step[axis];
    piece.move.from.at[axis] = whole.move.from.at[axis] + moved;
    piece.least[d] -= moved;
    piece.most[d] -= moved;
  }
  return piece;
}

/// Visits slices of at most `most` points, cut along the slowest axes.
template <class Visit>
void for_each_slice(const Region& region, std::int64_t most, const Visit& visit) {
  if (region.points() <= most) return visit(region);
  int d = 2;
  while (region.extent(d) == 1) --d;
  const auto thickness = std::max<std::int64_t>(1, most / (region.points() / region.extent(d)));
  for (Region slice = region; slice.lo[d] <= region.hi[d]; slice.lo[d] += thickness) {
    slice.hi[d] = std::min(slice.lo[d] + thickness - 1, region.hi[d]);
    for_each_slice(slice, most, visit);
  }
}

/// A move, and whether it waits for a message.
struct Step {
  Move move;
  bool is_remote;
};

Pass::Stage stage_of(bool is_remote) { return is_remote ? Pass::AfterMessages : Pass::BeforeMessages; }

class Compiler {
 public:
  Compiler(Schedule schedule, bool for_host) : schedule_(std::move(schedule)), for_host_(for_host) {}

  /// These come first in their stages.
  void derive(bool is_atomic) {
    auto& derived = schedule_.parcels.derived;
    const auto& sections = schedule_.parcels.sections;
    // Direct terms share the launch that packs, unless a message would wait for them.
    if (std::none_of(sections.begin(), sections.end(), [](const Section& s) { return s.kind == Section::Send; }) &&
        schedule_.parcels.packing.empty()) {
      derived.insert(derived.end(), schedule_.direct.begin(), schedule_.direct.end());
      schedule_.direct.clear();
    }
    add_derivations(Pass::Packing, derived, is_atomic);
    add_derivations(Pass::BeforeMessages, schedule_.direct, is_atomic);
  }

  void all_at_once(bool is_atomic) {
    std::array<std::vector<Move>, 2> moves;
    for (int box = 0; box < schedule_.box_count(); ++box)
      for (const Transfer& transfer : schedule_.transfers_to(box))
        if (!transfer.is_own) moves[transfer.is_remote ? 1 : 0].push_back(add_of(box, transfer, transfer.region));
    for (const bool is_remote : {false, true})
      add_disjoint_pass(stage_of(is_remote), moves[is_remote ? 1 : 0], is_atomic);
  }

  /// A step's colour is one more than the highest among the earlier steps that it overlaps, which keeps the order.
  void coloring() {
    std::array<std::vector<std::vector<Move>>, 2> passes;
    for (int box = 0; box < schedule_.box_count(); ++box) {
      const auto& steps = steps_of(box);
      std::vector<Region> targets;
      targets.reserve(steps.size());
      for (const Step& step : steps) targets.push_back(target_of(step.move));
      const RegionTree tree(targets);
      std::vector<std::size_t> colors(steps.size());
      std::vector<bool> waits(steps.size());
      for (std::size_t s = 0; s < steps.size(); ++s) {
        waits[s] = steps[s].is_remote;
        tree.for_each_meeting(targets[s], [&](std::size_t other) {
          if (other >= s) return;
          colors[s] = std::max(colors[s], colors[other] + 1);
          waits[s] = waits[s] || waits[other];
        });
        auto& by_color = passes[waits[s] ? 1 : 0];
        by_color.resize(std::max(by_color.size(), colors[s] + 1));
        by_color[colors[s]].push_back(steps[s].move);
      }
    }
    for (const bool is_remote : {false, true})
      for (const auto& moves : passes[is_remote ? 1 : 0]) add_disjoint_pass(stage_of(is_remote), moves);
  }

  /// Each point is written once, with the sum of its segment's terms.
  void gather_sort() {
    std::array<std::vector<Move>, 2> moves;
    moves[0].reserve(schedule_.transfers.size() * 2);
    program_.terms.reserve(schedule_.transfers.size() * 6);
    for (int box = 0; box < schedule_.box_count(); ++box) {
      cutter_.cut(schedule_.transfers_to(box), [&](const Region& segment, std::span<const Transfer* const> terms) {
        const bool is_remote = std::any_of(terms.begin(), terms.end(), [](auto* term) { return term->is_remote; });
        for_each_slice(segment, device_move_points,
                       [&](const Region& slice) { moves[is_remote ? 1 : 0].push_back(sum_of(box, slice, terms)); });
      });
    }
    for (const bool is_remote : {false, true})
      add_chunked_pass(stage_of(is_remote), std::move(moves[is_remote ? 1 : 0]), false);
  }

  /// Tiles are slabs of boxes. Those of one height run one after another, so that the cache lines along a seam,
  /// which each side both reads and writes, are fetched once.
  void per_box() {
    struct Slab {
      std::tuple<bool, std::int64_t, std::int64_t, std::int64_t> turn;
      std::size_t first;
      std::size_t last;
    };
    std::vector<Slab> slabs;
    std::vector<Move> moves;
    moves.reserve(schedule_.transfers.size());
    for (int box = 0; box < schedule_.box_count(); ++box) {
      const auto& steps = steps_of(box);
      if (steps.empty()) continue;
      for_each_slab(steps, [&](const Region& slab) {
        const auto first = moves.size();
        bool is_remote = false;
        for (const Step& step : steps) {
          const Region part = target_of(step.move).clipped(slab);
          if (part.empty()) continue;
          for_each_slice(part, device_move_points,
                         [&](const Region& slice) { moves.push_back(part_of(step.move, slice)); });
          is_remote = is_remote || step.is_remote;
        }
        const Index3 corner = plus(schedule_.corners[box], slab.lo);
        if (moves.size() > first) slabs.push_back({{is_remote, corner[2], corner[1], corner[0]}, first, moves.size()});
      });
    }
    std::sort(slabs.begin(), slabs.end(), [](const Slab& a, const Slab& b) { return a.turn < b.turn; });
    program_.moves.reserve(moves.size());
    for (const bool is_remote : {false, true}) {
      const auto first = program_.tiles.size();
      for (const Slab& slab : slabs)
        if (std::get<0>(slab.turn) == is_remote) add_tile({moves.data() + slab.first, slab.last - slab.first});
      add_pass(stage_of(is_remote), Pass::Tiles, false, first, program_.tiles.size());
    }
  }

  Program finish(const char* call) && {
    add_disjoint_pass(Pass::Packing, schedule_.parcels.packing);
    add_disjoint_pass(Pass::BeforeMessages, schedule_.zeroing);
    add_tile({});
    constexpr std::size_t most = std::numeric_limits<std::int32_t>::max();
    if (std::max({program_.moves.size(), program_.terms.size(), program_.derivations.size(),
                  schedule_.parcels.list.size()}) > most)
      fail(call, "this rank's boxes have over 2^31 overlaps; use more ranks or larger boxes");
    program_.footprint = schedule_.footprint;
    program_.parcels = std::move(schedule_.parcels.list);
    program_.sections = std::move(schedule_.parcels.sections);
    return std::move(program_);
  }

 private:
  static constexpr std::int64_t device_move_points = 1 << 20;  // so that kernels can count scalars in 32 bits
  static constexpr std::int64_t host_move_points = 1 << 13;    // small enough to share evenly among threads

  [[nodiscard]] Move add_of(int box, const Transfer& transfer, const Region& part) const {
    return move_of(schedule_.action, place_in(box, part.lo), transfer.source_of(part), part);
  }

  Move sum_of(int box, const Region& segment, std::span<const Transfer* const> terms) {
    if (terms.size() == 2) return add_of(box, *terms[terms[0]->is_own ? 1 : 0], segment);  // a + b is b + a
    const Place list{static_cast<std::int32_t>(program_.terms.size()), {static_cast<std::int32_t>(terms.size()), 0, 0}};
    for (const Transfer* term : terms) program_.terms.push_back(term->source_of(segment));
    return move_of(Action::Gather, place_in(box, segment.lo), list, segment);
  }

  /// In-place adds that give the fixed order. They need no more than the transfers where the box's own value is the
  /// first or second term. Elsewhere it is saved, cleared, and added back in its turn.
  const std::vector<Step>& steps_of(int box) {
    const auto transfers = schedule_.transfers_to(box);
    std::vector<std::pair<const Transfer*, Move>> late_own;
    steps_.clear();
    if (!transfers.empty() &&
        std::any_of(transfers.begin() + 1, transfers.end(), [](const Transfer& t) { return t.is_own; })) {
      cutter_.cut(transfers, [&](const Region& segment, std::span<const Transfer* const> terms) {
        const auto own = std::find_if(terms.begin(), terms.end(), [](auto* term) { return term->is_own; });
        if (own - terms.begin() < 2) return;
        const Place here = place_in(box, segment.lo);
        const Place saved = schedule_.parcels.add_filled(Parcels::saved_section, segment, here);
        steps_.push_back({move_of(Action::Clear, here, here, segment), false});
        late_own.emplace_back(*own, move_of(Action::Add, here, saved, segment));
      });
    }
    for (const Transfer& transfer : transfers) {
      if (!transfer.is_own) {
        steps_.push_back({add_of(box, transfer, transfer.region), transfer.is_remote});
        continue;
      }
      for (const auto& [own, move] : late_own)
        if (own == &transfer) steps_.push_back({move, false});
    }
    return steps_;
  }

  template <class Visit>
  void for_each_slab(const std::vector<Step>& steps, const Visit& visit) const {
    Region bounds = target_of(steps.front().move);
    for (const Step& step : steps) bounds = bounds.joined(target_of(step.move));
    // Slabs are sized by their rows, since a row's ends cost a cache line however long it is.
    const std::int64_t rows = for_host_ ? 1024 : 512;
    for_each_slice(bounds, rows * bounds.extent(0), visit);
  }

  void add_tile(std::span<const Move> moves) {
    const auto first = static_cast<std::int32_t>(program_.moves.size());
    program_.moves.insert(program_.moves.end(), moves.begin(), moves.end());
    program_.tiles.push_back({first, static_cast<std::int32_t>(program_.moves.size()), cost_});
    for (const Move& move : moves) cost_ += 32 + std::int64_t{move.extent[0] + 8} * move.extent[1] * move.extent[2];
  }

  void add_pass(Pass::Stage stage, Pass::Kind kind, bool is_atomic, std::size_t first, std::size_t last) {
    if (last > first)
      program_.passes.push_back(
          {stage, kind, is_atomic, static_cast<std::int64_t>(first), static_cast<std::int64_t>(last)});
  }

  /// Where very many moves are tiny, a launch of their own repays its cost. It takes them out of `moves`.
  void add_speck_pass(Pass::Stage stage, std::vector<Move>& moves, bool is_atomic) {
    constexpr std::ptrdiff_t least_specks = 1 << 15;
    const auto is_speck = [](const Move& move) { return shape_of(move).points() <= speck_points; };
    if (std::count_if(moves.begin(), moves.end(), is_speck) < least_specks) return;
    const auto first = program_.moves.size();
    // Neighbours in the list share a warp, so they are of one kind, and yet near each other in memory.
    constexpr std::ptrdiff_t sorted_together = 1024;
    const auto terms_of = [](const Move& move) { return move.action == Action::Gather ? move.from.at[0] : 0; };
    std::copy_if(moves.begin(), moves.end(), std::back_inserter(program_.moves), is_speck);
    for (auto begin = program_.moves.begin() + static_cast<std::ptrdiff_t>(first), end = begin;
         begin != program_.moves.end(); begin = end) {
      end += std::min(sorted_together, program_.moves.end() - begin);
      std::stable_sort(begin, end, [&](const Move& a, const Move& b) { return terms_of(a) < terms_of(b); });
    }
    std::erase_if(moves, is_speck);
    add_pass(stage, Pass::Specks, is_atomic, first, program_.moves.size());
  }

  /// The chunks of a warp are of one kind, so that its threads take the same branches.
  void add_chunked_pass(Pass::Stage stage, std::vector<Move> moves, bool is_atomic) {
    add_speck_pass(stage, moves, is_atomic);
    auto& chunks = program_.chunks;
    const auto first = chunks.size();
    std::array<std::vector<Chunk>, 3> waiting;  // plain moves, short gathers, long gathers
    const auto fill_warp = [&](std::vector<Chunk>& group) {
      group.resize(warp_chunks, {group.back().move, device_move_points, 0});
      chunks.insert(chunks.end(), group.begin(), group.end());
      group.clear();
    };
    for (const Move& move : moves) {
      const auto number = static_cast<std::int32_t>(program_.moves.size());
      program_.moves.push_back(move);
      const bool gathers = move.action == Action::Gather;
      const std::uint32_t step = chunk_threads * (gathers ? gather_points_per_thread : points_per_thread);
      const auto points = shape_of(move).points();
      auto& group = waiting[!gathers ? 0 : move.from.at[0] <= terms_in_flight ? 1 : 2];
      std::uint32_t point = 0;
      for (; point + (warp_chunks - 1) * step < points; point += warp_chunks * step)
        chunks.insert(chunks.end(), warp_chunks, {number, point, 1});
      for (; point < points; point += step) {
        group.push_back({number, point, 0});
        if (group.size() == warp_chunks) fill_warp(group);
      }
    }
    for (auto& group : waiting)
      if (!group.empty()) fill_warp(group);
    add_pass(stage, Pass::Moves, is_atomic, first, chunks.size());
  }

  /// Those that read one box are adjacent, with long rows first: these bring in the cache lines of the short ones.
  void add_derivations(Pass::Stage stage, const std::vector<Derivation>& list, bool is_atomic) {
    auto& slices = program_.derivations;
    const auto first_slice = std::ssize(slices);
    for (const Derivation& whole : list)
      for_each_slice(target_of(whole.move), for_host_ ? host_move_points / 4 : device_move_points,
                     [&](const Region& slice) { slices.push_back(part_of(whole, slice, schedule_.footprint)); });
    std::stable_sort(slices.begin() + first_slice, slices.end(), [](const Derivation& a, const Derivation& b) {
      return std::pair(a.move.from.holder, b.move.extent[0]) < std::pair(b.move.from.holder, a.move.extent[0]);
    });
    const auto first = program_.chunks.size();
    for (auto n = first_slice; n < std::ssize(slices); ++n)
      for (std::uint32_t point = 0; point < (for_host_ ? 1 : shape_of(slices[n].move).points());
           point += derived_chunk_points)
        program_.chunks.push_back({static_cast<std::int32_t>(n), point, 1});
    add_pass(stage, Pass::Derivations, is_atomic, first, program_.chunks.size());
  }

  /// For moves that can all run at once.
  void add_disjoint_pass(Pass::Stage stage, const std::vector<Move>& moves, bool is_atomic = false) {
    std::vector<Move> slices;
    slices.reserve(moves.size());
    for (const Move& move : moves)
      for_each_slice(target_of(move), for_host_ ? host_move_points : device_move_points,
                     [&](const Region& slice) { slices.push_back(part_of(move, slice)); });
    if (!for_host_) return add_chunked_pass(stage, std::move(slices), is_atomic);
    const auto first = program_.tiles.size();
    for (const Move& slice : slices) add_tile({&slice, 1});
    add_pass(stage, Pass::Tiles, is_atomic, first, program_.tiles.size());
  }

  Schedule schedule_;
  bool for_host_;
  Program program_;
  std::int64_t cost_ = 0;
  SegmentCutter cutter_;
  std::vector<Step> steps_;
};

}  // namespace

Program compile(const char* call, Schedule schedule, Op op, Strategy strategy, bool for_host) {
  if (strategy == Strategy::Auto) strategy = for_host ? Strategy::PerBox : Strategy::GatherSort;
  const bool copies = schedule.action == Action::Copy;
  const bool is_atomic = op == ADD_ATOMIC && !copies;
  Compiler compiler(std::move(schedule), for_host);
  compiler.derive(is_atomic);
  if (is_atomic || (copies && strategy != Strategy::PerBox)) {
    compiler.all_at_once(is_atomic);
  } else if (strategy == Strategy::Coloring) {
    compiler.coloring();
  } else if (strategy == Strategy::GatherSort) {
    compiler.gather_sort();
  } else {
    compiler.per_box();
  }
  return std::move(compiler).finish(call);
}

}  // namespace SameSum::Impl
