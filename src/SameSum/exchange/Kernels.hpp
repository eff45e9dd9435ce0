#pragma once

#include <Kokkos_Core.hpp>

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/exchange/Places.hpp"
#include "SameSum/support/Spaces.hpp"

namespace SameSum::Impl {

/// One scalar of a block: its point, and its lane there.
struct Element {
  std::uint32_t lane, i, j, k;
};

template <class T>
struct Strided {
  T* corner;
  std::int64_t stride[3];

  KOKKOS_FUNCTION T& operator[](const Element& e) const {
    return corner[e.lane + e.i * stride[0] + e.j * stride[1] + e.k * stride[2]];
  }
};

/// A program's tables, bound to one operand and one buffer.
template <class T>
struct Bound {
  Operand operand;
  const Move* moves;
  const Place* terms;
  const Parcel* parcels;
  const std::int64_t* section_offsets;  // in bytes
  char* buffer;

  KOKKOS_FORCEINLINE_FUNCTION Strided<T> block_at(const Place& place, int component) const {
    Strided<T> block;
    if (place.holder >= 0) {
      const Patch patch = operand.patches[place.holder];
      block = {static_cast<T*>(patch.origin) + (operand.first_component + component) * patch.component_stride,
               {patch.stride[0], patch.stride[1], patch.stride[2]}};
    } else {
      const Parcel parcel = parcels[~place.holder];
      const std::int64_t row = std::int64_t{operand.lanes} * parcel.extent[0];
      const std::int64_t plane = row * parcel.extent[1];
      block = {reinterpret_cast<T*>(buffer + section_offsets[parcel.section]) +
                   parcel.first_point * operand.components * operand.lanes + component * plane * parcel.extent[2],
               {operand.lanes, row, plane}};
    }
    block.corner += place.at[0] * block.stride[0] + place.at[1] * block.stride[1] + place.at[2] * block.stride[2];
    return block;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t elements_of(const Move& move) const {
    return move.extent[0] * move.extent[1] * move.extent[2] * operand.lanes;
  }

  KOKKOS_FORCEINLINE_FUNCTION Element element_of(const Move& move, std::uint32_t number) const {
    const std::uint32_t lanes = operand.lanes;
    const std::uint32_t nx = move.extent[0];
    const std::uint32_t ny = move.extent[1];
    const std::uint32_t point = lanes == 1 ? number : number / lanes;
    const std::uint32_t row = point / nx;
    const std::uint32_t plane = row / ny;
    return {number - point * lanes, point - row * nx, row - plane * ny, plane};
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T after(Action action, T old, T term) {
  return action == Action::Add ? ieee_add(old, term) : action == Action::Copy ? term : static_cast<T>(-T{});
}

/// A point has one writer in a pass, so an atomic add gives the same bits as a plain one, and on CUDA it spares the
/// round trip of the old value. Its float form flushes subnormals, so floats go the plain way.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr bool adds_in_memory() {
#ifdef __CUDA_ARCH__
  return !std::is_same_v<T, float>;
#else
  return false;
#endif
}

/// Does a move's elements `first`, `first + step`, ..., `Count` of them. All loads precede the stores, to overlap.
template <int Count, bool IsAtomic, class T>
KOKKOS_FORCEINLINE_FUNCTION void move_elements(const Bound<T>& bound, const Move& move, const Strided<T>& to,
                                               const Strided<T>& from, std::uint32_t first, std::uint32_t step) {
  const std::uint32_t elements = bound.elements_of(move);
  const bool is_atomic = IsAtomic || (adds_in_memory<T>() && move.action == Action::Add);
  T* target[Count] = {};
  T old[Count] = {};
  T term[Count] = {};
  SAMESUM_UNROLL
  for (int n = 0; n < Count; ++n) {
    if (first + n * step >= elements) continue;
    const Element element = bound.element_of(move, first + n * step);
    target[n] = &to[element];
    term[n] = from[element];
    if (!is_atomic && move.action == Action::Add) old[n] = *target[n];
  }
  SAMESUM_UNROLL
  for (int n = 0; n < Count; ++n) {
    if (first + n * step >= elements) continue;
    if (is_atomic) {
      Kokkos::atomic_add(target[n], term[n]);
    } else {
      *target[n] = after(move.action, old[n], term[n]);
    }
  }
}

/// The terms are in the fixed order, so neither thread timing nor message arrival can change the bits.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void gather_elements(const Bound<T>& bound, const Move& move, int component, std::uint32_t first, std::uint32_t step) {
  constexpr int count = gather_points_per_thread;
  const std::uint32_t elements = bound.elements_of(move);
  const Place* terms = bound.terms + move.from.holder;
  const int term_count = move.from.at[0];
  Element element[count];
  T sum[count];
  SAMESUM_UNROLL
  for (int n = 0; n < count; ++n) {
    element[n] = bound.element_of(move, first + n * step < elements ? first + n * step : first);
    sum[n] = after(Action::Clear, T{}, T{});
  }
  SAMESUM_KEEP_LOOP
  for (int done = 0; done < term_count; done += terms_in_flight) {
    T term[terms_in_flight][count];
    SAMESUM_UNROLL
    for (int t = 0; t < terms_in_flight; ++t) {
      const Strided<T> from = bound.block_at(terms[Kokkos::min(done + t, term_count - 1)], component);
      SAMESUM_UNROLL
      for (int n = 0; n < count; ++n) term[t][n] = from[element[n]];
    }
    SAMESUM_UNROLL
    for (int t = 0; t < terms_in_flight; ++t) {
      SAMESUM_UNROLL
      for (int n = 0; n < count; ++n) sum[n] = done + t < term_count ? ieee_add(sum[n], term[t][n]) : sum[n];
    }
  }
  const Strided<T> to = bound.block_at(move.to, component);
  SAMESUM_UNROLL
  for (int n = 0; n < count; ++n)
    if (first + n * step < elements) to[element[n]] = sum[n];
}

/// One thread's share of one chunk of one component.
template <class T, bool IsAtomic>
struct RunChunks {
  static constexpr int threads = 128;
  static constexpr int chunks_per_team = threads / chunk_threads;
  Bound<T> bound;
  const Chunk* chunks;
  std::uint32_t chunk_count;
  std::uint32_t teams_per_component;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const std::uint32_t number = team.league_rank();
    const auto component = static_cast<int>(number / teams_per_component);
    const std::uint32_t first_chunk = (number - component * teams_per_component) * chunks_per_team;
    KOKKOS_IF_ON_DEVICE((run(first_chunk, team.team_rank(), component);))
    KOKKOS_IF_ON_HOST((for (int thread = 0; thread < threads; ++thread) run(first_chunk, thread, component);))
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void run(std::uint32_t first_chunk, std::uint32_t thread, int component) const {
    if (first_chunk + thread / chunk_threads >= chunk_count) return;
    const Chunk chunk = chunks[first_chunk + thread / chunk_threads];
    const Move move = bound.moves[chunk.move];
    const int lanes = bound.operand.lanes;
    const std::uint32_t step = chunk_threads * (chunk.fills_warp != 0 ? warp_chunks : 1);
    const std::uint32_t elements = bound.elements_of(move);
    std::uint32_t number = chunk.first_point * lanes + (thread & (step - 1));
    if (!IsAtomic && move.action == Action::Gather) {
      SAMESUM_KEEP_LOOP
      for (int n = 0; n < lanes && number < elements; ++n, number += step * gather_points_per_thread)
        gather_elements(bound, move, component, number, step);
      return;
    }
    const Strided<T> to = bound.block_at(move.to, component);
    const Strided<T> from = bound.block_at(move.from, component);
    SAMESUM_KEEP_LOOP
    for (int n = 0; n < lanes && number < elements; ++n, number += step * points_per_thread)
      move_elements<points_per_thread, IsAtomic>(bound, move, to, from, number, step);
  }
};

/// One team walks the moves of one tile of one component.
template <class T>
struct RunTiles {
  static constexpr int threads = 128;
  Bound<T> bound;
  const Tile* tiles;
  int tile_count;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int component = team.league_rank() / tile_count;
    const Tile tile = tiles[team.league_rank() % tile_count];
    for (int m = tile.first_move; m < tile.last_move; ++m) {
      const Move move = bound.moves[m];
      const Strided<T> to = bound.block_at(move.to, component);
      const Strided<T> from = bound.block_at(move.from, component);
      for (std::uint32_t number = team.team_rank(); number < bound.elements_of(move); number += threads * points_per_thread)
        move_elements<points_per_thread, false>(bound, move, to, from, number, threads);
      team.team_barrier();
    }
  }
};

}  // namespace SameSum::Impl
