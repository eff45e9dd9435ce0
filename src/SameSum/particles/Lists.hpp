#pragma once

#include "SameSum/particles/Target.hpp"
#include "SameSum/support/Bins.hpp"

// The particles of one call, numbered through all its lists, and cut into runs that one team takes.
namespace SameSum::Impl {

inline constexpr int max_run_length = 1 << 13;

struct ListHeader {
  std::int64_t first_particle;
  std::int64_t first_run;
  Span cells;  // where its particles may lie
  int box;     // negative if they may be in any of this rank's boxes
  int padding;
};

/// A particle's position in cells, and its cell.
struct Located {
  Point cell;
  double u[3];
};

struct Run {
  int list;
  int count;
  std::int64_t first_particle;
};

/// What a particle needs.
enum class Care {
  None,     // it is masked out, or was reported
  Windows,  // its terms may be summed before they are checked
  EachTerm,
};

struct Lists {
  const ListHeader* headers;  // with one more at the end
  const char* objects;        // the user's lists
  std::int64_t object_stride;
  int count;
  int run_length;
  bool checks_foreign_cells;
  bool checks_holes;

  template <class List>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const List& object(int list) const {
    return *reinterpret_cast<const List*>(objects + list * object_stride);
  }

  [[nodiscard]] KOKKOS_FUNCTION int list_with(std::int64_t ListHeader::*first, std::int64_t number) const {
    if (count <= 1) return 0;
    // Lists are often of about one size, and a good guess spares a device the wait for each step of the search.
    const float share = static_cast<float>(number) / static_cast<float>(headers[count].*first + 1);
    const int guess = Kokkos::min(static_cast<int>(share * static_cast<float>(count)), count - 1);
    if ((headers[guess].*first <= number) & (number < headers[guess + 1].*first)) return guess;
    int low = 0;
    for (int size = count; size > 1;) {
      const int half = size / 2;
      if (headers[low + half].*first <= number) low += half;
      size -= half;
    }
    return low;
  }

  [[nodiscard]] KOKKOS_FUNCTION Run run(std::int64_t number) const {
    const int list = list_with(&ListHeader::first_run, number);
    const std::int64_t first = headers[list].first_particle + (number - headers[list].first_run) * run_length;
    return {list, static_cast<int>(Kokkos::min<std::int64_t>(run_length, headers[list + 1].first_particle - first)),
            first};
  }

  /// Whether care_for can only answer Windows, for a cell within the list's own.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool trusts_own_cells() const {
    return !checks_foreign_cells && !checks_holes;
  }

  /// Whether a cell among the list's own is sure to get Windows from care_for.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_ordinary(const Target& target, const Point& cell) const {
    const int slot = Span{{}, target.frame.cells}.holds(cell) ? target.blocks.slot_of(cell) : -1;
    const int offset = target.blocks.offset_of(cell);
    return slot >= 0 && !(checks_foreign_cells && target.blocks.has(Foreign, slot, offset)) &&
           !(checks_holes && target.blocks.has(NearHole, slot, offset));
  }

  /// Reports a particle that is not where its list says. The cell must be near the domain.
  template <int Dim>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Care care_for(const Target& target, const ListHeader& header,
                                                          const Point& cell, std::int64_t particle) const {
    if (trusts_own_cells() && header.cells.holds<Dim>(cell)) [[likely]]
      return Care::Windows;
    return look_closer(target, header.cells, cell, particle, checks_foreign_cells, checks_holes);
  }

 private:
  static SAMESUM_OUT_OF_LINE Care look_closer(const Target& target, Span allowed, Point cell, std::int64_t particle,
                                              bool checks_foreign_cells, bool checks_holes) {
    bool is_allowed = true;
    for (int d = 0; d < 3; ++d) {
      const int period = target.frame.period[d];
      int distance = cell[d] - allowed.lo[d];
      if (period != 0 && (distance < 0 || distance >= allowed.extent[d]))
        distance = distance % period + (distance % period < 0 ? period : 0);
      is_allowed = is_allowed && distance >= 0 && distance < allowed.extent[d];
    }
    if (is_allowed) {
      const Point home = target.home_of(cell);
      const int slot = target.blocks.slot_of(home);
      const int offset = target.blocks.offset_of(home);
      if (slot >= 0 && !(checks_foreign_cells && target.blocks.has(Foreign, slot, offset)))
        return checks_holes && target.blocks.has(NearHole, slot, offset) ? Care::EachTerm : Care::Windows;
    }
    target.report(OutsideBox, particle, 0, cell[0], cell[1], cell[2]);
    return Care::None;
  }
};

/// Calls `visit(list, first, last)` for each list's part of the particles from `first` to `last`.
template <class Visit>
void for_each_list_part(const Lists& lists, std::int64_t first, std::int64_t last, const Visit& visit) {
  for (int list = lists.list_with(&ListHeader::first_particle, first); first < last; ++list) {
    const std::int64_t end = std::min(last, lists.headers[list + 1].first_particle);
    visit(list, first, end);
    first = end;
  }
}

/// How far from a particle's cell its terms can lie.
struct Halo {
  Point below;
  Point above;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Span around(const Span& cells) const {
    Span points = cells;
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      points.lo[d] -= below[d];
      points.extent[d] += below[d] + above[d];
    }
    return points;
  }
};

/// What every kernel over particles gets.
struct Job {
  Target target;
  Lists lists;
  Halo halo;
};

/// What a run leaves for binning.
struct Postponed {
  int first;  // where the run starts in its batch
  int count;
  bool is_whole_run;
};

/// Runs of particles that are processed together. Within it, particles are counted in 32 bits.
struct Batch {
  std::int64_t first_run;
  std::int64_t first_particle;
  int runs;
  int particles;
  int* strays;           // from each run's start: the places in it of particles that no window took
  Postponed* postponed;  // of each run; null if all particles are

  /// Calls `visit(particle)` for a run's postponed particles, with their numbers in the batch.
  template <class Team, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_postponed(const Team& team, const Run& run, const Visit& visit) const {
    const Postponed left = postponed != nullptr
                               ? postponed[team.league_rank()]
                               : Postponed{static_cast<int>(run.first_particle - first_particle), run.count, true};
    for (int n = team.team_rank(); n < left.count; n += team.team_size())
      visit(left.first + (left.is_whole_run ? n : strays[left.first + n]));
  }
};

/// Particles sorted by block.
struct Bins {
  int* particles;   // null when the batch is taken in its own order
  double* records;  // if given: for each of those particles, its position and then its weights
  const Bin* bins;
  const int* bin_count;  // null if each team has a bin
  bool is_exclusive;     // no two of these bins reach the same point
};

}  // namespace SameSum::Impl
