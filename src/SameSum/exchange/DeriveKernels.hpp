#pragma once

#include "SameSum/exchange/Deriver.hpp"

namespace SameSum::Impl {

/// A warp takes `derived_chunk_points` of one derivation.
template <class T>
struct DeriveOnDevice : Derivations<T> {
  static constexpr int threads = chunk_threads * warp_chunks;

  KOKKOS_FUNCTION void operator()(std::int64_t thread_of_all) const {
    const Bound<T>& tables = this->bound;
    this->with_deriver(
        static_cast<std::uint32_t>(thread_of_all / threads), [&](const auto& deriver, std::uint32_t first_point) {
          const Move& move = deriver.derivation.move;
          const std::uint32_t lanes = tables.operand.lanes;
          const std::uint32_t end = Kokkos::min((first_point + derived_chunk_points) * lanes, tables.elements_of(move));
          SAMESUM_KEEP_LOOP
          for (std::uint32_t n = first_point * lanes + thread_of_all % threads; n < end; n += threads) {
            const Element element = tables.element_of(move, n);
            const T term = deriver.term(element);
            T& target = deriver.to[element];
            if (move.action == Action::Copy) {
              target = term;
            } else if (this->is_atomic || adds_in_memory(term)) {
              Kokkos::atomic_add(&target, term);
            } else {
              target = ieee_add(target, term);
            }
          }
        });
  }
};

/// A thread takes one derivation, a row at a time.
template <class T>
struct DeriveOnHost : Derivations<T> {
  void operator()(const SoloTeam& team) const {
    this->with_deriver(team.league_rank(), [&](const auto& deriver, std::uint32_t /*first_point*/) {
      if (deriver.derivation.move.action == Action::Copy) return walk(deriver, [](T& to, T term) { to = term; });
      if (this->is_atomic) return walk(deriver, [](T& to, T term) { Kokkos::atomic_add(&to, term); });
      walk(deriver, [](T& to, T term) { to += term; });
    });
  }

 private:
  template <class Deriver, class Store>
  __attribute__((noinline)) void walk(const Deriver deriver, const Store& store) const {
    const auto [length, rows, planes] = deriver.derivation.move.extent;
    const int lanes = this->bound.operand.lanes;
    constexpr int step = Deriver::side_x == 3 ? 2 : Deriver::side_x;
    const bool is_dense = lanes == 1 && length >= 4 && deriver.footprint.axis_of[0] == 0 && deriver.along[0] == 1 &&
                          deriver.anchors.stride[0] == step && deriver.to.stride[0] == 1;
    if (length == 1 && lanes == 1) {
      for (Element e{}; e.k < planes; ++e.k)
        for (e.j = 0; e.j < rows; ++e.j) store(deriver.to[e], deriver.term(e));
      return;
    }
    for (Element e{}; e.k < planes; ++e.k) {
      for (e.j = 0; e.j < rows; ++e.j) {
        if constexpr (step > 0) {
          if (is_dense) {
            dense_row<step>(deriver, &deriver.to[e], &deriver.anchors[e], length, store);
            continue;
          }
        }
        for (Element at = e; at.lane < lanes; ++at.lane)
          for (at.i = 0; at.i < length; ++at.i) store(deriver.to[at], deriver.term(at));
      }
    }
  }

  /// With strides that the compiler knows, so that it uses vectors.
  template <int Step, class Deriver, class Store>
  static void dense_row(const Deriver& deriver, T* __restrict to, const T* __restrict from, int length,
                        const Store& store) {
    for (std::int64_t i = 0; i < length; ++i) store(to[i], deriver.whole_term(from + i * Step, 1));
  }
};

}  // namespace SameSum::Impl
