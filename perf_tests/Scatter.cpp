#include <SameSum/reduce/ScatterAdd.hpp>

#include "Case.hpp"
#include "common/Random.hpp"

namespace Bench {

using Exec = Kokkos::DefaultExecutionSpace;

namespace {

struct ScatterSettings {
  std::int64_t items;
  std::int64_t bins;
};

/// Uniformly random 64-bit indices, and values of both signs.
struct ScatterInput {
  explicit ScatterInput(const ScatterSettings& settings)
      : index("index", settings.items), values("values", settings.items), target("target", settings.bins) {
    const auto host_index = Kokkos::create_mirror_view(index);
    const auto host_values = Kokkos::create_mirror_view(values);
    Examples::Random random(1);
    for (std::int64_t n = 0; n < settings.items; ++n) {
      host_index(n) = static_cast<std::int64_t>(random.bits() % settings.bins);
      host_values(n) = random.uniform() - 0.3;
    }
    Kokkos::deep_copy(index, host_index);
    Kokkos::deep_copy(values, host_values);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t n) const { Kokkos::atomic_add(&target(index(n)), values(n)); }

  Kokkos::View<std::int64_t*> index;
  Kokkos::View<double*> values;
  Kokkos::View<double*> target;
};

}  // namespace

void add_scatter_case(Case& given) {
  const ScatterSettings settings{given.number("n", 1 << 24, 0, 1 << 30), given.number("bins", 1 << 16, 1, 1 << 30)};
  const LazyInput<ScatterInput, ScatterSettings> lazy(settings);
  for (const auto op : {SameSum::ADD_DETERMINISTIC, SameSum::ADD_ATOMIC}) {
    add_variant(given, op == SameSum::ADD_ATOMIC ? "atomic" : "auto", [=] {
      const ScatterInput& in = lazy.get();
      const auto workspace = std::make_shared<SameSum::ScatterWorkspace<>>();
      return Prepared{[=, &in] { SameSum::scatter_add(Exec(), *workspace, in.index, in.values, in.target, op); },
                      [=] { return workspace->bytes(); }};
    });
  }
  add_variant(given, "planned", [=] {
    const ScatterInput& in = lazy.get();
    const auto plan = std::make_shared<SameSum::ScatterPlan<>>(Exec(), in.index, settings.bins);
    return Prepared{[=, &in] { SameSum::scatter_add(Exec(), *plan, in.values, in.target); },
                    [=] { return plan->bytes(); }};
  });
  add_variant(given, "one_shot", [=] {
    return Prepared{[&in = lazy.get()] { SameSum::scatter_add(Exec(), in.index, in.values, in.target); }};
  });
  add_variant(given, "kokkos_atomic", [=] {
    return Prepared{[&in = lazy.get()] { Kokkos::parallel_for("kokkos_atomic", in.index.size(), in); }};
  });
}

}  // namespace Bench
