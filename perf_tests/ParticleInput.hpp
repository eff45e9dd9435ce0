#pragma once

#include <Kokkos_ScatterView.hpp>
#include <SameSum.hpp>

#include "Case.hpp"

namespace Bench {

using Exec = Kokkos::DefaultExecutionSpace;
using Columns = Kokkos::View<double**, Kokkos::LayoutLeft>;

struct ParticleSettings {
  explicit ParticleSettings(Case& given);

  int cells;
  int box;
  double per_cell;
  std::string arrangement;
  bool is_clustered;
  int moved_percent;
  int spread;
  bool has_one_list;
  int components = 1;  // of the field
  int weights = 1;
  int steps = 0;  // columns after the weights: a move of up to a quarter of a cell
  std::vector<SameSum::Centering> centering{SameSum::Centering::cell()};
};

SameSum::Field<double, 3> field_of(const SameSum::Layout<3>& layout, const ParticleSettings& settings);

/// Particles in a periodic unit cube. Each rank has a slab of it, cut into boxes.
struct ParticleInput {
  explicit ParticleInput(const ParticleSettings& chosen);

  /// The rows of each list that a deposit gets.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> lists() const;

  ParticleSettings settings;
  SameSum::Layout<3> slabs;
  SameSum::Layout<3> layout;
  SameSum::Geometry<3> geometry;
  SameSum::Field<double, 3> field;
  Columns positions;
  Columns weights;
  std::vector<std::size_t> first_of_box{0};
};

/// The baselines' mesh: one array for the rank's whole slab, so that they need not find a particle's box.
class SlabMesh {
 public:
  SlabMesh(const ParticleInput& input, int ghosts);

  /// Indexes the array by the layout's indices.
  struct Index {
    std::int64_t origin, row, plane, component;
    KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t i, std::int64_t j, std::int64_t k, int c) const {
      return origin + i + j * row + k * plane + c * component;
    }
  };

  /// Folds the ghosts in. They are not cleared between calls, which a real code would also pay for.
  void sum_ghosts() { SameSum::sum_boundary(Exec(), plan_, field_, SameSum::ADD_ATOMIC); }

  Index index{};
  Kokkos::View<double*> values;

 private:
  SameSum::Field<double, 3> wrap(const ParticleInput& input, int ghosts);

  SameSum::Field<double, 3> field_;
  SameSum::BoundaryPlan<3> plan_;
};

/// Gives `add(i, j, k, component, value)` to a way of adding into an array.
template <class AddAt>
struct ArraySink {
  SlabMesh::Index index;
  AddAt add_at;

  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t i, std::int64_t j, std::int64_t k, int component,
                                       double value) const {
    add_at(index(i, j, k, component), value);
  }
};

template <class Body>
struct IntoScatterView {
  Body body;
  SlabMesh::Index index;
  Kokkos::Experimental::ScatterView<double*> scatter;

  KOKKOS_FUNCTION void operator()(std::int64_t p) const {
    const auto access = scatter.access();
    const auto add_at = [&](std::int64_t at, double value) { access(at) += value; };
    body(p, ArraySink<decltype(add_at)>{index, add_at});
  }
};

template <class Body>
struct IntoAtomics {
  Body body;
  SlabMesh::Index index;
  double* values;

  KOKKOS_FUNCTION void operator()(std::int64_t p) const {
    const auto add_at = [&](std::int64_t at, double value) { Kokkos::atomic_add(values + at, value); };
    body(p, ArraySink<decltype(add_at)>{index, add_at});
  }
};

template <class Body>
struct IntoSink {
  Body body;
  SameSum::Sink<3> sink;

  KOKKOS_FUNCTION void operator()(std::int64_t p) const { body(p, sink.access()); }
};

/// Registers the variants that run `make_body(input)`, a functor of (particle, sink), in the user's own parallel_for.
template <class MakeBody>
void add_in_kernel_variants(const Case& given, const LazyInput<ParticleInput, ParticleSettings>& lazy, int reach,
                            const MakeBody& make_body) {
  using Body = decltype(make_body(lazy.get()));
  const auto all = [](const ParticleInput& input) {
    return Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(
        0, static_cast<std::int64_t>(input.positions.extent(0)));
  };
  add_variant(given, "scatter_view", [=] {
    const ParticleInput& input = lazy.get();
    const auto mesh = std::make_shared<SlabMesh>(input, reach + (input.settings.moved_percent > 0 ? 1 : 0));
    Kokkos::Experimental::ScatterView<double*> scatter(mesh->values);
    return Prepared{[=, &input]() mutable {
      scatter.reset_except(mesh->values);
      Kokkos::parallel_for("scatter_view", all(input), IntoScatterView<Body>{make_body(input), mesh->index, scatter});
      scatter.contribute_into(mesh->values);
      mesh->sum_ghosts();
    }};
  });
  add_variant(given, "kokkos_atomic", [=] {
    const ParticleInput& input = lazy.get();
    const auto mesh = std::make_shared<SlabMesh>(input, reach + (input.settings.moved_percent > 0 ? 1 : 0));
    return Prepared{[=, &input] {
      Kokkos::parallel_for("kokkos_atomic", all(input),
                           IntoAtomics<Body>{make_body(input), mesh->index, mesh->values.data()});
      mesh->sum_ghosts();
    }};
  });
  add_variant(given, "sink", [=] {
    const ParticleInput& input = lazy.get();
    const auto plan = std::make_shared<SameSum::DepositPlan<3, SameSum::Reach>>(Exec(), input.layout, input.geometry,
                                                                                SameSum::Reach(reach));
    return Prepared{[=, &input] {
                      auto sums = SameSum::start_deposit(Exec(), *plan, input.field);
                      Kokkos::parallel_for("sink", all(input), IntoSink<Body>{make_body(input), sums.sink()});
                      sums.finish();
                    },
                    [=] { return plan->bytes(); }};
  });
}

/// Registers auto, each strategy and atomic. `make_list(input, rows)` makes one list of particles.
template <class Shape, class MakeList, class... Kernel>
void add_deposit_variants(const Case& given, const LazyInput<ParticleInput, ParticleSettings>& lazy, const Shape& shape,
                          const MakeList& make_list, const Kernel&... kernel) {
  for (const std::string variant : {"auto", "coloring", "gather_sort", "atomic"}) {
    add_variant(given, variant, [=] {
      const ParticleInput& input = lazy.get();
      const auto op = variant == "atomic" ? SameSum::ADD_ATOMIC : SameSum::ADD_DETERMINISTIC;
      const SameSum::DepositOptions<3> options{.strategy =
                                                   SameSum::parse_strategy(variant == "atomic" ? "auto" : variant)};
      const auto plan =
          std::make_shared<SameSum::DepositPlan<3, Shape>>(Exec(), input.layout, input.geometry, shape, options);
      std::vector<decltype(make_list(input, input.lists().front()))> lists;
      for (const auto& rows : input.lists()) lists.push_back(make_list(input, rows));
      return Prepared{[=, &input] {
                        if (input.settings.has_one_list) {
                          SameSum::deposit(Exec(), *plan, lists.front(), kernel..., input.field, op);
                        } else {
                          SameSum::deposit(Exec(), *plan, lists, kernel..., input.field, op);
                        }
                      },
                      [=] { return plan->bytes(); }};
    });
  }
}

}  // namespace Bench
