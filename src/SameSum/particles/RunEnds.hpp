#pragma once

#include <Kokkos_Core.hpp>

namespace SameSum::Impl {

/// Moves the ends of a run to where the particles change block, so that two teams do not both flush one tile.
/// The teams on both sides of an end look at the same particles, and so agree. An end moves by at most a quarter of
/// a run's length.
class RunEnds {
 public:
  static constexpr int samples = 64;  // around each end

  struct Notes {
    unsigned key[2][samples];
    int nearest[2];  // change among the samples: its distance from the end, above its number
    int shift[2];
  };

  /// Where an end lies in its list, unless it must stay.
  struct End {
    std::int64_t place;
    bool may_move;
  };

  /// Leaves each end's move in `notes.shift`. `key_at(i)` is the same for the particles of one block.
  template <class Team, class KeyAt>
  static KOKKOS_FORCEINLINE_FUNCTION void find(const Team& team, Notes& notes, const End& low, const End& high,
                                               std::int64_t list_size, int run_length, const KeyAt& key_at) {
    constexpr int none = 1 << 30;
    const int stride = run_length / (2 * samples);
    const auto for_each_sample = [&](const auto& visit) {
      for (int n = team.team_rank(); n < 2 * samples; n += team.team_size()) {
        const End& end = n < samples ? low : high;
        if (end.may_move)
          visit(n / samples, n % samples,
                [&](int shift) { return key_at(Kokkos::min(end.place + shift, list_size - 1)); });
      }
      team.team_barrier();
    };
    const auto shift_of = [&](int sample) { return (sample - samples / 2) * stride; };

    for (int side = team.team_rank(); side < 2; side += team.team_size())
      notes.nearest[side] = notes.shift[side] = none;
    for_each_sample([&](int side, int s, const auto& key) { notes.key[side][s] = key(shift_of(s)); });
    for_each_sample([&](int side, int s, const auto& /*key*/) {
      // A change must last, or a particle that has drifted would pass for one.
      const unsigned* keys = notes.key[side] + s;
      if (s > 0 && s + 2 < samples && keys[-1] == keys[0] && keys[0] != keys[1] && keys[1] == keys[2])
        Kokkos::atomic_min(&notes.nearest[side], Kokkos::abs(2 * s + 1 - samples) * samples + s);
    });
    for_each_sample([&](int side, int step, const auto& key) {
      const int before = notes.nearest[side] % samples;
      const int shift = shift_of(before) + 1 + step;
      if (notes.nearest[side] != none && step < stride && key(shift) == notes.key[side][before + 1])
        Kokkos::atomic_min(&notes.shift[side], shift);
    });
    for (int side = team.team_rank(); side < 2; side += team.team_size())
      if (notes.shift[side] == none) notes.shift[side] = 0;
    team.team_barrier();
  }
};

}  // namespace SameSum::Impl
