#pragma once

#include "SameSum/exact/Levels.hpp"
#include "SameSum/reduce/Recipe.hpp"
#include "SameSum/support/InstanceScratch.hpp"

namespace SameSum::Impl {

/// A whole sum on a device, in one launch. Each team adds its share to the totals, and the last hands them over.
template <class Source>
struct SumKernel {
  using Item = typename Source::Item;
  using Value = typename Recipe<Item>::Value;
  static constexpr int parts = Recipe<Item>::parts;
  static_assert(parts <= 32, "SameSum::sum: on a device, a value can have at most 32 parts");
  static constexpr int threads = 256;
  static constexpr int teams_per_processor = parts > 1 ? 2 : 4;
  static constexpr int group = 32;  // threads that share a chunk

  struct Totals {
    int teams_done;
    WideSum sum[parts];
  };
  struct Scratch {
    WideSum sum[parts];
    int first_word;
    int last_word;
    bool is_last;
  };

  Source source;
  std::int64_t chunks;
  Totals* totals;
  WideSum* unrounded;  // one of these two is given
  Value* rounded;

  /// For each of so many `sums` that run at once. The second bound keeps a team's words within their room.
  template <class Exec>
  static std::int64_t teams_for(const Exec& exec, std::int64_t chunks, std::int64_t sums) {
    const std::int64_t resident = exec.concurrency() / (8 * threads) * teams_per_processor;
    return std::max(std::min((chunks * group + threads - 1) / threads, resident / sums), 1 + (chunks >> 17U));
  }

  template <class Exec>
  static void launch(const char* label, const Exec& exec, InstanceScratch<Exec>& scratch, const Source& source,
                     WideSum* unrounded, Value* rounded) {
    const std::int64_t chunks = source.chunks();
    for_each_team<threads, teams_per_processor>(
        label, exec, teams_for(exec, chunks, 1),
        SumKernel{source, chunks, static_cast<Totals*>(scratch.zeros(sizeof(Totals))), unrounded, rounded});
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, Scratch& scratch) const {
    for_each_word(team, [&](int part, int w) { scratch.sum[part].word[w] = 0; });
    team.team_barrier();
    add_share(team, scratch);
    team.team_barrier();
    if (team.league_size() > 1) {
      for_each_word(team, [&](int part, int w) {
        const std::int64_t word = scratch.sum[part].relieved(w);
        if (word == 0) return;
        Kokkos::atomic_add(totals->sum[part].word + w, word);
        Kokkos::memory_fence();
      });
      team.team_barrier();
    }
    if (team.team_rank() == 0) {
      scratch.is_last =
          team.league_size() == 1 || Kokkos::atomic_fetch_add(&totals->teams_done, 1) + 1 == team.league_size();
      scratch.first_word = WideSum::number_words;
      scratch.last_word = -1;
    }
    team.team_barrier();
    if (scratch.is_last) hand_over(team, scratch);
  }

 private:
  static constexpr int depth = sizeof(Item) <= 8 ? 8 : sizeof(Item) <= 16 ? 4 : 2;  // loads in flight

  template <class Team, class Visit>
  static KOKKOS_FORCEINLINE_FUNCTION void for_each_word(const Team& team, const Visit& visit) {
    SAMESUM_KEEP_LOOP
    for (int n = team.team_rank(); n < parts * WideSum::words; n += threads)
      visit(n / WideSum::words, n % WideSum::words);
  }

  /// `left` is how far the chunk goes on from the first of these items.
  template <class PartLevels>
  static KOKKOS_FORCEINLINE_FUNCTION void add_rows(const RoomFor<Item>* items, int part, int left, PartLevels& levels,
                                                   WideSum& sum) {
    constexpr int count = Recipe<Item>::count;
    double batch[batch_length_for<Item>(depth * count)];
    SAMESUM_UNROLL
    for (int n = 0; n < depth * count; ++n) put_in_batch(items[n / count].value, part, n % count, batch, n);
    if (left <= (depth - 1) * group) [[unlikely]] {
      SAMESUM_UNROLL
      for (int n = 0; n < depth * count; ++n)
        if (left <= n / count * group) clear_in_batch<Item>(batch, n);
    }
    if constexpr (Recipe<Item>::has_factors) {
      levels.add_products(batch, sum);
    } else {
      levels.add(batch, sum);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_share(const Team& team, Scratch& scratch) const {
    constexpr int groups = threads / group;
    Levels<Strict, 1, parts <= 2 ? 8 : 4> levels[parts];
    const std::int64_t step = std::int64_t{team.league_size()} * groups;
    SAMESUM_KEEP_LOOP
    for (std::int64_t number = std::int64_t{team.league_rank()} * groups + team.team_rank() / group; number < chunks;
         number += step) {
      const auto chunk = source.chunk(number);

      SAMESUM_KEEP_LOOP
      for (int done = 0; done < chunk.count; done += group * depth) {
        const int first = done + team.team_rank() % group;
        RoomFor<Item> items[depth];
        SAMESUM_UNROLL
        for (int row = 0; row < depth; ++row)
          if (first + row * group < chunk.count) items[row].value = chunk(first + row * group);
        SAMESUM_UNROLL
        for (int part = 0; part < parts; ++part)
          add_rows(items, part, chunk.count - first, levels[part], scratch.sum[part]);
      }
    }
    SAMESUM_UNROLL
    for (int part = 0; part < parts; ++part) levels[part].flush(scratch.sum[part]);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void hand_over(const Team& team, Scratch& scratch) const {
    if (team.team_rank() == 0) totals->teams_done = 0;
    for_each_word(team, [&](int part, int w) {
      std::int64_t& word = scratch.sum[part].word[w];
      if (team.league_size() > 1) word = Kokkos::atomic_exchange(totals->sum[part].word + w, std::int64_t{0});
      if (unrounded != nullptr) unrounded[part].word[w] = word;
      if (word == 0 || w >= WideSum::number_words) return;
      Kokkos::atomic_min(&scratch.first_word, w);
      Kokkos::atomic_max(&scratch.last_word, w);
    });
    if (rounded == nullptr) return;
    team.team_barrier();
    if (team.team_rank() != 0) return;
    *rounded = composed<Value>([&](auto zero, int part) {
      return scratch.sum[part].template rounded<decltype(zero)>(scratch.first_word, scratch.last_word);
    });
  }
};

}  // namespace SameSum::Impl
