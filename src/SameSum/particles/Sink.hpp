#pragma once

#include "SameSum/particles/Sources.hpp"

namespace SameSum {

/// Takes the place of a ScatterView or of atomic adds in the user's own kernel. Capture it by value, and call
/// `add(i, j, k, component, value)` with the layout's indices, one per direction.
template <int Dim>
class Sink : public Impl::SinkInterface<Dim, Sink<Dim>> {
 public:
  explicit Sink(const Impl::Target& target) : target_(target) {}

  KOKKOS_FORCEINLINE_FUNCTION void put(const std::int64_t (&index)[3], int component, double term) const {
    if (static_cast<unsigned>(component) >= static_cast<unsigned>(target_.components)) [[unlikely]] {
      if (target_.components > 0) target_.report(Impl::NoSuchComponent, -1, component, 0, 0, 0);
      return;
    }
    Impl::Point point{};
    bool is_near = true;
    SAMESUM_UNROLL
    for (int d = 0; d < Dim; ++d) {
      constexpr std::int64_t farthest = 1024;  // past any drift and reach
      const std::int64_t first = target_.frame.first_index[d];
      is_near &= index[d] >= first - farthest && index[d] < first + target_.frame.cells[d] + farthest;
      point[d] = static_cast<int>(static_cast<unsigned>(index[d]) - static_cast<unsigned>(first));
    }
    if (is_near) [[likely]] {
      target_.add_term(point[0], point[1], point[2], component, term, -1);
    } else {
      const auto from_corner = [&](int d) { return static_cast<double>(index[d]) - target_.frame.first_index[d]; };
      target_.report(Impl::OutOfRank, -1, component, from_corner(0), from_corner(1), from_corner(2));
    }
  }

 private:
  Impl::Target target_;
};

}  // namespace SameSum
