#pragma once

#include <Kokkos_Core.hpp>

#include "SameSum/exact/Arithmetic.hpp"
#include "SameSum/exchange/Places.hpp"
#include "SameSum/support/Spaces.hpp"

namespace SameSum::Impl {

/// One scalar of a block: its point, and its lane there.
struct Element {
  std::int32_t lane, i, j, k;
};

/// Where a box spans under 2^31 scalars, as nearly all do, an `Offset` of 32 bits saves a device many registers.
template <class T, class Offset = std::int64_t>
struct Strided {
  T* corner;
  Offset stride[3];

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](const Element& e) const {
    return corner[e.lane + e.i * stride[0] + e.j * stride[1] + e.k * stride[2]];
  }
};

/// A program's tables, bound to one operand and one buffer.
template <class T, class Offset = std::int64_t>
struct Bound {
  using Block = Strided<T, Offset>;

  Operand operand;
  const Move* moves;
  const Place* terms;
  const Parcel* parcels;
  const std::int64_t* section_offsets;  // in bytes
  char* buffer;

  KOKKOS_FORCEINLINE_FUNCTION Block block_at(const Place& place, int component) const {
    Block block;
    if (place.holder >= 0) {
      const bool gives = place.holder >= source_bit;
      const Patch patch = (gives ? operand.from.patches : operand.to.patches)[place.holder & ~source_bit];
      const int first_component = gives ? operand.from.first_component : operand.to.first_component;
      block = {static_cast<T*>(patch.origin) + (first_component + component) * patch.component_stride,
               {static_cast<Offset>(patch.stride[0]), static_cast<Offset>(patch.stride[1]),
                static_cast<Offset>(patch.stride[2])}};
    } else {
      const Parcel parcel = parcels[~place.holder];
      const Offset row = Offset{operand.lanes} * parcel.extent[0];
      const Offset plane = row * parcel.extent[1];
      block = {reinterpret_cast<T*>(buffer + section_offsets[parcel.section]) +
                   parcel.first_point * operand.components * operand.lanes +
                   std::int64_t{component} * (plane * parcel.extent[2]),
               {operand.lanes, row, plane}};
    }
    block.corner = &block[{0, place.at[0], place.at[1], place.at[2]}];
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
    return {static_cast<int>(number - point * lanes), static_cast<int>(point - row * nx),
            static_cast<int>(row - plane * ny), static_cast<int>(plane)};
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T after(Action action, T old, T term) {
  if (action == Action::Add) return ieee_add(old, term);
  return action == Action::Copy ? term : action == Action::Zero ? T{} : static_cast<T>(-T{});
}

/// A point has one writer in a pass, so an atomic add gives the same bits as a plain one, and on CUDA it spares the
/// round trip of the old value. Its float form flushes subnormals, but beside a term of 2^-100 or more, a subnormal
/// changes no bit and none can result.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool adds_in_memory([[maybe_unused]] T term) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) return Kokkos::abs(term) >= 0x1p-100F;
  return true;
#else
  return false;
#endif
}

/// Does a move's elements `first`, `first + step`, ..., `Count` of them. All loads precede the stores, to overlap.
template <int Count, bool IsAtomic, class T, class Offset>
KOKKOS_FORCEINLINE_FUNCTION void move_elements(const Bound<T, Offset>& bound, const Move& move,
                                               const Strided<T, Offset>& to, const Strided<T, Offset>& from,
                                               std::uint32_t first, std::uint32_t step) {
  const std::uint32_t elements = bound.elements_of(move);
  const auto is_atomic = [&](T term) { return IsAtomic || (move.action == Action::Add && adds_in_memory(term)); };
  T* target[Count] = {};
  T old[Count] = {};
  T term[Count] = {};
  SAMESUM_UNROLL
  for (int n = 0; n < Count; ++n) {
    if (first + n * step >= elements) continue;
    const Element element = bound.element_of(move, first + n * step);
    target[n] = &to[element];
    term[n] = from[element];
  }
  SAMESUM_UNROLL
  for (int n = 0; n < Count; ++n)
    if (first + n * step < elements && move.action == Action::Add && !is_atomic(term[n])) old[n] = *target[n];
  SAMESUM_UNROLL
  for (int n = 0; n < Count; ++n) {
    if (first + n * step >= elements) continue;
    if (is_atomic(term[n])) {
      Kokkos::atomic_add(target[n], term[n]);
    } else {
      *target[n] = after(move.action, old[n], term[n]);
    }
  }
}

/// The blocks of a gather's terms, a chunk's worth at a time. On CUDA each thread of the chunk looks one up for the
/// others, since doing them in turn would leave the chunk waiting on memory for each.
template <class T, class Offset, bool IsAlone>
class TermBlocks {
 public:
  KOKKOS_FORCEINLINE_FUNCTION TermBlocks(const Bound<T, Offset>& bound, const Move& move, int component, int first_term,
                                         [[maybe_unused]] int thread)
      : bound_(bound),
        terms_(bound.terms + move.from.holder + first_term),
        last_(move.from.at[0] - first_term - 1),
        component_(component) {
#ifdef __CUDA_ARCH__
    if (IsAlone) return;
    own_ = look_up(thread % chunk_threads);
    chunk_mask_ = ((1U << chunk_threads) - 1) << (thread % 32 / chunk_threads * chunk_threads);
#endif
  }

  /// All threads of the chunk call it together. Past the last term it repeats that one.
  KOKKOS_FORCEINLINE_FUNCTION Strided<T, Offset> operator[](int term) const {
#ifdef __CUDA_ARCH__
    if (IsAlone) return look_up(term);
    const auto from_peer = [&](auto value) { return __shfl_sync(chunk_mask_, value, term, chunk_threads); };
    return {reinterpret_cast<T*>(from_peer(reinterpret_cast<std::int64_t>(own_.corner))),
            {from_peer(own_.stride[0]), from_peer(own_.stride[1]), from_peer(own_.stride[2])}};
#else
    return look_up(term);
#endif
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Strided<T, Offset> look_up(int term) const {
    return bound_.block_at(terms_[Kokkos::min(term, last_)], component_);
  }

  const Bound<T, Offset>& bound_;
  const Place* terms_;
  int last_;
  int component_;
  Strided<T, Offset> own_{};
  unsigned chunk_mask_ = 0;
};

/// The terms are in the fixed order, so neither thread timing nor message arrival can change the bits.
template <bool IsAlone, class T, class Offset>
KOKKOS_FORCEINLINE_FUNCTION void gather_elements(const Bound<T, Offset>& bound, const Move& move, int component,
                                                 int thread, std::uint32_t first, std::uint32_t step) {
  constexpr int count = gather_points_per_thread;
  const std::uint32_t elements = bound.elements_of(move);
  const int term_count = move.from.at[0];
  const Strided<T, Offset> to = bound.block_at(move.to, component);
  Element element[count];
  T* target[count];
  T sum[count];
  SAMESUM_UNROLL
  for (int n = 0; n < count; ++n) {
    element[n] = bound.element_of(move, first + n * step < elements ? first + n * step : 0);
    target[n] = first + n * step < elements ? &to[element[n]] : nullptr;
    sum[n] = after(Action::Clear, T{}, T{});
  }
  SAMESUM_KEEP_LOOP
  for (int looked_up = 0; looked_up < term_count; looked_up += chunk_threads) {
    const TermBlocks<T, Offset, IsAlone> blocks(bound, move, component, looked_up, thread);
    SAMESUM_KEEP_LOOP
    for (int done = 0; done < chunk_threads && looked_up + done < term_count; done += terms_in_flight) {
      T term[terms_in_flight][count] = {};
      SAMESUM_UNROLL
      for (int t = 0; t < terms_in_flight; ++t) {
        const Strided<T, Offset> from = blocks[done + t];
        SAMESUM_UNROLL
        for (int n = 0; n < count; ++n)
          if (target[n] != nullptr) term[t][n] = from[element[n]];
      }
      SAMESUM_UNROLL
      for (int t = 0; t < terms_in_flight; ++t) {
        SAMESUM_UNROLL
        for (int n = 0; n < count; ++n)
          sum[n] = looked_up + done + t < term_count ? ieee_add(sum[n], term[t][n]) : sum[n];
      }
    }
  }
  SAMESUM_UNROLL
  for (int n = 0; n < count; ++n)
    if (target[n] != nullptr) *target[n] = sum[n];
}

/// One thread's share of one chunk of one component.
template <class T, class Offset, bool IsAtomic>
struct RunChunks {
  Bound<T, Offset> bound;
  const Chunk* chunks;
  std::uint32_t chunk_count;

  KOKKOS_FUNCTION void operator()(std::int64_t thread_of_all) const {
    const auto group = static_cast<std::uint32_t>(thread_of_all / chunk_threads);
    const auto thread = static_cast<std::uint32_t>(thread_of_all) % (chunk_threads * warp_chunks);
    const auto component = static_cast<int>(bound.operand.components == 1 ? 0 : group / chunk_count);
    const Chunk chunk = chunks[group - component * chunk_count];
    const Move move = bound.moves[chunk.move];
    const std::uint32_t step = chunk_threads * (chunk.fills_warp != 0 ? warp_chunks : 1);
    const std::uint32_t start = chunk.first_point * bound.operand.lanes;
    const bool gathers = !IsAtomic && move.action == Action::Gather;
    const std::uint32_t stride = step * (gathers ? gather_points_per_thread : points_per_thread);
    const std::uint32_t end = Kokkos::min(start + stride * bound.operand.lanes, bound.elements_of(move));
    if (gathers) {
      SAMESUM_KEEP_LOOP
      for (std::uint32_t first = start; first < end; first += stride)
        gather_elements<false>(bound, move, component, static_cast<int>(thread), first + (thread & (step - 1)), step);
      return;
    }
    const auto to = bound.block_at(move.to, component);
    const auto from = bound.block_at(move.from, component);
    SAMESUM_KEEP_LOOP
    for (std::uint32_t first = start + (thread & (step - 1)); first < end; first += stride)
      move_elements<points_per_thread, IsAtomic>(bound, move, to, from, first, step);
  }
};

/// One thread does one component of a move that is too small for a chunk.
template <class T, class Offset, bool IsAtomic>
struct RunSpecks {
  Bound<T, Offset> bound;
  const Move* moves;
  std::int64_t count;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const auto component = static_cast<int>(bound.operand.components == 1 ? 0 : thread / count);
    const Move move = moves[thread - component * count];
    SAMESUM_KEEP_LOOP
    for (std::uint32_t first = 0; first < bound.elements_of(move); first += speck_points) {
      if (!IsAtomic && move.action == Action::Gather) {
        gather_elements<true>(bound, move, component, 0, first, 1);
      } else {
        move_elements<speck_points, IsAtomic>(bound, move, bound.block_at(move.to, component),
                                              bound.block_at(move.from, component), first, 1);
      }
    }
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
      for (std::uint32_t number = team.team_rank(); number < bound.elements_of(move);
           number += threads * points_per_thread)
        move_elements<points_per_thread, false>(bound, move, to, from, number, threads);
      team.team_barrier();
    }
  }
};

}  // namespace SameSum::Impl
