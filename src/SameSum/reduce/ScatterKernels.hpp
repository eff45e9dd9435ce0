#pragma once

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/exact/DenseAccount.hpp"
#include "SameSum/exact/ScratchWindow.hpp"
#include "SameSum/reduce/ScatterEngine.hpp"
#include "SameSum/support/Bins.hpp"

namespace SameSum::Impl {

/// Fixed indices are sorted into groups of this many bins, which fit one window.
inline constexpr int group_shift = page_shift + 1;

struct Indices {
  Array array;
  std::int64_t bins;

  /// Negative, after a report, if it is out of range.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t checked(const Pages& pages, std::int64_t item) const {
    const std::int64_t bin = array.is_wide     ? read_once(&array.at<std::int64_t>(item))
                             : array.is_signed ? std::int64_t{read_once(&array.at<std::int32_t>(item))}
                                               : std::int64_t{read_once(&array.at<std::uint32_t>(item))};
    if (bin >= 0 && bin < bins) [[likely]]
      return bin;
    pages.report(
        {1,
         0,
         item,
         {array.is_signed ? static_cast<double>(bin) : static_cast<double>(static_cast<std::uint64_t>(bin)), 0, 0}});
    return -1;
  }
};

struct Scatter {
  Pages pages;
  Array values;
  bool is_plain;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double value(std::int64_t item, int column) const {
    return values.is_wide ? read_once(&values.at<double>(item, column))
                          : widened(read_once(&values.at<float>(item, column)));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint32_t account(std::int64_t bin, int column) const {
    return static_cast<std::uint32_t>((bin >> page_shift) * values.columns + column);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t bin, int column, double term) const {
    if (is_nothing(term)) return;
    if (is_plain) return pages.add_plain(account(bin, column), bin & (page_points - 1), term, Access::Shared);
    pages.add_term(account(bin, column), bin & (page_points - 1), term, Access::Shared);
  }
  template <int Words>
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t bin, int column, const Scaled<Words>& sum,
                                       Access access = Access::Shared) const {
    if (!is_nothing(sum)) pages.add(account(bin, column), bin & (page_points - 1), sum, access);
  }
  SAMESUM_OUT_OF_LINE void spill(std::int64_t bin, int column, double term) const { add(bin, column, term); }
};

struct ScatterDirectly {
  Scatter scatter;
  Indices indices;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t bin = indices.checked(scatter.pages, item);
    for (int column = 0; bin >= 0 && column < scatter.values.columns; ++column)
      scatter.add(bin, column, scatter.value(item, column));
  }
};

/// Items in the order of their groups.
struct SortedItems {
  const Bin* bins;  // null if the items are taken as they come, which needs all bins to fit one window
  const int* items;
  const std::uint16_t* places;  // in the group
};

/// A team sums some items in scratch memory.
struct ScatterThroughWindows {
  static constexpr int threads = 256;
  static constexpr int headroom = 22;
  static constexpr int window_words = 9600;
  using Window = ScratchWindow<window_words, 5, headroom>;
  static constexpr int most_bins = Window::capacity;
  struct Scratch {
    alignas(8) std::uint32_t words[window_words];
    ExponentTally exponents;
  };

  Scatter scatter;
  Indices indices;
  SortedItems sorted;
  std::int64_t items_per_team;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Scratch& scratch) const {
    Share share{team.league_rank() * items_per_team, 0, 0, static_cast<int>(indices.bins)};
    share.last = Kokkos::min(share.first + items_per_team, scatter.values.rows);
    if (sorted.bins != nullptr) {
      const Bin bin = sorted.bins[team.league_rank()];
      share = {bin.first, std::int64_t{bin.first} + bin.count, std::int64_t{bin.key} << group_shift, 1 << group_shift};
    }
    for (int column = 0; column < scatter.values.columns; ++column) {
      if (scatter.is_plain) {
        sum(team, PlainWindow<window_words>(scratch.words), share, column);
        continue;
      }
      if (team.team_rank() == 0) scratch.exponents = {};
      team.team_barrier();
      for (int sample = team.team_rank(); sample < ExponentTally::samples; sample += team.team_size()) {
        ExponentTally tally{};
        tally.note(
            scatter.value(item_at(share.first + sample * (share.last - share.first) / ExponentTally::samples), column));
        tally.add_to(scratch.exponents);
      }
      team.team_barrier();
      constexpr int room_above = 8;
      sum(team, Window(scratch.words, scratch.exponents.top + room_above), share, column);
    }
  }

 private:
  struct Share {
    std::int64_t first;
    std::int64_t last;
    std::int64_t first_bin;
    int points;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t item_at(std::int64_t place) const {
    return sorted.bins != nullptr ? sorted.items[place] : place;
  }

  template <class Team, class AnyWindow>
  KOKKOS_FORCEINLINE_FUNCTION void sum(const Team& team, const AnyWindow& window, const Share& share,
                                       int column) const {
    window.clear(team, share.points);
    team.team_barrier();
    for (std::int64_t place = share.first + team.team_rank(); place < share.last; place += team.team_size()) {
      const double term = scatter.value(item_at(place), column);
      const auto point =
          sorted.bins != nullptr ? sorted.places[place] : static_cast<int>(indices.checked(scatter.pages, place));
      if (point < 0) continue;
      if (window.holds(term)) [[likely]] {
        window.add(point, term);
      } else {
        scatter.spill(share.first_bin + point, column, term);
      }
    }
    team.team_barrier();
    for (int point = team.team_rank(); point < share.points; point += team.team_size())
      scatter.add(share.first_bin + point, column, window.sum_at(point));
    team.team_barrier();
  }
};

struct CopyIndices {
  Pages pages;
  Indices indices;
  std::int64_t* copies;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const { copies[item] = indices.checked(pages, item); }
};

struct CountGroups {
  Pages pages;
  Indices indices;
  KeyCounters counters;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    if (const std::int64_t bin = indices.checked(pages, item); bin >= 0)
      Kokkos::atomic_inc(counters.of(bin >> group_shift));
  }
};

struct FillGroups {
  Pages pages;
  Indices indices;
  KeyCounters next_place;
  int* items;
  std::uint16_t* places;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t bin = indices.checked(pages, item);
    const int place = Kokkos::atomic_fetch_add(next_place.of(bin >> group_shift), 1);
    items[place] = static_cast<int>(item);
    places[place] = static_cast<std::uint16_t>(bin & ((1 << group_shift) - 1));
  }
};

template <class T>
struct RoundBins {
  static constexpr int threads = 128;
  Pages pages;
  Array target;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const std::uint32_t account = pages.opened[team.league_rank()];
    const std::uint64_t limbs = pages.limb_masks[account];
    const std::int64_t first_bin = account / target.columns << page_shift;
    const auto column = static_cast<int>(account % target.columns);
    const DenseAccount dense(pages, account, limbs);
    for (int offset = team.team_rank(); offset < page_points && first_bin + offset < target.rows;
         offset += team.team_size()) {
      T& value = target.at<T>(first_bin + offset, column);
      const T old = value;
      const Estimate<T> estimate = dense.estimate(old, offset);
      value = dense.is_dense() && estimate.is_certain() ? estimate.low : round_slowly(old, account, limbs, offset);
    }
    close_account(team, pages, account, limbs);
  }

 private:
  [[nodiscard]] SAMESUM_OUT_OF_LINE T round_slowly(T old, std::uint32_t account, std::uint64_t limbs,
                                                   int offset) const {
    return settled(old, limbs,
                   [&](int limb, const auto& visit) { visit(pages.page(pages.entry(account, limb))[offset]); });
  }
};

}  // namespace SameSum::Impl
