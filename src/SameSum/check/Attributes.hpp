#pragma once

#include <vector>

#include "SameSum/check/Inspection.hpp"
#include "SameSum/particles/Particles.hpp"
#include "SameSum/reduce/Accumulator.hpp"

namespace SameSum {

/// A list of particles for a fingerprint. On the device, `list.attributes(i, take)` calls `take(value)` for each number
/// of particle i, always in the same order, and for a hole does not call it.
template <class List>
concept AttributeList = requires(const List& list, void (*take)(double)) {
  { list.size() } -> std::convertible_to<std::int64_t>;
  list.attributes(std::int64_t{0}, take);
};

/// Particles in Views of any numeric types, each (particle) or (particle, attribute).
template <class First, class... Rest>
class Attributes {
  static_assert(First::rank() == 1 || First::rank() == 2,
                "SameSum::Attributes: a View is (particle) or (particle, attribute)");
  struct None {
    [[nodiscard]] static bool fits(std::size_t /*size*/) { return true; }
    template <class Take>
    KOKKOS_FUNCTION void attributes(std::int64_t /*i*/, const Take& /*take*/) const {}
  };
  template <class... Views>
  static auto list_of(const Views&... views) {
    if constexpr (sizeof...(Views) == 0) {
      return None{};
    } else {
      return Attributes<Views...>(views...);
    }
  }

 public:
  using memory_space = typename First::memory_space;

  explicit Attributes(const First& first, const Rest&... rest) : first_(first), rest_(list_of(rest...)) {
    static_assert((std::is_same_v<memory_space, typename Rest::memory_space> && ...),
                  "SameSum::Attributes: the Views need one memory space");
  }

  [[nodiscard]] std::size_t size() const { return first_.extent(0); }
  [[nodiscard]] bool fits(std::size_t count) const { return size() == count && rest_.fits(count); }

  template <class Take>
  KOKKOS_FORCEINLINE_FUNCTION void attributes(std::int64_t i, const Take& take) const {
    for (int a = 0; a < static_cast<int>(first_.extent(1)); ++a) take(first_.access(i, a));
    rest_.attributes(i, take);
  }

 private:
  First first_;
  decltype(list_of(std::declval<Rest>()...)) rest_;
};

/// The positions and weights of any list that deposit takes.
template <int Dim, class List>
struct PositionsAndWeights {
  using Traits = ParticleTraits<List>;
  List list;
  int weights;

  [[nodiscard]] std::size_t size() const { return Traits::size(list); }

  template <class Exec>
  void check(const char* call, std::size_t number) const {
    static_assert(Impl::can_reach<Exec, List>() && Impl::can_reach<Exec, Traits>(),
                  "SameSum: the execution space cannot reach the particles' memory space");
    Impl::require_usable(call, list, number, Dim);
    if (const int held = Impl::weights_in(list, weights); held < weights && size() > 0)
      Impl::fail(call, "the particles of list ", number, " have ", held, " weights; ask for no more than that");
  }

  template <class Take>
  KOKKOS_FORCEINLINE_FUNCTION void attributes(std::int64_t i, const Take& take) const {
    if (!Impl::is_active(list, i)) return;
    for (int d = 0; d < Dim; ++d) {
      const auto position = Traits::position(list, i, d);
      if constexpr (std::is_same_v<decltype(position), const CellPosition>) {
        take(position.cell);
        take(position.offset);
      } else {
        take(position);
      }
    }
    for (int c = 0; c < weights; ++c) take(Traits::weight(list, i, c));
  }
};

template <int Dim, class List>
PositionsAndWeights<Dim, List> positions_and_weights(const List& list, int weights = 1) {
  return {list, weights};
}

namespace Impl {

template <class List>
struct ParticleSource {
  static constexpr int chunk_length = 512;
  List list;
  std::int64_t count;

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t chunks() const { return (count + chunk_length - 1) / chunk_length; }
  static KOKKOS_FUNCTION int block_of(std::int64_t /*chunk*/) { return 0; }

  template <bool WithRange>
  KOKKOS_FORCEINLINE_FUNCTION void summarize(std::int64_t chunk, Summary& summary) const {
    const std::int64_t end = Kokkos::min(count, (chunk + 1) * chunk_length);
    for (std::int64_t i = chunk * chunk_length + Lanes::rank(); i < end; i += Lanes::count()) {
      Hash record;
      list.attributes(i, [&](auto value) {
        constexpr WordType type = WordType::of<decltype(value)>();
        record = record.followed_by(type.canonical(bits_of(value)));
        if constexpr (WithRange) summary.widen_to(widened(value));
      });
      summary.hash += record;
    }
  }

  /// For the exact sum of all attributes.
  KOKKOS_FUNCTION void operator()(std::int64_t i, Accumulator<double>& sum) const {
    list.attributes(i, [&](auto value) { sum += widened_in_any_mode(value); });
  }
};

template <class Exec, class List>
void inspect_particles(const char* call, const Exec& exec, std::span<const List> lists, Findings& findings) {
  static_assert(can_reach<Exec, List>(), "SameSum: the execution space cannot reach the particles' memory space");
  const auto source_at = [&](std::size_t n) {
    if constexpr (requires { lists[n].fits(0); })
      if (!lists[n].fits(lists[n].size()))
        fail(call, "the Views of list ", n, " differ in length; give each one entry for each particle");
    if constexpr (requires {
                    typename List::Traits;
                    lists[n].template check<Exec>(call, n);
                  })
      lists[n].template check<Exec>(call, n);
    return ParticleSource<List>{lists[n], static_cast<std::int64_t>(lists[n].size())};
  };
  summarize(exec, lists.size(), source_at, findings);
  for (std::size_t n = 0; n < lists.size() && findings.is_for_log(); ++n) {
    Accumulator<double> sum;
    Kokkos::parallel_reduce("SameSum::record",
                            Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(exec, 0, lists[n].size()),
                            source_at(n), Sum<double>(sum));
    findings.sums[0].merge(sum.impl(0));
  }
}

}  // namespace Impl
}  // namespace SameSum
