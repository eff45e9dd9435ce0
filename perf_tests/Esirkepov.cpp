#include "common/Esirkepov.hpp"

#include "ParticleInput.hpp"

namespace Bench {
namespace {

/// Gives the kernel what a KernelSink would, in front of any other sink.
template <class Sink>
struct LocatingSink {
  const Sink& sink;
  double u[3];

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t cell(int d) const {
    return static_cast<int>(Kokkos::floor(u[d]));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION double fraction(int d) const { return u[d] - Kokkos::floor(u[d]); }
  static KOKKOS_FORCEINLINE_FUNCTION bool wants(int /*unused*/) { return true; }
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t i, std::int64_t j, std::int64_t k, int component,
                                       double value) const {
    sink.add(i, j, k, component, value);
  }
};

struct PlainCurrent {
  Examples::MovingCharges particles;
  double cells;

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t p, const Sink& sink) const {
    LocatingSink<Sink> located{
        sink, {particles.start(p, 0) * cells, particles.start(p, 1) * cells, particles.start(p, 2) * cells}};
    Examples::EsirkepovCurrent{}(particles, p, located);
  }
};

Examples::MovingCharges charges_in(const ParticleInput& input, const std::pair<std::size_t, std::size_t>& rows) {
  return {Kokkos::subview(input.positions, rows, Kokkos::ALL), Kokkos::subview(input.weights, rows, std::pair(1, 4)),
          Kokkos::subview(input.weights, rows, 0)};
}

}  // namespace

void add_esirkepov_case(Case& given) {
  ParticleSettings settings(given);
  settings.components = 3;
  settings.steps = 3;
  settings.centering = {SameSum::Centering::edge(0), SameSum::Centering::edge(1), SameSum::Centering::edge(2)};
  const LazyInput<ParticleInput, ParticleSettings> lazy(settings);
  add_deposit_variants(given, lazy, Examples::EsirkepovCurrent::reach(), &charges_in, Examples::EsirkepovCurrent{});
  add_in_kernel_variants(given, lazy, 2, [](const ParticleInput& input) {
    return PlainCurrent{charges_in(input, {0, input.positions.extent(0)}), static_cast<double>(input.settings.cells)};
  });
}

}  // namespace Bench
