#pragma once

#include "SameSum/particles/Lists.hpp"
#include "SameSum/particles/Particles.hpp"

// Reading the user's particles, and finding their cells.
namespace SameSum::Impl {

template <class List>
inline constexpr bool has_cell_positions =
    std::is_same_v<std::remove_cvref_t<decltype(ParticleTraits<List>::position(std::declval<const List&>(), 0, 0))>,
                   CellPosition>;

/// A position in space, or a CellPosition as cells from the domain's corner.
template <class List>
KOKKOS_FORCEINLINE_FUNCTION double raw_position(const Frame& frame, const List& list, std::int64_t i, int d) {
  const auto position = ParticleTraits<List>::position(list, i, d);
  if constexpr (has_cell_positions<List>) {
    const auto cell = static_cast<double>(std::int64_t{position.cell} - frame.first_index[d]);
    const auto sum = static_cast<double>(Strict(cell) + Strict(position.offset));
    // An offset just below 1 must not round into the next cell.
    const bool spills = position.offset < 1 && sum == cell + 1;
    return spills ? Kokkos::bit_cast<double>(Kokkos::bit_cast<std::int64_t>(sum) + (sum > 0 ? -1 : 1)) : sum;
  } else {
    return widened(position);
  }
}

/// False, after a report, if the position is not near the domain.
template <int Dim>
KOKKOS_FORCEINLINE_FUNCTION bool locate_or_report(const Target& target, const double (&raw)[3], bool is_in_cells,
                                                  std::int64_t particle, Located& located) {
  const Frame& frame = target.frame;
  bool is_near = true;
  located = {};
  SAMESUM_UNROLL
  for (int d = 0; d < Dim; ++d) {
    const double u = is_in_cells ? raw[d] : frame.coordinate<Strict>(d, raw[d]);
    is_near &= frame.is_near(d, u);
    located.u[d] = u;
    located.cell[d] = floor_to_int(u);
  }
  if (!is_near) [[unlikely]]
    target.report(OutsideDomain, particle, 0, raw[0], raw[1], raw[2]);
  return is_near;
}

/// What locate_or_report would find, if the cell turns out to lie near the domain and below its top. False for a NaN.
template <int Dim>
KOKKOS_FORCEINLINE_FUNCTION bool glance_at(const Frame& frame, const double (&raw)[3], bool is_in_cells,
                                           Located& located) {
  located = {};
  bool is_number = true;
  SAMESUM_UNROLL
  for (int d = 0; d < Dim; ++d) {
    const double u = is_in_cells ? raw[d] : frame.unclamped<Strict>(d, raw[d]);
    located.cell[d] = floor_to_int(u);
    located.u[d] = u;
    is_number &= !Kokkos::isnan(u);
  }
  return is_number;
}

/// What the inner loop loads for a particle. It does so one particle ahead, to hide the wait for memory.
struct Loaded {
  double raw[3];
  double weight;
  bool is_active;
};

template <int Dim, class List>
KOKKOS_FORCEINLINE_FUNCTION Loaded load_position(const Frame& frame, const List& list, std::int64_t i) {
  Loaded loaded{{}, 0, is_active(list, i)};
  SAMESUM_UNROLL
  for (int d = 0; d < Dim; ++d)
    if (loaded.is_active) loaded.raw[d] = raw_position(frame, list, i, d);
  return loaded;
}

/// One component of a list's particles from `first` on, as a list itself.
template <class List>
struct ListFrom {
  const List* list;
  std::int64_t first;
  int component;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_active(std::int64_t n) const {
    return Impl::is_active(*list, first + n);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto position(std::int64_t n, int d) const {
    return ParticleTraits<List>::position(*list, first + n, d);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto weight(std::int64_t n) const {
    return ParticleTraits<List>::weight(*list, first + n, component);
  }
};

template <class List>
struct SliceOf {
  using type = ListFrom<List>;
  static KOKKOS_FORCEINLINE_FUNCTION type from(const List& list, std::int64_t first, int component) {
    return {&list, first, component};
  }
};

template <class Position, class Weight, class Space>
struct SliceOf<Particles<Position, Weight, Space>> {
  using List = Particles<Position, Weight, Space>;
  using type = typename List::Slice;
  static KOKKOS_FORCEINLINE_FUNCTION type from(const List& list, std::int64_t first, int component) {
    return list.slice(first, component);
  }
};

/// The part of a source that reads positions.
template <int Dim, class ParticleList>
struct PositionReader {
  using List = ParticleList;
  static constexpr int dimensions = Dim;

  /// False for a particle that is masked out, or far from the domain, which is reported.
  KOKKOS_FORCEINLINE_FUNCTION bool read(const Target& target, const List& list, std::int64_t i, std::int64_t particle,
                                        Located& located) const {
    const Loaded loaded = load_position<Dim>(target.frame, list, i);
    return loaded.is_active && locate_or_report<Dim>(target, loaded.raw, has_cell_positions<List>, particle, located);
  }

  static KOKKOS_FORCEINLINE_FUNCTION bool is_in_cells() { return has_cell_positions<List>; }
};

/// The particle that a source is asked for.
struct Request {
  std::int64_t index;     // in its list
  std::int64_t particle;  // in the call
  int component;
  unsigned nodal;
};

template <class List>
struct RequestCursor {
  const List* list;
  Request first;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Request request(int n) const {
    return {first.index + n, first.particle + n, first.component, first.nodal};
  }
};

}  // namespace SameSum::Impl
