#pragma once

#include "SameSum/exact/ScratchWindow.hpp"
#include "SameSum/particles/Sources.hpp"
#include "SameSum/particles/Survey.hpp"

// The tiled path. A team sums its particles' terms in a window in scratch memory, and adds the window to the pages.
namespace SameSum::Impl {

struct TileScratch {
  static constexpr int words = 9600;  // with the rest, within the 40 kB that Kokkos offers on every GPU
  static constexpr int deep_points = words / ScratchWindow::max_limbs;
  static constexpr int shallow_points = words / (ScratchWindow::max_limbs - 1);

  union alignas(8) {
    std::uint32_t window[words];
    Survey::Notes notes;
  };
  Stretch stretches[Survey::max_stretches + 1];
  int stretch_count;
  int stray_count;
  int top_exponent;
};

inline constexpr int tile_threads = 256;
inline constexpr int max_run_length = 1 << 14;

/// Takes the terms for points `first` to `first + count` of a span.
template <class Window, bool IsPartial>
struct WindowOutlet {
  const Target& target;
  const Window& window;
  Span span;
  int first;
  int count;
  int component;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int index_along(int d, int coordinate) const {
    return (coordinate - span.lo[d]) * (d == 0 ? 1 : d == 1 ? span.extent[0] : span.extent[0] * span.extent[1]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_at(int index, double term) const {
    if (IsPartial && static_cast<unsigned>(index - first) >= static_cast<unsigned>(count)) return;
    window.add(IsPartial ? index - first : index, term, [&](double rest) { spill(target, span, index, component, rest); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(const Point& point, double term) const { add_at(span.index_of(point), term); }

  static SAMESUM_OUT_OF_LINE void spill(const Target& target, const Span& span, int index, int component, double term) {
    const Point point = span.point_at(index);
    target.add_term(point[0], point[1], point[2], component, term, -1);
  }
};

struct ProbeOutlet {
  ExponentProbe& probe;

  KOKKOS_FORCEINLINE_FUNCTION void add(const Point& /*unused*/, double term) const { probe.note(term); }
};

/// One team's work: a run in its own order, or a bin.
template <class Source, class Team, bool IsBinned>
class TileTeam {
 public:
  using List = typename Source::List;
  static constexpr int dimensions = Source::dimensions;

  KOKKOS_FUNCTION TileTeam(const Team& team, TileScratch& scratch, const Source& source, const Job& job, const Batch& batch, const Bins& bins)
      : team_(team), scratch_(scratch), source_(source), job_(job), batch_(batch), bins_(bins) {}

  KOKKOS_FORCEINLINE_FUNCTION void take_run(int number) {
    const Run run = job_.lists.run(batch_.first_run + number);
    list_ = run.list;
    first_ = static_cast<int>(run.first_particle - batch_.first_particle);
    count_ = run.count;
    survey();
    const int strays = deposit();
    // Strays are cheaper one by one than binned, until they are many.
    const bool postpones = strays > 256 && strays > count_ / 12;
    if (team_.team_rank() == 0) {
      batch_.postponed[number] = postpones ? strays : 0;
      if (postpones) Kokkos::atomic_add(&job_.target.pages.tally->postponed, static_cast<std::uint64_t>(strays));
    }
    if (!postpones) deposit_strays(strays);
  }

  KOKKOS_FORCEINLINE_FUNCTION void take_bin(const Bin& bin) {
    for (first_ = bin.first; first_ < bin.first + bin.count; first_ += max_run_length) {
      count_ = Kokkos::min(int{max_run_length}, bin.first + bin.count - first_);
      if (team_.team_rank() == 0) {
        const Span cells = job_.target.blocks.span_of(bin.key);
        scratch_.stretches[0] = {count_ >= 24 && points_around(cells) <= max_window_points ? cells : Span{}, 0};
        scratch_.stretches[1] = {{}, Survey::samples};
        scratch_.stretch_count = 1;
      }
      deposit_strays(deposit());
      team_.team_barrier();
    }
  }

 private:
  static constexpr int max_window_points = 16 * TileScratch::deep_points;

  /// A particle and its list.
  struct Found {
    int list;
    std::int64_t index;
    std::int64_t particle;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Found find(int place) const {
    const std::int64_t particle = batch_.first_particle + (IsBinned ? bins_.particles[first_ + place] : first_ + place);
    const int list = IsBinned ? job_.lists.list_with(&ListHeader::first_particle, particle) : list_;
    return {list, particle - job_.lists.headers[list].first_particle, particle};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const List& list_of(const Found& found) const { return job_.lists.template object<List>(found.list); }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Request request_for(const Found& found, int component) const {
    return {found.index, found.particle, component, job_.target.rules[component].nodal};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool read(const Found& found, Located& located) const {
    return source_.read(job_.target, list_of(found), found.index, found.particle, located);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Care care_for(const Found& found, const Point& cell) const {
    return job_.lists.template care_for<dimensions>(job_.target, job_.lists.headers[found.list], cell, found.particle);
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t points_around(const Span& cells) const {
    const Span points = job_.halo.around(cells);
    return std::int64_t{points.extent[0]} * points.extent[1] * points.extent[2];
  }

  KOKKOS_FORCEINLINE_FUNCTION void survey() {
    for (int s = team_.team_rank(); s < Survey::samples; s += team_.team_size()) {
      const int place = Survey::place_of(s, count_);
      Located located{};
      const bool is_there = place < count_ && read(find(place), located);
      scratch_.notes.sample[s] = is_there ? Bounds{located.cell, located.cell} : Bounds::none();
    }
    team_.team_barrier();
    const auto tile_points = points_around({{}, job_.target.blocks.extent()});
    const int max_points = tile_points <= TileScratch::deep_points      ? TileScratch::deep_points
                           : tile_points <= TileScratch::shallow_points ? TileScratch::shallow_points
                                                                        : static_cast<int>(Kokkos::min<std::int64_t>(tile_points + tile_points / 3, max_window_points));
    const int count = Survey(scratch_.notes, job_.halo, dimensions, max_points).cut(team_, count_, scratch_.stretches);
    if (team_.team_rank() == 0) scratch_.stretch_count = count;
  }

  KOKKOS_FORCEINLINE_FUNCTION int top_exponent(int component) {
    static_assert(ExponentProbe::samples == Survey::samples);
    return top_exponent_of(team_, scratch_.top_exponent, [&](int sample, ExponentProbe& probe) {
      const int place = Survey::place_of(sample, count_);
      if (place >= count_) return;
      const Found found = find(place);
      Located located{};
      ProbeOutlet outlet{probe};
      if (read(found, located)) source_.probe(job_, list_of(found), request_for(found, component), located, outlet);
    });
  }

  /// Returns the number of strays: the particles that no window took.
  KOKKOS_FORCEINLINE_FUNCTION int deposit() {
    if (team_.team_rank() == 0) scratch_.stray_count = 0;
    team_.team_barrier();
    bool has_window = false;
    for (int s = 0; s < scratch_.stretch_count; ++s) has_window = has_window || scratch_.stretches[s].cells.points() > 0;
    if (!has_window) return count_;

    for (int component = 0; component < job_.target.components; ++component) {
      const int top = job_.target.is_plain ? 0 : top_exponent(component);
      for (int s = 0; s < scratch_.stretch_count; ++s) {
        const Span& cells = scratch_.stretches[s].cells;
        const int points = cells.points() > 0 ? job_.halo.around(cells).points() : 0;
        const bool is_shallow = points > TileScratch::deep_points && points <= TileScratch::shallow_points;
        const int room = is_shallow ? TileScratch::shallow_points : TileScratch::deep_points;
        for (int first = 0; first == 0 || first < points; first += room) {
          const int count = Kokkos::min(room, points - first);
          if (job_.target.is_plain) {
            pass(PlainWindow(scratch_.window, count), s, component, first, count);
          } else {
            pass(ScratchWindow(scratch_.window, count, ScratchWindow::max_limbs - (is_shallow ? 1 : 0), top), s, component, first, count);
          }
        }
      }
    }
    return scratch_.stray_count;
  }

  /// Sums one component of one stretch, for some points of its window. The particles between two stretches' samples
  /// are offered to both.
  template <class Window>
  KOKKOS_FORCEINLINE_FUNCTION void pass(const Window& window, int s, int component, int first_point, int point_count) {
    const Stretch* stretch = scratch_.stretches + s;
    const bool is_last = s + 1 == scratch_.stretch_count;
    const int begin = Survey::place_of(stretch->first_sample - 1, count_) + 1;
    const int own_begin = s > 0 ? Survey::place_of(stretch->first_sample, count_) : 0;
    const int own_end = is_last ? count_ : Survey::place_of(stretch[1].first_sample - 1, count_) + 1;
    const int end = is_last ? count_ : Survey::place_of(stretch[1].first_sample, count_);
    const bool lists_strays = component == 0 && first_point == 0;
    const Span cells = stretch->cells;
    const WindowOutlet<Window, Source::may_exceed_scratch> outlet{job_.target, window, job_.halo.around(cells), first_point, point_count, component};
    const unsigned nodal = job_.target.rules[component].nodal;

    window.clear(team_);
    team_.team_barrier();
    for (int place = begin + team_.team_rank(); place < end; place += team_.team_size()) {
      const Found found = find(place);
      Located located;
      if (!read(found, located)) continue;
      const Care care = care_for(found, located.cell);
      if (care == Care::None) continue;
      if (care == Care::Windows && place < own_begin && stretch[-1].cells.holds<dimensions>(located.cell)) continue;
      if (care == Care::Windows && cells.holds<dimensions>(located.cell)) {
        source_.all_terms(job_, list_of(found), {found.index, found.particle, component, nodal}, located, team_.team_rank(), outlet);
      } else if (lists_strays && place < own_end) {
        batch_.strays[first_ + scratch_fetch_add(&scratch_.stray_count, 1)] = static_cast<std::uint16_t>(place);
      }
    }
    team_.team_barrier();
    flush(window, outlet.span, component, first_point, point_count);
  }

  /// In an exclusive bin, only points that fold onto others need atomics, so those wait for a second round.
  template <class Window>
  KOKKOS_FORCEINLINE_FUNCTION void flush(const Window& window, const Span& span, int component, int first_point, int point_count) {
    const bool is_exclusive = IsBinned && bins_.is_exclusive;
    for (int round = 0; round < (is_exclusive ? 2 : 1); ++round) {
      for (int n = team_.team_rank(); n < point_count; n += team_.team_size()) {
        const auto sum = window.sum_at(n);
        if (is_nothing(sum)) continue;
        const auto address = job_.target.address_of(span.point_at(first_point + n), component, -1);
        if (is_exclusive && address.is_folded != (round == 1)) continue;
        job_.target.add_at(address, sum, is_exclusive && round == 0 ? Access::Exclusive : Access::Shared);
      }
      team_.team_barrier();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void deposit_strays(int count) {
    const int shares = Kokkos::clamp(4 * (team_.team_size() - 1) / Kokkos::max(count, 1), 1, int{Source::shares});
    for (int n = team_.team_rank(); n < count * shares; n += team_.team_size()) {
      const Found found = find(count == count_ ? n / shares : batch_.strays[first_ + n / shares]);
      Located located{};
      if (!read(found, located) || care_for(found, located.cell) == Care::None) continue;
      for (int component = 0; component < job_.target.components; ++component) {
        DirectOutlet outlet{job_.target, component, found.particle};
        source_.some_terms(job_, list_of(found), request_for(found, component), located, n % shares, shares, outlet);
      }
    }
  }

  const Team& team_;
  TileScratch& scratch_;
  const Source& source_;
  const Job& job_;
  const Batch& batch_;
  const Bins& bins_;
  int list_ = 0;
  int first_ = 0;  // in the batch, or among the binned particles
  int count_ = 0;
};

template <class Source, bool IsBinned>
struct TileKernel {
  using Scratch = TileScratch;
  Source source;
  Job job;
  Batch batch;
  Bins bins;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Scratch& scratch) const {
    TileTeam<Source, Team, IsBinned> worker(team, scratch, source, job, batch, bins);
    if constexpr (!IsBinned) {
      worker.take_run(team.league_rank());
    } else if (bins.bin_count == nullptr || team.league_rank() < *bins.bin_count) {
      worker.take_bin(bins.bins[team.league_rank()]);
    }
  }
};

}  // namespace SameSum::Impl
