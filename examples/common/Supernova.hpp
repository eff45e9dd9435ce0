#pragma once

#include <SameSum.hpp>

namespace Examples {

struct Star {
  double position[3];
  double ejecta;  // grams
  double energy;  // ergs
};

struct Stars {
  Kokkos::View<const Star*> stars;

  [[nodiscard]] std::size_t size() const { return stars.size(); }
  [[nodiscard]] KOKKOS_FUNCTION double position(std::int64_t i, int direction) const {
    return stars(i).position[direction];
  }
};

/// Spreads a supernova over the 7 x 7 x 7 cells around it. Its components lie about 30 decades apart, and none needs a
/// scale.
struct Supernova {
  enum Component { Mass, MomentumX, MomentumY, MomentumZ, Energy, Tracer, Components };
  static SameSum::Reach reach() { return SameSum::Reach(3); }

  template <class Sink>
  KOKKOS_FUNCTION void operator()(const Stars& list, std::int64_t p, Sink& sink) const {
    spread(list.stars(p), sink);
  }

  template <class Sink>
  static KOKKOS_FUNCTION void spread(const Star& star, Sink& sink) {
    const double momentum = Kokkos::sqrt(2 * star.ejecta * star.energy);
    for (int k = -3; k <= 3; ++k) {
      for (int j = -3; j <= 3; ++j) {
        for (int i = -3; i <= 3; ++i) {
          const double share = (4 - Kokkos::abs(i)) * (4 - Kokkos::abs(j)) * (4 - Kokkos::abs(k)) / 4096.0;
          const auto add = [&](int component, double value) {
            sink.add(sink.cell(0) + i, sink.cell(1) + j, sink.cell(2) + k, component, value);
          };
          add(Mass, share * star.ejecta);
          add(MomentumX, share * momentum * i);
          add(MomentumY, share * momentum * j);
          add(MomentumZ, share * momentum * k);
          add(Energy, share * star.energy);
          add(Tracer, share * star.ejecta * 1e-13);
        }
      }
    }
  }
};

}  // namespace Examples
