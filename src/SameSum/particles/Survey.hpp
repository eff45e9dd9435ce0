#pragma once

#include "SameSum/particles/Lists.hpp"

// A team looks at a sample of its run, and cuts the run into stretches whose particles fit one window each. That
// serves particles grouped by cell or by tiles of any shape, with no pass over all of them. Since the sums are
// exact, a poor guess costs time and never a bit.
namespace SameSum::Impl {

/// The least block that holds some cells.
struct Bounds {
  Point lo;
  Point hi;

  static KOKKOS_FUNCTION Bounds none() {
    return {{{1 << 30, 1 << 30, 1 << 30}}, {{-(1 << 30), -(1 << 30), -(1 << 30)}}};
  }
  [[nodiscard]] KOKKOS_FUNCTION bool is_empty() const { return hi[0] < lo[0]; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bounds joined(const Bounds& other) const {
    Bounds both{};
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      both.lo[d] = Kokkos::min(lo[d], other.lo[d]);
      both.hi[d] = Kokkos::max(hi[d], other.hi[d]);
    }
    return both;
  }
};

/// Places in a run. Those between two stretches' samples are offered to both, so each begins before the last ends.
struct Stretch {
  Span cells;  // empty if its particles are too scattered for a window
  int begin;
  int end;
};

class Survey {
 public:
  static constexpr int samples = 128;
  static constexpr int max_stretches = 18;

  struct Notes {
    Bounds sample[samples];
    Bounds group[samples / 8];
  };

  /// Which particle of a run is sample `s`. It is jittered, or it would fall in step with rows of cells.
  static KOKKOS_FORCEINLINE_FUNCTION int place_of(int s, int run_count) {
    const int stride = (run_count + samples - 1) / samples;
    const int jitter = static_cast<int>(((static_cast<unsigned>(s * s) * 0x9e3779b1U) >> 16U) * stride >> 16U);
    return Kokkos::min(s * stride + jitter, run_count);
  }

  KOKKOS_FUNCTION Survey(Notes& notes, const Halo& halo, const Point& block, int max_points)
      : notes_(notes), block_(block), least_(halo.around({{}, {{1, 1, 1}}}).extent), max_points_(max_points) {}

  /// After all samples are noted. Returns the number of stretches, to the first thread.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int cut(const Team& team, int run_count, Stretch* stretches) const {
    for (int g = team.team_rank(); g < samples / 8; g += team.team_size()) {
      Bounds bounds = Bounds::none();
      for (int s = 8 * g; s < 8 * g + 8; ++s) bounds = bounds.joined(notes_.sample[s]);
      notes_.group[g] = bounds;
    }
    team.team_barrier();
    if (team.team_rank() != 0) return 0;

    const int stride = (run_count + samples - 1) / samples;
    const int used = (run_count + stride - 1) / stride;
    int count = 0;
    bool has_long = false;
    for (int s = 0, short_in_a_row = 0; s < used; ++count) {
      const int first = s;
      const bool gives_up = count == max_stretches - 1 || short_in_a_row == 4;
      const Bounds bounds = gives_up ? Bounds::none() : extend(s, used);
      if (gives_up) s = used;
      const bool is_long = !gives_up && (s - first >= 6 || s - first == used);
      const bool pays = !bounds.is_empty() && (s - first + 1) * stride >= 24;
      stretches[count] = {pays ? widened(bounds, is_long) : Span{},
                          first > 0 ? Kokkos::min(place_of(first - 1, run_count) + 1, run_count) : 0,
                          s < used ? place_of(s, run_count) : run_count};
      short_in_a_row = is_long ? 0 : short_in_a_row + 1;
      has_long = has_long || is_long;
    }
    return has_long ? count : 0;
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool fits(const Bounds& bounds) const {
    if (bounds.is_empty()) return true;
    float points = 1;
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) points *= static_cast<float>(bounds.hi[d] - bounds.lo[d] + least_[d]);
    return points <= static_cast<float>(max_points_);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_aligned(const Bounds& bounds) const {
    int misaligned = 0;
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) misaligned |= (bounds.lo[d] | (bounds.hi[d] + 1)) & (block_[d] - 1);
    return misaligned == 0 && !bounds.is_empty();
  }

  /// Advances `s` past as many samples as fit one window, and at least one. A lone sample that does not is left out.
  KOKKOS_FORCEINLINE_FUNCTION Bounds extend(int& s, int used) const {
    Bounds bounds = Bounds::none();
    Bounds aligned = bounds;
    int aligned_until = 0;
    for (const int first = s; s < used;) {
      if (const Bounds with_group = bounds.joined(notes_.group[s / 8]);
          s % 8 == 0 && fits(with_group) && (!is_aligned(bounds) || is_aligned(with_group))) {
        bounds = with_group;
        s = Kokkos::min(s + 8, used);
      } else if (const Bounds with_one = bounds.joined(notes_.sample[s]); fits(with_one)) {
        bounds = with_one;
        ++s;
      } else if (s == first || (s + 1 < used && fits(bounds.joined(notes_.sample[s + 1])) &&
                                !fits(notes_.sample[s].joined(notes_.sample[s + 1])))) {
        ++s;
      } else if (aligned_until + 8 > s && aligned_until > first) {
        // The first few particles of the next tile are better left to its own window.
        s = aligned_until;
        return aligned;
      } else {
        break;
      }
      if (is_aligned(bounds)) {
        aligned = bounds;
        aligned_until = s;
      }
    }
    return bounds;
  }

  /// Makes room for the particles that the samples missed. Hosts' tiles are often whole blocks, so sides that nearly
  /// fill blocks do so. Unless all then do, spare room goes to one more layer of cells.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Span widened(Bounds bounds, bool has_many_samples) const {
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      Bounds whole = bounds;
      const int last = block_[d] - 1;
      if (!has_many_samples || (bounds.lo[d] & last) != last) whole.lo[d] &= ~last;
      if (!has_many_samples || (bounds.hi[d] & last) != 0) whole.hi[d] |= last;
      if ((!has_many_samples || 2 * (bounds.hi[d] - bounds.lo[d]) >= last) && fits(whole)) bounds = whole;
    }
    const bool needs_margin = !is_aligned(bounds);
    Span cells{};
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      // A side that lies one cell past a block has its layer already.
      Bounds wider = bounds;
      wider.lo[d] -= ((bounds.lo[d] + 1) & (block_[d] - 1)) != 0 ? 1 : 0;
      wider.hi[d] += (bounds.hi[d] & (block_[d] - 1)) != 0 ? 1 : 0;
      if (needs_margin && fits(wider)) bounds = wider;
      cells.lo[d] = bounds.lo[d];
      cells.extent[d] = bounds.hi[d] - bounds.lo[d] + 1;
    }
    return cells;
  }

  Notes& notes_;
  Point block_;
  Point least_;  // the window of one cell
  int max_points_;
};

}  // namespace SameSum::Impl
