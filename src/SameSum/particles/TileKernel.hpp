#pragma once

#include "SameSum/particles/Outlets.hpp"
#include "SameSum/particles/Reading.hpp"
#include "SameSum/particles/RunEnds.hpp"
#include "SameSum/particles/Survey.hpp"
#include "SameSum/particles/WindowPages.hpp"

// The tiled path. A team sums its particles' terms in a window in scratch memory, and adds the window to the pages.
namespace SameSum::Impl {

inline constexpr int tile_threads = 128;

/// A team's state lies here and not in registers, which the inner loop needs.
template <class Cursor, int Dim, int Words>
struct TileScratch {
  union alignas(8) {
    std::uint32_t window[Words];
    struct {
      Survey::Notes notes;
      RunEnds::Notes ends;
    } before;
  };
  Stretch stretches[Survey::max_stretches];
  int stretch_count;
  int list;
  int first;  // in the batch, or among the binned particles
  int count;
  int strays;   // particles that no window took; they are listed from the front of the team's part of Batch::strays
  int misfits;  // particles with terms that their window left; from the back
  ExponentTally exponents;

  // For the window in use. Reading these afresh for each particle is cheaper than the registers to keep them.
  alignas(16) Cursor cursor;
  WindowMap map;
  WindowPages<Dim> pages;
  struct alignas(16) {
    Span cells;
    int shared_until;  // the end of the stretch before
    int end;
  } now;
};

/// A team takes a run in its own order, or a bin. Everything but the inner loop and the flush is out of line.
template <class Source, bool IsBinned>
struct TileKernel {
  using Scratch = TileScratch<typename Source::Cursor, Source::dimensions, Source::window_words>;
  Source source;
  Job job;
  Batch batch;
  Bins bins;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Scratch& scratch) const {
    if (IsBinned && bins.bin_count != nullptr && team.league_rank() >= *bins.bin_count) return;
    for (int done = 0; IsBinned ? done < bins.bins[team.league_rank()].count : done == 0; done += max_run_length) {
      bool has_window = false;
      if constexpr (IsBinned) {
        has_window = open_bin(team, scratch, done);
      } else {
        has_window = survey(team, scratch);
      }
      for (int component = 0; has_window && component < job.target.components; ++component) {
        if (!job.target.is_plain && (IsBinned || component > 0)) probe(team, scratch, component);
        for (int s = 0; s < scratch.stretch_count; ++s) sum_stretch(team, scratch, s, component);
        if (scratch.misfits > 0) replay(team, scratch, component);
      }
      finish_strays(team, scratch, has_window ? scratch.strays : scratch.count);
    }
  }

 private:
  using List = typename Source::List;
  static constexpr int dimensions = Source::dimensions;
  using Under = WindowPages<dimensions>;
  using Shallow = ScratchWindow<Source::window_words, Source::least_limbs, Source::headroom>;
  using Deep = ScratchWindow<Source::window_words, 5, Source::headroom>;
  static_assert(max_run_length <= 1 << Source::headroom, "a run whose ends have moved takes the spare half too");
  static constexpr int max_window_points = 16 * Deep::capacity;
  template <class Window>
  static constexpr bool may_exceed = Source::may_exceed_scratch || Window::capacity < Shallow::capacity;
  static constexpr int place_bits = 16;  // of a misfit's entry; above them is the number of its terms that were taken

  /// A particle and its list.
  struct Found {
    const ListHeader* header;
    const List* list;
    std::int64_t index;
    std::int64_t particle;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Found find(const Scratch& scratch, int place) const {
    const std::int64_t particle =
        batch.first_particle + (IsBinned ? bins.particles[scratch.first + place] : scratch.first + place);
    const int list = IsBinned ? job.lists.list_with(&ListHeader::first_particle, particle) : scratch.list;
    const ListHeader* header = job.lists.headers + list;
    return {header, &job.lists.template object<List>(list), particle - header->first_particle, particle};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Request request_for(const Found& found, int component) const {
    return {found.index, found.particle, component, job.target.rules[component].nodal};
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t points_around_block() const {
    const Span points = job.halo.around({{}, job.target.blocks.extent()});
    return std::int64_t{points.extent[0]} * points.extent[1] * points.extent[2];
  }

  /// Windows take only cells that need no check: those of `allowed` that lie below the domain's top.
  [[nodiscard]] KOKKOS_FUNCTION Span clipped(const Span& cells, const Span& allowed) const {
    Span below_top = allowed;
    for (int d = 0; d < 3; ++d)
      below_top.extent[d] = Kokkos::min(allowed.extent[d], job.target.frame.cells[d] - allowed.lo[d]);
    return cells.clipped(below_top);
  }

  static KOKKOS_FORCEINLINE_FUNCTION void open(Scratch& scratch, int list, int first, int count) {
    scratch.list = list;
    scratch.first = first;
    scratch.count = count;
    scratch.strays = scratch.misfits = 0;
    scratch.exponents = {};
  }

  template <class Team>
  SAMESUM_OUT_OF_LINE bool open_bin(const Team& team, Scratch& scratch, int done) const {
    const Bin bin = bins.bins[team.league_rank()];
    const int count = Kokkos::min(int{max_run_length}, bin.count - done);
    const Span block = job.target.blocks.span_of(bin.key);
    team.team_barrier();
    if (team.team_rank() == 0) {
      open(scratch, 0, bin.first + done, count);
      scratch.stretches[0] = {clipped(block, block), 0, count};
      scratch.stretch_count = 1;
    }
    team.team_barrier();
    return count >= 24 && points_around_block() <= max_window_points;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Run run_of(const Team& team, Scratch& scratch) const {
    const Run run = job.lists.run(batch.first_run + team.league_rank());
    const ListHeader* header = job.lists.headers + run.list;
    const std::int64_t size = header[1].first_particle - header->first_particle;
    const std::int64_t first = run.first_particle - header->first_particle;
    const List& list = job.lists.template object<List>(run.list);
    RunEnds::find(team, scratch.before.ends, {first, first > 0 && team.league_rank() > 0},
                  {first + run.count, first + run.count < size && team.league_rank() + 1 < batch.runs}, size,
                  job.lists.run_length, [&](std::int64_t i) {
                    Located at{};
                    glance_at<dimensions>(job.target.frame, load_position<dimensions>(job.target.frame, list, i).raw,
                                          source.is_in_cells(), at);
                    return job.target.blocks.hash(job.target.blocks.block_of(at.cell));
                  });
    const int* shift = scratch.before.ends.shift;
    return {run.list, run.count + shift[1] - shift[0], run.first_particle + shift[0]};
  }

  template <class Team>
  SAMESUM_OUT_OF_LINE bool survey(const Team& team, Scratch& scratch) const {
    const Run run = run_of(team, scratch);
    const ListHeader& header = job.lists.headers[run.list];
    for (int s = team.team_rank(); s < Survey::samples; s += team.team_size()) {
      const int place = Survey::place_of(s, run.count);
      const std::int64_t particle = run.first_particle + place;
      Located at{};
      const bool is_there = place < run.count && source.read(job.target, job.lists.template object<List>(run.list),
                                                             particle - header.first_particle, particle, at);
      scratch.before.notes.sample[s] = is_there ? Bounds{at.cell, at.cell} : Bounds::none();
    }
    if (team.team_rank() == 0)
      open(scratch, run.list, static_cast<int>(run.first_particle - batch.first_particle), run.count);
    team.team_barrier();
    const auto block_points = static_cast<int>(Kokkos::min<std::int64_t>(points_around_block(), max_window_points));
    const int max_points = block_points <= Shallow::capacity ? Shallow::capacity : block_points + block_points / 3;
    const int count = Survey(scratch.before.notes, job.halo, job.target.blocks.extent(), max_points)
                          .cut(team, run.count, scratch.stretches);
    if (team.team_rank() == 0) {
      bool has_window = false;
      for (int s = 0; s < count; ++s) {
        Span& cells = scratch.stretches[s].cells;
        cells = clipped(cells, header.cells);
        has_window = has_window || cells.points() > 0;
      }
      scratch.stretch_count = has_window ? count : 0;
    }
    if (!job.target.is_plain) note_exponents(team, scratch, 0);
    team.team_barrier();
    return scratch.stretch_count > 0;
  }

  /// By the team's last threads, which are idle while the first cuts a run.
  template <class Team>
  SAMESUM_OUT_OF_LINE void note_exponents(const Team& team, Scratch& scratch, int component) const {
    for (int s = team.team_size() - 1 - team.team_rank(); s < ExponentTally::samples; s += team.team_size()) {
      const Found found = find(scratch, Kokkos::min(Survey::place_of(2 * s, scratch.count), scratch.count - 1));
      ProbeOutlet outlet;
      source.probe(job, *found.header, *found.list, request_for(found, component), outlet);
      outlet.tally.add_to(scratch.exponents);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void probe(const Team& team, Scratch& scratch, int component) const {
    if (team.team_rank() == 0) scratch.exponents = {};
    team.team_barrier();
    note_exponents(team, scratch, component);
    team.team_barrier();
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sum_stretch(const Team& team, Scratch& scratch, int s, int component) const {
    const Span& cells = scratch.stretches[s].cells;
    const int points = cells.points() > 0 ? job.halo.around(cells).points() : 0;
    const int ceiling = scratch.exponents.top + 1 + Source::room_above;
    const bool needs_depth = scratch.exponents.spread() + Source::room_above + Source::depth > Shallow::binades;
    if (job.target.is_plain) {
      sum_with(PlainWindow<Source::window_words>(scratch.window), team, scratch, s, component, points);
    } else if (needs_depth) {
      sum_with(Deep(scratch.window, ceiling), team, scratch, s, component, points);
    } else {
      sum_with(Shallow(scratch.window, ceiling), team, scratch, s, component, points);
    }
  }

  /// A span that is larger than the window takes several passes.
  template <class Window, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sum_with(const Window& window, const Team& team, Scratch& scratch, int s,
                                            int component, int points) const {
    const bool is_plain = window.first_limb() == plain_limb;
    const int top = scratch.exponents.top;
    scratch.pages.look_up(team, job.target, points > 0 ? job.halo.around(scratch.stretches[s].cells) : Span{},
                          component, window.first_limb(),
                          is_plain ? plain_limb : limb_of_exponent(top - 52 - Source::depth / 2),
                          is_plain  ? plain_limb
                          : top > 0 ? limb_of_exponent(top)
                                    : -1);
    int first_point = 0;
    do {
      window.clear(team, Source::weaves ? Window::capacity : Kokkos::min(int{Window::capacity}, points - first_point));
      if (team.team_rank() == 0) aim(scratch, s, component, first_point, Source::weaves ? Window::capacity : -1);
      team.team_barrier();
      add_particles(window, team, scratch, s, component, first_point);
      team.team_barrier();
      flush(window, team, scratch, job.halo.around(scratch.stretches[s].cells), component, first_point,
            Kokkos::min(int{Window::capacity}, points - first_point));
      first_point += Window::capacity;
    } while (may_exceed<Window> && first_point < points);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto cursor_at(const Scratch& scratch, int place, int component) const {
    const Found found = find(scratch, place);
    return source.cursor_at(*found.list, request_for(found, component));
  }

  SAMESUM_OUT_OF_LINE void aim(Scratch& scratch, int s, int component, int first_point, int room_for_weaving) const {
    const Stretch* stretch = scratch.stretches + s;
    scratch.cursor = cursor_at(scratch, 0, component);
    scratch.map = WindowMap::of(job.halo.around(stretch->cells), first_point, room_for_weaving);
    scratch.now = {stretch->cells, s > 0 ? stretch[-1].end : 0, stretch->end};
  }

  template <class Window, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_particles(const Window& window, const Team& team, Scratch& scratch, int s,
                                                 int component, int first_point) const {
    const Frame& frame = job.target.frame;
    const auto load = [&](int place) {
      if constexpr (IsBinned && Source::has_records)
        if (bins.records != nullptr)
          return source.read_record(bins.records, scratch.first + place, job.target.components, component);
      return IsBinned ? source.load(frame, cursor_at(scratch, place, component), 0)
                      : source.load(frame, scratch.cursor, place);
    };
    const int step = threads_in<tile_threads>(team);
    int place = scratch.stretches[s].begin + team.team_rank();
    if (place >= scratch.now.end) return;
    SAMESUM_KEEP_LOOP
    for (Loaded next = load(place); place < scratch.now.end; place += step) {
      const auto now = scratch.now;
      const double weight = next.weight;
      const bool is_active = next.is_active;
      Located at;
      bool is_ordinary = glance_at<dimensions>(frame, next.raw, source.is_in_cells(), at);
      next = load(Kokkos::min(place + step, now.end - 1));
      if (!is_active) continue;
      if (!job.lists.trusts_own_cells()) is_ordinary = is_ordinary && job.lists.is_ordinary(job.target, at.cell);
      if (place < now.shared_until && is_ordinary && scratch.stretches[s - 1].cells.template holds<dimensions>(at.cell))
        continue;
      if (is_ordinary && now.cells.template holds<dimensions>(at.cell)) [[likely]] {
        WindowOutlet<Window, may_exceed<Window>, Source::weaves> outlet{window, scratch.map};
        if constexpr (IsBinned && !Source::has_records) {
          source.all_terms(job, cursor_at(scratch, place, component), 0, at, weight, place, outlet);
        } else {
          source.all_terms(job, scratch.cursor, place, at, weight, place, outlet);
        }
        if (outlet.has_stopped && first_point == 0) [[unlikely]]
          batch.strays[scratch.first + scratch.count - 1 - scratch_fetch_add(&scratch.misfits, 1)] =
              place | (outlet.taken << place_bits);
      } else if (component == 0 && first_point == 0 &&
                 (s + 1 == scratch.stretch_count || place < scratch.stretches[s + 1].begin)) {
        batch.strays[scratch.first + scratch_fetch_add(&scratch.strays, 1)] = place;
      }
    }
  }

  /// In an exclusive bin, only points that fold onto others need atomics, so those wait for a second round.
  template <class Window, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void flush(const Window& window, const Team& team, const Scratch& scratch,
                                         const Span span, int component, int first_point, int count) const {
    const Target& target = job.target;
    const bool is_exclusive = IsBinned && bins.is_exclusive;
    const SpanWalker walker(span);
    for (int round = 0; round < (is_exclusive ? 2 : 1); ++round) {
      const Access access = is_exclusive && round == 0 ? Access::Exclusive : Access::Shared;
      SumStream<typename Under::Block, decltype(window.sum_at(0))> stream(target.pages, window.first_limb(), access);
      SAMESUM_KEEP_LOOP
      for (int n = team.team_rank(); n < count; n += threads_in<tile_threads>(team)) {
        const Point point = walker.point_at(first_point + n);
        const auto sum =
            window.sum_at(Source::weaves ? static_cast<int>(scratch.map.template index_of<true>(point)) : n);
        if (is_nothing(sum) || (is_exclusive && Span{{}, target.frame.cells}.holds(point) != (round == 0))) continue;
        if (const auto* block = scratch.pages.block_of(point); block != nullptr) [[likely]] {
          stream.add(block, Under::offset_of(point), sum);
        } else {
          target.add_unusual(point, component, sum, access);
        }
      }
      stream.finish();
      team.team_barrier();
    }
  }

  /// Calls `visit(entry, first term, step)`, with several threads to an entry if there are few.
  template <class Team, class Visit>
  static KOKKOS_FORCEINLINE_FUNCTION void share_out(const Team& team, int count, const Visit& visit) {
    const int shares = Kokkos::clamp(4 * (team.team_size() - 1) / Kokkos::max(count, 1), 1, int{Source::shares});
    for (int n = team.team_rank(); n < count * shares; n += team.team_size()) visit(n / shares, n % shares, shares);
  }

  SAMESUM_OUT_OF_LINE void add_directly(const Scratch& scratch, int place, int first_component, int components,
                                        int to_skip, int first, int step) const {
    const Found found = find(scratch, place);
    Located at{};
    if (!source.read(job.target, *found.list, found.index, found.particle, at) ||
        job.lists.template care_for<dimensions>(job.target, *found.header, at.cell, found.particle) == Care::None)
      return;
    for (int component = first_component; component < first_component + components; ++component) {
      DirectOutlet outlet{{job.target, found.particle}, component, to_skip};
      source.some_terms(job, *found.list, request_for(found, component), at, first, step, outlet);
    }
  }

  template <class Team>
  SAMESUM_OUT_OF_LINE void replay(const Team& team, Scratch& scratch, int component) const {
    share_out(team, scratch.misfits, [&](int n, int first, int step) {
      const int entry = batch.strays[scratch.first + scratch.count - 1 - n];
      add_directly(scratch, entry & ((1 << place_bits) - 1), component, 1, entry >> place_bits, first, step);
    });
    team.team_barrier();
    if (team.team_rank() == 0) scratch.misfits = 0;
    team.team_barrier();
  }

  /// Strays are cheaper one by one than binned, until they are many.
  template <class Team>
  SAMESUM_OUT_OF_LINE void finish_strays(const Team& team, const Scratch& scratch, int strays) const {
    const bool postpones = !IsBinned && strays > 256 && strays > scratch.count / 4;
    if (!IsBinned && team.team_rank() == 0) {
      batch.postponed[team.league_rank()] = {scratch.first, postpones ? strays : 0, strays == scratch.count};
      if (postpones) Kokkos::atomic_add(&job.target.pages.tally->postponed, static_cast<std::uint64_t>(strays));
    }
    share_out(team, postpones ? 0 : strays, [&](int n, int first, int step) {
      add_directly(scratch, strays == scratch.count ? n : batch.strays[scratch.first + n], 0, job.target.components, 0,
                   first, step);
    });
  }
};

}  // namespace SameSum::Impl
