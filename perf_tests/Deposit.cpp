#include "ParticleInput.hpp"
#include "common/Boxes.hpp"

namespace Bench {
namespace {

/// A deposit as a user would write it: plain doubles, which the compiler may fuse.
template <int Order>
struct PlainSpline {
  const double* positions;
  const double* weights;
  std::int64_t position_stride;
  std::int64_t weight_stride;
  int components;
  double cells;
  double shift;  // from a position in cells to where its stencil starts

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t p, const Sink& sink) const {
    int first[3];
    double shape[3][Order + 1];
    for (int d = 0; d < 3; ++d) {
      const double u = positions[p + d * position_stride] * cells - shift;
      const double floor = Kokkos::floor(u);
      first[d] = static_cast<int>(floor);
      for (int n = 0; n <= Order; ++n) shape[d][n] = SameSum::Impl::spline_weight<Order>(u - floor, n);
    }
    for (int c = 0; c < components; ++c) {
      const double weight = weights[p + c * weight_stride];
      for (int k = 0; k <= Order; ++k)
        for (int j = 0; j <= Order; ++j)
          for (int i = 0; i <= Order; ++i)
            sink.add(std::int64_t{first[0]} + i, std::int64_t{first[1]} + j, std::int64_t{first[2]} + k, c,
                     weight * shape[2][k] * shape[1][j] * shape[0][i]);
    }
  }
};

/// A host's own type of list, with its particles in structs.
struct InterleavedList {
  const double* numbers;
  std::size_t count;

  [[nodiscard]] std::size_t size() const { return count; }
  [[nodiscard]] KOKKOS_FUNCTION double position(std::int64_t i, int direction) const {
    return numbers[4 * i + direction];
  }
  [[nodiscard]] KOKKOS_FUNCTION double weight(std::int64_t i, int /*component*/) const { return numbers[4 * i + 3]; }
};

Prepared prepare_structs(const ParticleInput& input) {
  const Kokkos::View<double**, Kokkos::LayoutRight> numbers("structs", input.positions.extent(0), 4);
  Kokkos::deep_copy(Kokkos::subview(numbers, Kokkos::ALL, std::pair(0, 3)), input.positions);
  Kokkos::deep_copy(Kokkos::subview(numbers, Kokkos::ALL, std::pair(3, 4)), input.weights);
  std::vector<InterleavedList> lists;
  for (const auto& [first, end] : input.lists()) lists.push_back({numbers.data() + 4 * first, end - first});
  const auto plan = std::make_shared<SameSum::DepositPlan<3, SameSum::BSpline<1>>>(Exec(), input.layout, input.geometry,
                                                                                   SameSum::BSpline<1>{});
  return {[plan, lists, kept = numbers, &input] { SameSum::deposit(Exec(), *plan, lists, input.field); }};
}

/// The particles' cube is a refined patch in the corner of a domain that is twice as wide.
template <class Shape, class MakeList>
Prepared prepare_two_levels(const ParticleInput& input, const Shape& shape, const MakeList& make_list) {
  std::vector<SameSum::Box<3>> boxes;
  std::vector<int> owners;
  for (int box = 0; box < input.layout.box_count(); ++box) {
    boxes.push_back(input.layout.box(box));
    owners.push_back(input.layout.owner(box));
  }
  const SameSum::Layout<3> fine(MPI_COMM_WORLD, Examples::cube<3>(2 * input.settings.cells), {true, true, true}, boxes,
                                owners);
  SameSum::Geometry<3> geometry = input.geometry;
  for (double& spacing : geometry.spacing) spacing *= 2;
  const auto plan = std::make_shared<SameSum::MultiLevelPlan<3, Shape>>(Exec(), std::vector{input.layout, fine},
                                                                        geometry, shape, SameSum::Quantity::Density);
  std::vector<decltype(make_list(input, input.lists().front()))> lists;
  for (const auto& rows : input.lists()) lists.push_back(make_list(input, rows));
  const std::vector fields{input.field, field_of(fine, input.settings)};
  return {[=] {
            auto pending = SameSum::start_deposit(Exec(), *plan, fields);
            pending.level(1).add(lists);
            pending.finish();
          },
          [=] { return plan->bytes(); }};
}

template <int Order = 0>
void add_variants(const Case& given, const ParticleSettings& settings, int order) {
  if constexpr (Order < 4)
    if (order > Order) return add_variants<Order + 1>(given, settings, order);
  const LazyInput<ParticleInput, ParticleSettings> lazy(settings);
  const auto make_list = [](const ParticleInput& input, const auto& rows) {
    return SameSum::Particles(Kokkos::subview(input.positions, rows, Kokkos::ALL),
                              Kokkos::subview(input.weights, rows, Kokkos::ALL));
  };
  add_deposit_variants(given, lazy, SameSum::BSpline<Order>{}, make_list);
  if (!settings.has_one_list)
    add_variant(given, "two_levels",
                [=] { return prepare_two_levels(lazy.get(), SameSum::BSpline<Order>{}, make_list); });
  if (Order == 1 && settings.components == 1 && !settings.has_one_list)
    add_variant(given, "structs", [=] { return prepare_structs(lazy.get()); });
  add_in_kernel_variants(given, lazy, (Order + 1) / 2 + (Order % 2 == 0 && settings.centering[0].is_nodal(0) ? 1 : 0),
                         [](const ParticleInput& input) {
                           return PlainSpline<Order>{
                               input.positions.data(),
                               input.weights.data(),
                               static_cast<std::int64_t>(input.positions.stride(1)),
                               static_cast<std::int64_t>(input.weights.stride(1)),
                               input.settings.components,
                               static_cast<double>(input.settings.cells),
                               0.5 * SameSum::Impl::spline_half_steps(Order, input.settings.centering[0].is_nodal(0))};
                         });
}

}  // namespace

void add_deposit_case(Case& given) {
  ParticleSettings settings(given);
  settings.components = settings.weights = given.small_number("comps", 1, 1, 64);
  if (given.number("nodal", 0, 0, 1) == 1) settings.centering = {SameSum::Centering::node()};
  add_variants(given, settings, given.small_number("order", 1, 0, 4));
}

}  // namespace Bench
