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

  static KOKKOS_FUNCTION Bounds none() { return {{{1 << 30, 1 << 30, 1 << 30}}, {{-(1 << 30), -(1 << 30), -(1 << 30)}}}; }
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

struct Stretch {
  Span cells;  // empty if its particles are too scattered for a window
  int first_sample;
};

class Survey {
 public:
  static constexpr int samples = 256;
  static constexpr int max_stretches = 24;

  struct Notes {
    Bounds sample[samples];
    Bounds group[samples / 8];
  };

  /// Which particle of a run is sample `s`. It is jittered, or it would fall in step with rows of cells.
  static KOKKOS_FORCEINLINE_FUNCTION int place_of(int s, int run_count) {
    if (s < 0) return -1;
    const int stride = (run_count + samples - 1) / samples;
    const int jitter = static_cast<int>(((static_cast<unsigned>(s * s) * 0x9e3779b1U) >> 16U) * stride >> 16U);
    return Kokkos::min(s * stride + jitter, run_count);
  }

  KOKKOS_FUNCTION Survey(Notes& notes, const Halo& halo, int dimensions, int max_points)
      : notes_(notes), halo_(halo), dimensions_(dimensions), max_points_(max_points) {}

  /// After all samples are noted. The stretches end with one that marks the end. Returns their number, to one thread.
  template <class Team>
  KOKKOS_FUNCTION int cut(const Team& team, int run_count, Stretch* stretches) const {
    for (int g = team.team_rank(); g < samples / 8; g += team.team_size()) {
      Bounds bounds = Bounds::none();
      for (int s = 8 * g; s < 8 * g + 8; ++s) bounds = bounds.joined(typical(s));
      notes_.group[g] = bounds;
    }
    team.team_barrier();
    if (team.team_rank() != 0) return 0;

    const int stride = (run_count + samples - 1) / samples;
    const int used = (run_count + stride - 1) / stride;
    int count = 0;
    int scattered = 0;
    for (int s = 0; s < used; ++count) {
      stretches[count] = {{}, s};
      if (count == max_stretches - 1 || scattered >= 4) {
        ++count;
        break;
      }
      const int first = s;
      const Bounds bounds = extend(s, used);
      const bool pays = !bounds.is_empty() && (s - first >= 6 || s - first == used) && (s - first) * stride >= 24;
      if (pays) stretches[count].cells = with_margin(bounds);
      scattered = pays ? 0 : scattered + 1;
    }
    stretches[count] = {{}, samples};
    return count;
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool fits(const Bounds& bounds) const {
    if (bounds.is_empty()) return true;
    int points = 1;
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      constexpr int too_many = 1 << 15;
      const int cells = Kokkos::min(bounds.hi[d] - bounds.lo[d], too_many) + 1;
      points = Kokkos::min(points * (cells + halo_.below[d] + halo_.above[d]), too_many);
    }
    return points <= max_points_;
  }

  /// A sample, unless it lies far from two neighbours that agree.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bounds typical(int s) const {
    const Bounds& sample = notes_.sample[s];
    if (s == 0 || s == samples - 1) return sample;
    const Bounds& before = notes_.sample[s - 1];
    const Bounds& after = notes_.sample[s + 1];
    const bool is_lone = !fits(sample.joined(before)) && !fits(sample.joined(after)) && fits(before.joined(after));
    return is_lone ? Bounds::none() : sample;
  }

  /// Advances `s` past as many samples as fit one window, and at least one.
  KOKKOS_FUNCTION Bounds extend(int& s, int used) const {
    const int first = s;
    Bounds bounds = Bounds::none();
    while (s < used) {
      if (s % 8 == 0 && fits(bounds.joined(notes_.group[s / 8]))) {
        bounds = bounds.joined(notes_.group[s / 8]);
        s = Kokkos::min(s + 8, used);
      } else if (fits(bounds.joined(notes_.sample[s]))) {
        bounds = bounds.joined(notes_.sample[s++]);
      } else if (s == first || typical(s).is_empty()) {
        ++s;
      } else {
        break;
      }
    }
    return bounds;
  }

  /// Spare room goes to one more layer of cells, for the particles that the sample missed.
  [[nodiscard]] KOKKOS_FUNCTION Span with_margin(Bounds bounds) const {
    Span cells{};
    SAMESUM_UNROLL
    for (int d = 0; d < 3; ++d) {
      Bounds wider = bounds;
      --wider.lo[d];
      ++wider.hi[d];
      if (d < dimensions_ && fits(wider)) bounds = wider;
      cells.lo[d] = bounds.lo[d];
      cells.extent[d] = bounds.hi[d] - bounds.lo[d] + 1;
    }
    return cells;
  }

  Notes& notes_;
  const Halo& halo_;
  int dimensions_;
  int max_points_;
};

}  // namespace SameSum::Impl
