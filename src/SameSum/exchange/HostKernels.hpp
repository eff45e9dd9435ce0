#pragma once

#include <algorithm>

#include "SameSum/exchange/Kernels.hpp"

// The host's inner loop: whole rows at a time.
namespace SameSum::Impl {

/// Applies `apply(to, from)` to rows of adjacent scalars. A `Length` of zero means that it is `length`.
template <int Length, class T, class Apply>
void walk_rows(const Strided<T>& to, const Strided<T>& from, int length, int rows, int planes, const Apply& apply) {
  // Short rows are a cache line each, too far apart for the hardware to fetch ahead.
  const int planes_ahead = (32 + rows - 1) / rows;
  for (int k = 0; k < planes; ++k) {
    T* __restrict target = to.corner + k * to.stride[2];
    const T* __restrict source = from.corner + k * from.stride[2];
    const int ahead = k + planes_ahead < planes ? planes_ahead : 0;
    const std::int64_t target_ahead = ahead * to.stride[2];
    const std::int64_t source_ahead = ahead * from.stride[2];
    for (int j = 0; j < rows; ++j) {
      T* target_row = target + j * to.stride[1];
      const T* source_row = source + j * from.stride[1];
      if constexpr (Length > 0) {
        __builtin_prefetch(target_row + target_ahead, 1);
        __builtin_prefetch(source_row + source_ahead);
      }
      for (int i = 0; i < (Length > 0 ? Length : length); ++i) apply(target_row[i], source_row[i]);
    }
  }
}

template <class T, class Apply>
void walk_block(const Bound<T>& bound, const Move& move, int component, const Apply& apply) {
  const Strided<T> to = bound.block_at(move.to, component);
  const Strided<T> from = bound.block_at(move.from, component);
  const int lanes = bound.operand.lanes;
  const auto walk = [&](const Strided<T>& target, const Strided<T>& source, int length, int rows, int planes) {
    switch (length) {
      case 1: return walk_rows<1>(target, source, length, rows, planes, apply);
      case 2: return walk_rows<2>(target, source, length, rows, planes, apply);
      case 3: return walk_rows<3>(target, source, length, rows, planes, apply);
      case 4: return walk_rows<4>(target, source, length, rows, planes, apply);
      default: return walk_rows<0>(target, source, length, rows, planes, apply);
    }
  };
  if (move.extent[0] == 1 || (to.stride[0] == lanes && from.stride[0] == lanes))
    return walk(to, from, lanes * move.extent[0], move.extent[1], move.extent[2]);
  // Points are not adjacent, so each is a row of its own.
  const auto plane_of = [](const Strided<T>& block, int k) {
    return Strided<T>{block.corner + k * block.stride[2], {1, block.stride[0], block.stride[1]}};
  };
  for (int k = 0; k < move.extent[2]; ++k)
    walk(plane_of(to, k), plane_of(from, k), lanes, move.extent[0], move.extent[1]);
}

template <class T>
void run_move_on_host(const Bound<T>& bound, const Move& move, int component, bool is_atomic) {
  if (is_atomic) {
    walk_block(bound, move, component, [](T& to, T from) { Kokkos::atomic_add(&to, from); });
  } else if (move.action == Action::Add) {
    walk_block(bound, move, component, [](T& to, T from) { to += from; });
  } else if (move.action == Action::Copy) {
    walk_block(bound, move, component, [](T& to, T from) { to = from; });
  } else {
    const Strided<T> to = bound.block_at(move.to, component);
    for (std::uint32_t n = 0; n < bound.elements_of(move); ++n)
      to[bound.element_of(move, n)] = after(move.action, T{}, T{});
  }
}

/// Does one worker's share, by cost, of the tiles of all components.
template <class T>
void run_tiles_on_host(const Bound<T>& bound, const Tile* first, const Tile* last, bool is_atomic, int worker,
                       int workers) {
  const std::int64_t cost = last->cost_before - first->cost_before;
  const std::int64_t total = cost * bound.operand.components;
  const auto tile_at = [&](int boundary, int component) {
    const std::int64_t wanted = first->cost_before + total * boundary / workers - component * cost;
    return std::partition_point(first, last, [&](const Tile& tile) { return tile.cost_before < wanted; });
  };
  for (int component = 0; component < bound.operand.components; ++component)
    for (const Tile *tile = tile_at(worker, component), *end = tile_at(worker + 1, component); tile != end; ++tile)
      for (int m = tile->first_move; m < tile->last_move; ++m)
        run_move_on_host(bound, bound.moves[m], component, is_atomic);
}

}  // namespace SameSum::Impl
